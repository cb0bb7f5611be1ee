package document

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/language"

	"github.com/tarry/tarry/internal/document/icu"
	"github.com/tarry/tarry/internal/text"
)

// parseLocale reads a BCP 47 tag, or a locale of POSIX such as pt_BR.UTF-8 or sr@latin.
func parseLocale(locale string) (language.Tag, error) {
	locale = strings.Replace(locale, "@latin", "-Latn", 1)
	if n := strings.IndexAny(locale, ".@"); n >= 0 {
		locale = locale[:n]
	}
	return language.All.Parse(locale)
}

// isSameWrittenLanguage reports whether two locales differ in no more than their regions.
func isSameWrittenLanguage(a, b string) bool {
	var bases [2]language.Base
	var scripts [2]language.Script
	for i, locale := range []string{a, b} {
		tag, err := parseLocale(locale)
		if err != nil {
			return false
		}
		bases[i], _ = tag.Base()
		scripts[i], _ = tag.Script()
	}
	return bases[0] == bases[1] && scripts[0] == scripts[1]
}

// catalogLanguage returns the language mark for a catalog that has the given one.
// A catalog for de_AT that is filled in with "de" is still for de_AT.
func (b *builder) catalogLanguage(marked string) string {
	target := b.options.Target
	if target == "" || !strings.Contains(target, "-") && isSameWrittenLanguage(marked, target) {
		return marked
	}
	return target
}

// checkCatalogLanguage is for a catalog that has a translation at a position. It fails if
// the catalog is marked as being for a third language, since the result would mix two.
func (b *builder) checkCatalogLanguage(marked, source string, position int) error {
	_, err := parseLocale(marked)
	if err != nil || b.options.Target == "" || isSameWrittenLanguage(marked, b.options.Target) || isSameWrittenLanguage(marked, source) {
		return nil //nolint:nilerr // A template has a mark such as LANGUAGE, which names none.
	}
	return fmt.Errorf("line %d: the file already has translations into %s, so it cannot be filled in with %s; give the untranslated file instead",
		lineAt(b.doc.source, position), marked, b.options.Target)
}

// firstLineEnd returns the line end that a file uses.
func firstLineEnd(source string) string {
	if end := text.LineEnd(source, text.LineAt(source, 0)).Of(source); end != "" {
		return end
	}
	return "\n"
}

// withoutControls replaces line breaks and the characters that XML forbids with spaces.
func withoutControls(prose string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\uFFFE' || r == '\uFFFF' {
			return ' '
		}
		return r
	}, prose)
}

// A growthLimit bounds the memory that a catalog's added plural forms and branches take.
type growthLimit struct {
	source string
	most   int
	added  estimate
}

// newPluralsLimit leaves room for six forms of every message, unless its sentences are a few letters each.
func newPluralsLimit(source string) growthLimit {
	return growthLimit{source: source, most: 512<<10 + 200*len(source)}
}

// add counts a copy of the message at a position of the source.
func (g *growthLimit) add(message string, position int) error {
	g.added.catalogText(message)
	g.added.kept += editBytes
	g.added.endBlock()
	if g.added.total() > g.most {
		return tooMuchGrowth(g.source, position)
	}
	return nil
}

func tooMuchGrowth(source string, position int) error {
	return fmt.Errorf("line %d: %w: plural forms and branches would make the file too much larger", lineAt(source, position), ErrTooComplex)
}

// An icuExpander expands the ICU messages of one catalog.
type icuExpander struct {
	target icu.Target
	growth growthLimit
}

func newICUExpander(b *builder) *icuExpander {
	return &icuExpander{icu.NewTarget(b.options.Target), growthLimit{source: b.doc.source, most: growthBytes(b.doc.source)}}
}

// expand is like [message.expand] for the message at a position of the catalog.
func (x *icuExpander) expand(m *message, position int) (string, error) {
	expanded, err := m.expand(x.target)
	switch {
	case err != nil:
		return "", messageError(x.growth.source, position, err)
	case len(expanded) <= len(m.Written(m.whole())):
		return expanded, nil
	}
	return expanded, x.growth.add(expanded, position)
}

// catalogSource adds the copies of a catalog, and what its ICU messages may grow by.
func (e *estimate) catalogSource(source string) {
	e.kept += 4 * len(source) // The parser, the edits and the rewritten source each may have all of it.
	if strings.Contains(source, "{") {
		e.kept += growthBytes(source)
	}
}

// catalogText adds some text of a message, and a copy of it in the rewritten source.
func (e *estimate) catalogText(s string) {
	e.kept += 4 * len(s)
	e.messages(s)
	e.block += strings.Count(s, "%") * 4 * pieceBytes
}
