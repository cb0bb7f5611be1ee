package glossary

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/text"
)

// These bound each side of a term. Its words bound the work at each word of a text. A sign counts as
// a word, and so does each character of a script without spaces.
const (
	maxTermBytes = 256
	maxTermWords = 32
)

// A Term is a word or phrase, and its translation.
type Term = client.Term

// A Glossary is a set of terms that can be searched. It never changes, and nil is an empty one.
type Glossary struct {
	entries []entry // sorted by key
}

// An entry is the terms whose sources differ only in case, in the order in which they were given.
type entry struct {
	key   string // their source in lower case
	terms []Term
}

// New returns a glossary of terms that have passed [Check]. Of two with the same source, the first wins.
func New(terms []Term) *Glossary {
	byKey := make(map[string][]Term)
	seen := make(map[[2]string]bool)
	for _, t := range terms {
		t.Source, t.Target = normalize(t.Source), clean(t.Target)
		id, key := [2]string{t.Source, t.Language}, strings.ToLower(t.Source)
		if !seen[id] {
			seen[id] = true
			byKey[key] = append(byKey[key], t)
		}
	}
	g := &Glossary{entries: make([]entry, 0, len(byKey))}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		g.entries = append(g.entries, entry{key, byKey[key]})
	}
	return g
}

// Check says what is wrong with a term, without quoting it.
func Check(t Term) error {
	if !text.HasContent(t.Source) {
		return errNoWord
	}
	if err := checkSide(t.Source); err != nil {
		return err
	}
	return checkSide(t.Target)
}

var errNoWord = errors.New("a term needs a letter or a digit")

// checkSide checks a term's source or its target, which may be empty.
func checkSide(s string) error {
	trimmed := strings.TrimSpace(s)
	switch {
	case len(s) > maxTermBytes:
		return fmt.Errorf("a term has %d bytes; the limit is %d", len(s), maxTermBytes)
	case len(s) > maxTermWords && len(slices.Collect(tokenStarts(s))) > maxTermWords:
		return fmt.Errorf("a term may have at most %d words and signs", maxTermWords)
	case strings.ContainsFunc(trimmed, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }):
		return errors.New("a term may hold no line break, tab or other control character")
	case trimmed != "" && !text.HasContent(trimmed):
		return errNoWord
	}
	return nil
}

// Lookup returns, once each, the terms whose words are in s, whatever their case. Those include
// every term that [Find] can match in a sentence of s, so the others cannot change its translation.
// Their order depends only on s and on themselves.
func (g *Glossary) Lookup(s string) (terms []Term) {
	seen := make(map[string]bool)
	for start := range tokenStarts(s) {
		for _, h := range g.appendHits(nil, s, start) {
			if !seen[h.key] {
				seen[h.key] = true
				terms = append(terms, h.terms...)
			}
		}
	}
	return terms
}

// A hit is an entry whose words are in a text, and the offset at which they end.
type hit struct {
	*entry
	end int
}

// appendHits appends the entries whose words are at the start of a token of s, the longest first.
func (g *Glossary) appendHits(hits []hit, s string, start int) []hit {
	if g == nil {
		return hits
	}
	rest, key, earlier := g.entries, "", len(hits)
	for end := start; end < len(s) && len(rest) > 0; {
		token := firstToken(s[end:])
		end += len(token)
		key += tokenKey(token)
		i, isFound := slices.BinarySearchFunc(rest, key, func(e entry, key string) int { return strings.Compare(e.key, key) })
		if isFound {
			hits = append(hits, hit{&rest[i], end})
			i++
		}
		rest = rest[i:]
		if len(rest) > 0 && !strings.HasPrefix(rest[0].key, key) {
			break
		}
	}
	slices.Reverse(hits[earlier:])
	return hits
}
