package sentencepiece

import (
	"strings"
	"unicode/utf8"
)

// unknownText is what the unknown piece is decoded to.
const unknownText = " ⁇ "

// Decode returns the text of each id. Joined together, they are the sentence.
//
// A control piece has no text, and an id outside the vocabulary is the unknown piece. Of the
// byte pieces that spell a character, the last has its text. A stray byte becomes U+FFFD.
func (m *Model) Decode(ids []int32) []string {
	texts := make([]string, len(ids))
	for i := 0; i < len(ids); i++ {
		switch m.Kind(ids[i]) {
		case Control:
		case Unknown:
			texts[i] = unknownText
		case Byte:
			r, size := m.decodeBytes(ids[i:])
			i += size - 1
			texts[i] = string(r)
		default:
			texts[i] = m.texts[ids[i]]
		}
	}
	m.trimPrefix(ids, texts)
	return texts
}

// decodeBytes returns the character that the first byte pieces spell, and how many they are.
func (m *Model) decodeBytes(ids []int32) (rune, int) {
	encoded := make([]byte, 0, utf8.UTFMax)
	for _, id := range ids[:min(len(ids), utf8.UTFMax)] {
		if m.Kind(id) != Byte {
			break
		}
		encoded = append(encoded, m.texts[id]...)
	}
	return utf8.DecodeRune(encoded)
}

// trimPrefix removes the space that the normalizer puts before a sentence.
func (m *Model) trimPrefix(ids []int32, texts []string) {
	n := &m.normalizer
	if !n.addPrefix && !n.addSuffix && !n.collapseSpaces {
		return
	}
	for i, id := range ids {
		switch m.Kind(id) {
		case Control:
		case Unknown, Byte:
			return
		default:
			texts[i] = strings.TrimPrefix(texts[i], " ")
			if texts[i] != "" || !n.collapseSpaces {
				return
			}
		}
	}
}
