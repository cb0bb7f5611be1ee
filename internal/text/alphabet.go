package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// An Alphabet is the characters that a model can read. A nil Alphabet has every character.
type Alphabet struct {
	ascii  [utf8.RuneSelf]bool
	others []rune // sorted
}

// NewAlphabet returns the alphabet of the characters, or nil if there are none.
func NewAlphabet(characters string) *Alphabet {
	if characters == "" {
		return nil
	}
	a := new(Alphabet)
	for _, r := range characters {
		if r < utf8.RuneSelf {
			a.ascii[r] = true
		} else {
			a.others = append(a.others, r)
		}
	}
	slices.Sort(a.others)
	return a
}

func (a *Alphabet) lacks(r rune) bool {
	if r < utf8.RuneSelf {
		return !a.ascii[r] && !unicode.IsSpace(r)
	}
	_, found := slices.BinarySearch(a.others, r)
	return !found && !unicode.IsSpace(r)
}

// findUnreadable adds each word that has a character outside the alphabet, and each such
// symbol. It skips the spans that are protected already, which must be in order.
func (a *Alphabet) findUnreadable(s string, protected []ProtectedSpan) []ProtectedSpan {
	if a == nil || !strings.ContainsFunc(s, a.lacks) {
		return protected
	}
	for prose := range between(Span{0, len(s)}, protected) {
		for i := prose.Start; i < prose.End; {
			r, size := utf8.DecodeRuneInString(s[i:prose.End])
			found := ProtectedSpan{Span{i, i + size}, Decoration}
			if InWord(r) {
				found.End = prose.End - len(strings.TrimLeftFunc(s[i:prose.End], inWordOrSoftHyphen))
			}
			if IsAlphanumeric(r) || unicode.Is(unicode.Sc, r) {
				found.Kind = Word
			}
			if strings.ContainsFunc(norm.NFC.String(found.Of(s)), a.lacks) {
				protected = append(protected, found)
			}
			i = found.End
		}
	}
	return mergeOverlapping(protected)
}

func inWordOrSoftHyphen(r rune) bool { return InWord(r) || r == '\u00AD' }
