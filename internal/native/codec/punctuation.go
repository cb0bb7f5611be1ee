package codec

import (
	"slices"
	"unicode/utf8"
)

// asciiPunctuation has the ASCII forms of typographic punctuation. A vocabulary that lacks one
// of these marks was trained on text that had the ASCII form.
var asciiPunctuation = map[rune]rune{
	'‘': '\'', '’': '\'', '‚': '\'', '‹': '\'', '›': '\'',
	'“': '"', '”': '"', '„': '"', '«': '"', '»': '"',
	'‐': '-', '‑': '-', '‒': '-', '–': '-', '—': '-', '―': '-',
	'。': '.', '、': ',',
}

// Alphabet returns, in order, the characters that Encode can give to the model, or "" if that
// is all of them. It is the source vocabulary's alphabet, plus the punctuation that has a substitute.
func (c *Codec) Alphabet() string {
	alphabet := []rune(c.Source.Alphabet())
	for r := range asciiPunctuation {
		if c.substitute(r) != r {
			alphabet = append(alphabet, r)
		}
	}
	slices.Sort(alphabet)
	return string(slices.Compact(alphabet))
}

// substitute returns the ASCII form of a punctuation mark if the model can read only that form.
// Otherwise it returns r.
func (c *Codec) substitute(r rune) rune {
	if r < utf8.RuneSelf {
		return r
	}
	ascii, ok := asciiPunctuation[r]
	if !ok || c.Source.CanSpell(r) || !c.Source.CanSpell(ascii) {
		return r
	}
	return ascii
}
