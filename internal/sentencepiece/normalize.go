package sentencepiece

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A normalizer rewrites a text into the form that a model's pieces are in.
type normalizer struct {
	rules charsMap
	// userDefined finds the pieces that the rules must leave alone. It is nil if there are none.
	userDefined trie
	// space is what each space is written as.
	space string
	// addPrefix and addSuffix put a space at that end, so that a word there is spelled like any other.
	addPrefix, addSuffix bool
	// collapseSpaces drops the spaces at both ends, and all but the first of a run.
	collapseSpaces bool
}

func newNormalizer(file *modelProto, userDefined []entry) (normalizer, error) {
	spec := file.normalizer
	rules, err := parseCharsMap(spec.charsMap)
	if err != nil {
		return normalizer{}, fmt.Errorf("its normalization rules are damaged: %w", err)
	}
	n := normalizer{
		rules:          rules,
		space:          " ",
		addPrefix:      spec.addDummyPrefix && !file.whitespaceAsSuffix,
		addSuffix:      spec.addDummyPrefix && file.whitespaceAsSuffix,
		collapseSpaces: spec.removeExtraWhitespace,
	}
	if spec.escapeWhitespace {
		n.space = spaceSymbol
	}
	if len(userDefined) > 0 {
		n.userDefined, err = newTrie(userDefined)
	}
	return n, err
}

// normalize returns the normalized text. If withOrigins is set, it also returns the offset in
// text that each byte came from, followed by the offset at which the last one's source ends.
func (n *normalizer) normalize(text string, withOrigins bool) (out []byte, origins []int) {
	position := n.skipLeadingSpaces(text)
	if position == len(text) {
		return nil, nil
	}
	// recordOrigins attributes the bytes that were written since its last call to the position.
	recordOrigins := func() {
		for withOrigins && len(origins) < len(out) {
			origins = append(origins, position)
		}
	}

	out = make([]byte, 0, 3*len(text)/2+len(n.space))
	if n.addPrefix {
		out = append(out, n.space...)
	}
	afterSpace := true
	for position < len(text) {
		replacement, size := n.next(text[position:])
		if afterSpace && n.collapseSpaces {
			replacement = strings.TrimLeft(replacement, " ")
		}
		for _, b := range []byte(replacement) {
			afterSpace = b == ' '
			if afterSpace {
				out = append(out, n.space...)
			} else {
				out = append(out, b)
			}
		}
		recordOrigins()
		position += size
	}

	for n.collapseSpaces && bytes.HasSuffix(out, []byte(n.space)) {
		out = out[:len(out)-len(n.space)]
	}
	if len(origins) > len(out) {
		position = origins[len(out)]
		origins = origins[:len(out)]
	}
	if n.addSuffix {
		out = append(out, n.space...)
	}
	if withOrigins {
		recordOrigins()
		origins = append(origins, position)
	}
	return out, origins
}

// skipLeadingSpaces returns the offset of the first character that is to be kept.
func (n *normalizer) skipLeadingSpaces(text string) int {
	position := 0
	for n.collapseSpaces && position < len(text) {
		replacement, size := n.next(text[position:])
		if replacement != " " {
			break
		}
		position += size
	}
	return position
}

// next normalizes the start of s, which is not empty. It returns the result and the number of bytes that it used.
func (n *normalizer) next(s string) (string, int) {
	if n.userDefined != nil {
		if size := n.userDefined.longestPrefix(s); size > 0 {
			return s[:size], size
		}
	}
	if replacement, size := n.rules.match(s); size > 0 {
		return replacement, size
	}
	r, size := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError {
		return string(utf8.RuneError), size
	}
	return s[:size], size
}
