package glossary

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/client"
)

// MaxTermBytes bounds each side of a term.
const MaxTermBytes = 256

// A Term is a word or phrase, and its translation.
type Term = client.Term

// A Glossary is a set of terms that can be searched. It never changes, and nil is an empty one.
type Glossary struct {
	entries []entry // sorted by key, and then in the order in which they were given
}

type entry struct {
	key string // the source in lower case
	Term
}

// New returns a glossary of terms that have passed [Check]. Of two with the same source, the first wins.
func New(terms []Term) *Glossary {
	entries := make([]entry, len(terms))
	for i, t := range terms {
		t.Source, t.Target = normalize(t.Source), clean(t.Target)
		entries[i] = entry{key: strings.ToLower(t.Source), Term: t}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return &Glossary{entries}
}

// Check says what is wrong with a term, without quoting it.
func Check(t Term) error {
	if !hasWord(t.Source) {
		return errNoWord
	}
	if err := checkSide(t.Source); err != nil {
		return err
	}
	return checkSide(t.Target)
}

var errNoWord = errors.New("a term needs a letter or a digit")

func hasWord(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// checkSide checks a term's source or its target, which may be empty.
func checkSide(s string) error {
	trimmed := strings.TrimSpace(s)
	switch {
	case len(s) > MaxTermBytes:
		return fmt.Errorf("a term has %d bytes; the limit is %d", len(s), MaxTermBytes)
	case strings.ContainsFunc(trimmed, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }):
		return errors.New("a term may hold no line break, tab or other control character")
	case trimmed != "" && !hasWord(trimmed):
		return errNoWord
	}
	return nil
}

// Lookup returns, once each, the terms whose words are in s, whatever their case. Those include
// every term that [Find] can match in a sentence of s, so the others cannot change its translation.
// Their order depends only on s and on themselves.
func (g *Glossary) Lookup(s string) (terms []Term) {
	if g == nil {
		return nil
	}
	seen := make(map[Term]bool)
	for start := range tokenStarts(s) {
		for _, e := range g.at(s, start) {
			if !seen[e.Term] {
				seen[e.Term] = true
				terms = append(terms, e.Term)
			}
		}
	}
	return terms
}

// at yields each entry whose words are at the start of a token of s, and where they end. The shortest come first.
func (g *Glossary) at(s string, start int) iter.Seq2[int, entry] {
	return func(yield func(int, entry) bool) {
		rest, key := g.entries, ""
		for end := start; end < len(s); {
			token := firstToken(s[end:])
			end += len(token)
			key += tokenKey(token)
			i, _ := slices.BinarySearchFunc(rest, key, func(e entry, key string) int { return strings.Compare(e.key, key) })
			for ; i < len(rest) && rest[i].key == key; i++ {
				if !yield(end, rest[i]) {
					return
				}
			}
			rest = rest[i:]
			if len(rest) == 0 || !strings.HasPrefix(rest[0].key, key) {
				return
			}
		}
	}
}
