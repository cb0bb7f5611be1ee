package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/plural"
	"github.com/tarry/tarry/internal/text"
)

// A messageCount says how to show a model the count of one plural form, as a [countVariable] does in a catalog.
type messageCount struct {
	name   string // of the argument
	sample string // empty if the count is a placeholder like any other
}

// newMessageCount returns the count for the form of a category. It has a sample only if the target has a
// form for few, since the source's singular and plural tell the forms of other languages apart.
func newMessageCount(name, category string, forms []plural.Form) messageCount {
	find := func(category string) int {
		return slices.IndexFunc(forms, func(f plural.Form) bool { return f.Category == category })
	}
	if find("few") < 0 || find(category) < 0 || category == "two" { // A dual has no number in it.
		return messageCount{}
	}
	return messageCount{name, forms[find(category)].LargeSample()}
}

// countPlaceholder matches {n}, {n, number}, {{n}} and %{n}, and the name in each.
var countPlaceholder = regexp.MustCompile(`%?\{\{? ?(\w+)(?:, ?number)? ?\}\}?`)

// findCount returns the first place in a block where the count stands apart as a word, or else an empty span.
func (m *message) findCount(block []icuPart, count messageCount) text.Span {
	if count.sample == "" || len(block) == 0 {
		return text.Span{}
	}
	whole := span(block[0].Start, block[len(block)-1].End)
	if _, ok := findNumber(whole.Of(m.flat), count.sample); ok {
		return text.Span{} // The count could not be told from this number.
	}
	standsApart := func(s text.Span) bool {
		before, _ := utf8.DecodeLastRuneInString(m.flat[whole.Start:s.Start])
		after, _ := utf8.DecodeRuneInString(m.flat[s.End:whole.End])
		return (s.Start == whole.Start || strings.ContainsRune(" (>\n"+paragraphBreak, before)) && (after == ' ' || after == '<')
	}
	for _, p := range block {
		if p.kind == icuPound && p.selector != nil && p.selector.name == count.name && standsApart(p.Span) {
			return p.Span
		}
		for found := range p.Matches(m.flat, countPlaceholder) {
			isWhole := p.kind == icuText || found == p.Span
			if isWhole && countPlaceholder.FindStringSubmatch(found.Of(m.flat))[1] == count.name && standsApart(found) {
				return found
			}
		}
	}
	return text.Span{}
}

// markCount tells the sentence that has the count, which is one of those from first on, that its sample stands for it.
func (b *builder) markCount(first int, count text.Span, sample string) {
	for _, s := range b.doc.sentences[first:] {
		if s.Start <= count.Start && count.End <= s.End && count.Start < count.End {
			b.doc.heapBytes += s.layout.markSample(sample, count.Start, count.Of(b.doc.source))
		}
	}
}
