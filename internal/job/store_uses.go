package job

import (
	"slices"

	bolt "go.etcd.io/bbolt"
)

// A useIndex finds the outputs that have a sentence and are not outdated yet. It reads every record
// at its first use, so that learning from many edited files takes one pass over them, not one for each.
// The zero value is ready to use. It is valid only for as long as outputMu is held.
type useIndex struct {
	isLoaded bool
	outputs  []indexedOutput
	sources  map[string]bool // the source languages of the outputs
	uses     []sentenceUse   // sorted by sentence
}

type indexedOutput struct {
	key     fileKey
	isTaken bool // See take.
}

// A sentenceUse says that an output has a sentence.
type sentenceUse struct {
	sentence sentenceKey
	output   int32 // an index of outputs
}

func (x *useIndex) load(tx *bolt.Tx) error {
	*x = useIndex{sources: make(map[string]bool)}
	files := bucket(tx, filesBucket)
	err := bucket(tx, usesBucket).ForEach(func(file, keys []byte) error {
		var r outputRecord
		if err := decodeJSON(files.Get(file), &r); err != nil || r.Outdated {
			return err
		}
		for key := range slices.Chunk(keys, sentenceKeyBytes) {
			x.uses = append(x.uses, sentenceUse{sentenceKey(key), int32(len(x.outputs))})
		}
		x.outputs = append(x.outputs, indexedOutput{key: parseFileKey(file)})
		x.sources[r.Origin.Source] = true
		return nil
	})
	slices.SortFunc(x.uses, func(a, b sentenceUse) int { return compareKeys(a.sentence, b.sentence) })
	x.isLoaded = err == nil
	return err
}

// markOutdated marks the outputs that have any of the corrected sentences.
func (x *useIndex) markOutdated(tx *bolt.Tx, corrections []correction) error {
	if len(corrections) > 0 && !x.isLoaded {
		if err := x.load(tx); err != nil {
			return err
		}
	}
	var outdated []fileKey
	for _, c := range corrections {
		for source := range x.sources { // The outputs may name other regions than the correction does.
			outdated = append(outdated, x.take(keyOf(source, c.Target, c.Sentence))...)
		}
	}
	files := bucket(tx, filesBucket)
	for _, key := range outdated {
		var r outputRecord
		if err := decodeJSON(files.Get(key.bytes()), &r); err != nil {
			return err
		}
		r.Outdated = true
		if err := putJSON(files, key.bytes(), r); err != nil {
			return err
		}
	}
	return nil
}

// take returns the outputs that have a sentence, apart from those that it has returned before.
func (x *useIndex) take(sentence sentenceKey) (keys []fileKey) {
	i, _ := slices.BinarySearchFunc(x.uses, sentence, func(u sentenceUse, key sentenceKey) int { return compareKeys(u.sentence, key) })
	for ; i < len(x.uses) && x.uses[i].sentence == sentence; i++ {
		if out := &x.outputs[x.uses[i].output]; !out.isTaken {
			out.isTaken = true
			keys = append(keys, out.key)
		}
	}
	return keys
}
