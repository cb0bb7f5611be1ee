// Package transformer runs encoder-decoder models in int8, with greedy decoding.
//
// [Model.Encode] reads sources, and each [Model.Decode] then adds one token to each of any
// set of sequences, so a sequence can join or leave between two steps. Nothing is padded to
// another sequence's length, and a sequence's result never depends on the others.
//
// A [Model] is read-only, and goroutines share it. A [Workspace] and a [Sequence] belong to
// one goroutine at a time.
package transformer
