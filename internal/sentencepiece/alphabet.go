package sentencepiece

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// Alphabet returns, in order, the characters other than spaces that the model can spell.
// It returns "" for a model with byte fallback, which can spell them all.
//
// Letters and punctuation that are normalized to such characters count too, as "ﬁ" and "…" are.
// Numbers and symbols do not, because "²" does not mean "2".
func (m *Model) Alphabet() string {
	if m.byteIDs != nil {
		return ""
	}
	var alphabet []rune
	for _, text := range m.texts {
		r, size := utf8.DecodeRuneInString(text)
		if size == len(text) && r != ' ' && m.CanSpell(r) {
			alphabet = append(alphabet, r)
		}
	}
	for _, category := range []*unicode.RangeTable{unicode.Letter, unicode.Punct} {
		rangetable.Visit(category, func(r rune) {
			if m.spellsNormalized(r) {
				alphabet = append(alphabet, r)
			}
		})
	}
	slices.Sort(alphabet)
	return string(slices.Compact(alphabet))
}

// CanSpell reports whether the character is a piece by itself, or the model has byte fallback.
func (m *Model) CanSpell(r rune) bool {
	return m.byteIDs != nil || m.trie.longestPrefix(string(r)) > 0
}

// spellsNormalized reports whether Unicode decomposes the character, and the model's rules
// replace it with characters that have pieces.
func (m *Model) spellsNormalized(r rune) bool {
	replacement, _ := m.normalizer.rules.match(string(r))
	if strings.Trim(replacement, " ") == "" || norm.NFKD.IsNormalString(string(r)) {
		return false
	}
	return !strings.ContainsFunc(replacement, func(r rune) bool { return r != ' ' && !m.CanSpell(r) })
}
