package testmodel

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tarry/tarry/internal/sentencepiece"
)

// vocabulary returns a SentencePiece model of so many pieces: the special ones, a space,
// ASCII's letters, digits and some punctuation, and then words of two or more letters.
func vocabulary(size int, specials ...string) []byte {
	const characters = "▁abcdefghijklmnopqrstuvwxyz.,ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:!?'-"
	pieces := append([]string(nil), specials...)
	for _, character := range characters {
		pieces = append(pieces, string(character))
	}
	for n := 26; len(pieces) < size; n++ {
		word := []byte("▁")
		for rest := n; rest > 0; rest /= 26 {
			word = append(word, byte('a'+rest%26))
		}
		pieces = append(pieces, string(word))
	}

	// The numbers are those of the fields in sentencepiece_model.proto.
	var model []byte
	for id, text := range pieces[:size] {
		kind := sentencepiece.Normal
		if text == "<unk>" {
			kind = sentencepiece.Unknown
		} else if id < len(specials) {
			kind = sentencepiece.Control
		}
		piece := appendField(nil, 1, []byte(text))
		piece = protowire.AppendTag(piece, 2, protowire.Fixed32Type)
		piece = protowire.AppendFixed32(piece, math.Float32bits(-1-float32(id)/float32(size)))
		piece = protowire.AppendTag(piece, 3, protowire.VarintType)
		piece = protowire.AppendVarint(piece, uint64(kind))
		model = appendField(model, 1, piece)
	}
	normalizer := appendField(nil, 1, []byte("identity"))
	return appendField(model, 3, normalizer)
}

func appendField(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}
