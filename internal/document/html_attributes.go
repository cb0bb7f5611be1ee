package document

import (
	"html"
	"iter"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// An attribute is one of a tag's. Its value is a span of the source, without the quotes.
type attribute struct {
	name     string
	value    text.Span
	hasValue bool
	quote    string // empty if the value has none
}

// attributesOf yields the attributes of a start tag. Of JSX, it yields the props whose values are strings.
func attributesOf(source string, t htmlToken) iter.Seq[attribute] {
	return func(yield func(attribute) bool) {
		if t.isJSX {
			(&jsxScanner{source: source[:t.End], at: t.Start}).tag(yield)
			return
		}
		_, rest := cutBefore(t.Of(source), htmlSpace+"/>")
		for {
			name, value, after := cutAttribute(rest)
			if name == "" {
				return
			}
			written, end := rest[:len(rest)-len(after)], t.End-len(after)
			_, afterName, _ := strings.Cut(written, name)
			a := attribute{name: name, hasValue: strings.Contains(afterName, "=")}
			if v := strings.TrimLeft(afterName, htmlSpace+"="); len(v) == len(value)+2 && (v[0] == '"' || v[0] == '\'') {
				a.quote = v[:1]
			}
			a.value = span(end-len(a.quote)-len(value), end-len(a.quote))
			if !yield(a) {
				return
			}
			rest = after
		}
	}
}

func (a attribute) is(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(a.name, name) })
}

// findAttribute returns the first attribute with the name, which is the one that counts.
func findAttribute(source string, t htmlToken, name string) (attribute, bool) {
	for a := range attributesOf(source, t) {
		if a.is(name) {
			return a, true
		}
	}
	return attribute{}, false
}

// attributeIs reports whether the tag has the attribute with one of the values, in any case.
func attributeIs(source string, t htmlToken, name string, values ...string) bool {
	a, ok := findAttribute(source, t, name)
	return ok && slices.ContainsFunc(values, func(v string) bool { return strings.EqualFold(a.value.Of(source), v) })
}

// hasNoTranslate reports whether the element is to stay as it is. A translate attribute with an invalid value says nothing.
func hasNoTranslate(source string, t htmlToken, inherited bool) bool {
	class, ok := findAttribute(source, t, "class")
	if !ok && t.isJSX {
		class, _ = findAttribute(source, t, "className")
	}
	for name := range strings.FieldsSeq(class.value.Of(source)) {
		if name == "notranslate" {
			return true
		}
	}
	if attributeIs(source, t, "translate", "yes", "") {
		return false
	}
	return inherited || attributeIs(source, t, "translate", "no")
}

// proseAttributes yields the attributes of a start tag that people read.
func proseAttributes(source string, t htmlToken) iter.Seq[attribute] {
	names := []string{"alt", "title", "placeholder", "aria-label"}
	switch {
	case t.name == "TabItem":
		names = []string{"label"}
	case t.name == "Admonition":
		names = []string{"title"}
	case t.isJSX, t.name == "br", t.name == "link", t.name == "style": // The title of a style sheet is its name.
		names = nil
	case t.name == "input" && attributeIs(source, t, "type", "button", "submit", "reset"):
		names = append(names, "value")
	case t.name == "meta" && (attributeIs(source, t, "name", "description", "twitter:description") ||
		attributeIs(source, t, "property", "og:description")):
		names = []string{"content"}
	}
	return func(yield func(attribute) bool) {
		for a := range attributesOf(source, t) {
			if a.is(names...) && !yield(a) {
				return
			}
		}
	}
}

var quoteEscapers = map[string]*strings.Replacer{`"`: strings.NewReplacer(`"`, "&quot;"), `'`: strings.NewReplacer(`'`, "&#39;")}

// readAttribute adds the sentences of an attribute's value. escape is for the text around the tag.
func (b *builder) readAttribute(a attribute, escape escaper) {
	value, quote := a.value.Of(b.doc.source), a.quote
	if value == "" || strings.Contains(value, "<?") || strings.Contains(value, "<%") { // Its quotes may be those of a program.
		return
	}
	if quote == "" { // A translation may have spaces, so it needs quotes.
		if strings.ContainsAny(value, `"'{`) {
			return
		}
		quote = `"`
		b.enclose(a.value, quote)
	}
	quotes := quoteEscapers[quote]
	b.inner(func(inner *builder) {
		inner.escape = func(previous, prose, next string) string { return quotes.Replace(escape(previous, prose, next)) }
		inner.unescape = html.UnescapeString
		inner.prose(a.value, htmlSpecial)
	})
}
