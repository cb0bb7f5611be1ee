package codec

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// asciiPunctuation has the ASCII forms of typographic punctuation. A model whose vocabulary
// lacks one of these marks was trained on text that had the ASCII form.
var asciiPunctuation = map[rune]string{
	'‘': "'", '’': "'", '‚': "'", '‛': "'", '‹': "'", '›': "'",
	'“': `"`, '”': `"`, '„': `"`, '«': `"`, '»': `"`, '‟': `"`,
	'「': `"`, '」': `"`, '『': `"`, '』': `"`,
	'‐': "-", '‑': "-", '‒': "-", '–': "-", '—': " - ", '―': " - ",
	'。': ".", '、': ",",
}

// Alphabet returns, in order, the characters that Encode can give to the model, or "" if that
// is all of them. It is the source vocabulary's alphabet, plus the punctuation that has a substitute.
func (c *Codec) Alphabet() string {
	alphabet := []rune(c.Source.Alphabet())
	for r := range asciiPunctuation {
		if c.substitute(r) != "" {
			alphabet = append(alphabet, r)
		}
	}
	slices.Sort(alphabet)
	return string(slices.Compact(alphabet))
}

// substitute returns the ASCII form of a punctuation mark if the model can read only that form.
// Otherwise it returns "".
func (c *Codec) substitute(r rune) string {
	if r < utf8.RuneSelf {
		return ""
	}
	ascii := asciiPunctuation[r]
	if ascii == "" || c.Source.CanSpell(r) {
		return ""
	}
	if strings.ContainsFunc(ascii, func(r rune) bool { return r != ' ' && !c.Source.CanSpell(r) }) {
		return ""
	}
	return ascii
}
