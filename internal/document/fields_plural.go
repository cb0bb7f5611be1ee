package document

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/document/icu"
	"github.com/tarry/tarry/internal/plural"
)

// pluralKeys finds the plurals that have a key for each form: i18next's files_one and
// files_other, and Rails's one and other, which have a mapping to themselves.
type pluralKeys struct {
	source string
	target icu.Target
	keys   map[siblingKey]bool // those that end in a plural category
	// isMixed holds the fields that have some key that is not a plural category.
	isMixed []bool
}

type siblingKey struct {
	parent int32
	key    string
}

func newPluralKeys(source string, fields []field, target icu.Target) *pluralKeys {
	p := &pluralKeys{source: source, target: target, keys: make(map[siblingKey]bool), isMixed: make([]bool, len(fields))}
	categories := plural.Categories()
	for _, f := range fields {
		if f.isItem() {
			continue
		}
		if slices.Contains(categories, pluralCategory(f.key)) {
			p.keys[siblingKey{f.parent, f.key}] = true
		}
		if !slices.Contains(categories, f.key) {
			p.isMixed[f.parent] = true
		}
	}
	return p
}

// pluralCategory returns the part of a key that would name a plural category.
func pluralCategory(key string) string { return key[strings.LastIndexByte(key, '_')+1:] }

// missing returns, if f is a plural's other, an edit for each of the target's forms that the plural
// lacks. The edit puts the form before f, with a copy of value.
func (p *pluralKeys) missing(f *field, value string) (edits []edit) {
	stem, isOther := strings.CutSuffix(f.key, "other")
	if !isOther || f.isItem() || !p.isPlural(f, stem) {
		return nil
	}
	forms := p.target.Cardinal
	if strings.HasSuffix(stem, "_ordinal_") {
		forms = p.target.Ordinal
	}
	key := f.keySpan.Of(p.source)
	at := strings.LastIndex(key, "other")
	for _, form := range forms {
		if at >= 0 && !p.keys[siblingKey{f.parent, stem + form.Category}] {
			newKey := key[:at] + form.Category + key[at+len("other"):]
			edits = append(edits, edit{span(f.keySpan.Start, f.keySpan.Start), newKey + ": " + value + p.separator(f)})
		}
	}
	return edits
}

// isPlural tells a plural from a key such as reason_other. A source language with one form has no key for one.
func (p *pluralKeys) isPlural(other *field, stem string) bool {
	isNamed := strings.HasSuffix(stem, "_") || stem == "" && !p.isMixed[other.parent]
	return isNamed && (p.keys[siblingKey{other.parent, stem + "one"}] || strings.Contains(other.content.Of(p.source), "{count"))
}

// separator returns what goes between f and a new field before it.
func (p *pluralKeys) separator(f *field) string {
	before := p.source[:f.keySpan.Start]
	if f.inFlow {
		space := before[len(strings.TrimRight(before, " \t\r\n")):]
		return "," + space
	}
	lineStart := strings.LastIndexAny(before, "\r\n") + 1
	lineEnd := "\n"
	switch {
	case strings.HasSuffix(before[:lineStart], "\r\n"):
		lineEnd = "\r\n"
	case strings.HasSuffix(before[:lineStart], "\r"):
		lineEnd = "\r"
	}
	return lineEnd + strings.Repeat(" ", utf8.RuneCountInString(before[lineStart:]))
}
