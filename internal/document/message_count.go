package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/tarry/tarry/internal/document/icu"
	"github.com/tarry/tarry/internal/numeral"
	"github.com/tarry/tarry/internal/plural"
	"github.com/tarry/tarry/internal/text"
)

// A model can choose the right plural form only if it sees a number. So "%d files" is sent as "22 files" for
// one form of Russian and as "13 files" for another, and the variable takes the number's place in the translation.

// A messageCount says how to show a model the variable whose value chooses a message's plural form.
type messageCount struct {
	sample     string // a whole number that takes the form; empty if the count is a variable like any other
	isConstant bool   // No other number takes the form.
	// name is the variable's, if the format tells it. Otherwise, differsAt is
	// where in the source the message parts from the one for another form.
	name      string
	differsAt int
}

// findForm returns the index of a category's form, or -1.
func findForm(forms []plural.Form, category string) int {
	return slices.IndexFunc(forms, func(f plural.Form) bool { return f.Category == category })
}

// newCount returns the count for forms[i]. Its sample is 1 only if the message is in the singular, or no other number will do.
func newCount(forms []plural.Form, i int, isSingular bool) messageCount {
	form := forms[i]
	if !form.IsForCounts() { // A form for fractions or millions reads as the last ordinary one.
		for _, f := range forms {
			if f.IsForCounts() {
				form = f
			}
		}
	}
	count := messageCount{sample: form.Sample, isConstant: forms[i].IsOneNumber()}
	if !isSingular || form.Sample != "1" {
		count.sample = cmp.Or(form.LargeSample(), form.Sample)
	}
	return count
}

// namedCount returns the count of the message for a category, in a format that names its variables.
func namedCount(name string, forms []plural.Form, category string) messageCount {
	i := findForm(forms, category)
	if i < 0 {
		return messageCount{}
	}
	count := newCount(forms, i, false)
	count.name = name
	return count
}

// takesSingular reports whether forms[i] is translated from a message's singular, and not from its plural.
func takesSingular(forms []plural.Form, i int, singular, other string, syntax *messageSyntax) bool {
	// "One file" will not do for a form that is also for 21.
	lacksCount := len(syntax.variable.FindAllStringIndex(singular, -1)) < len(syntax.variable.FindAllStringIndex(other, -1))
	return forms[i].Sample == "1" && (forms[i].LargeSample() == "" || !lacksCount && len(forms) > 1)
}

// findCount returns the first place in a block where the count stands apart as a word, or else an empty span.
func (m *message) findCount(block []icu.Part, count messageCount) text.Span {
	if count.sample == "" || len(block) == 0 {
		return text.Span{}
	}
	whole := span(block[0].Start, block[len(block)-1].End)
	if _, ok := findNumber(m.syntax.variable.ReplaceAllString(whole.Of(m.flat), " "), count.sample); ok {
		return text.Span{} // The count could not be told from this number.
	}
	for _, s := range m.countPlaces(block, count) {
		before, _ := utf8.DecodeLastRuneInString(m.flat[whole.Start:s.Start])
		after, _ := utf8.DecodeRuneInString(m.flat[s.End:whole.End])
		if (s.Start == whole.Start || strings.ContainsRune(" (>\n"+paragraphBreak, before)) && (after == ' ' || after == '<') {
			return s
		}
	}
	return text.Span{}
}

func (m *message) countPlaces(block []icu.Part, count messageCount) (places []text.Span) {
	if count.name == "" {
		return m.guessCount(count.differsAt)
	}
	for _, p := range block {
		if p.Kind == icu.Pound && p.Selector != nil && p.Selector.Name == count.name {
			places = append(places, p.Span)
		}
		for found := range p.Matches(m.flat, namedVariable) {
			isWhole := p.Kind == icu.Text || found == p.Span
			if isWhole && namedVariable.FindStringSubmatch(found.Of(m.flat))[1] == count.name {
				places = append(places, found)
			}
		}
	}
	return places
}

// numericVariable matches a variable whose type or name says that it is a number.
var numericVariable = regexp.MustCompile(`(?i)^%.*[diu]$|count|num|total|\bn\b|:,?d\}`)

// guessCount takes the count to be the last numeric variable before a position of the source
// at which the forms differ, as in "%d of %d file(s)". It returns one span, or none.
func (m *message) guessCount(differsAt int) (count []text.Span) {
	variables := m.variables()
	for _, s := range variables {
		if numericVariable.MatchString(m.syntax.variable.FindString(m.Written(s))) && (count == nil || m.offset(s.Start) <= differsAt) {
			count = []text.Span{s}
		}
	}
	// A lone %s is the count if the next word is the one that differs, as in "%s file(s)".
	if count == nil && len(variables) == 1 && strings.Count(m.source[min(m.offset(variables[0].End), differsAt):differsAt], " ") <= 1 {
		return variables
	}
	return count
}

// variables returns the message's variables in order, and the markup that holds one, as Android's xliff:g does.
func (m *message) variables() (found []text.Span) {
	for s := range m.whole().Matches(m.flat, m.syntax.variable) {
		if !isDoubledSign(s.Of(m.flat)) {
			found = append(found, s)
		}
	}
	for _, p := range m.pieces {
		if !p.literal && strings.HasPrefix(m.flat[p.at:], wordTag) && m.syntax.variable.MatchString(p.Of(m.source)) {
			found = append(found, span(int(p.at), int(p.at)+len(wordTag)))
		}
	}
	slices.SortFunc(found, func(a, b text.Span) int { return a.Start - b.Start })
	return found
}

// markCount tells the sentence that shows the count, which is one of those from first on, that its sample stands for it.
func (r *messageReader) markCount(first int, shown text.Span, count messageCount) {
	doc, written := r.b.doc, r.m.inSource(shown)
	for _, s := range doc.sentences[first:] {
		if shown.End > 0 && s.Start <= written.Start && written.End <= s.End {
			doc.heapBytes += s.layout.markSample(count.sample, written.Start, written.Of(doc.source))
			s.layout.mayOmitCount = count.isConstant && (count.name != "" || r.m.worksWithout(shown))
		}
	}
}

// worksWithout reports whether a program can still fill the message in if it lacks one of its variables.
// Python and Go object to an argument that is left over, unless it has a name.
func (m *message) worksWithout(variable text.Span) bool {
	return strings.HasPrefix(variable.Of(m.flat), "%(") || m.syntax != fixedPrintfSyntax && len(m.variables()) == 1
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

var tagOrNumber = regexp.MustCompile(tags.String() + `|\p{Nd}+(?:[.,]\p{Nd}+)*`)

// findNumber finds a whole number in a sentence, in the digits of any script.
func findNumber(sentence, number string) (_ text.Span, ok bool) {
	for found := range span(0, len(sentence)).Matches(sentence, tagOrNumber) {
		if strings.Map(numeral.ToASCII, found.Of(sentence)) == number {
			return found, true
		}
	}
	return text.Span{}, false
}

// countTag takes the place of a sample number while a translation is rendered. A sentence's own tags count from 1.
const countTag = "{0}"

// markSample records that a number in the sentence stands for a variable. It returns the bytes that this takes.
func (l *layout) markSample(sample string, start int, variable string) int {
	found, ok := findNumber(l.text, sample)
	if !ok { // It is inside other markup.
		return 0
	}
	room := cap(l.markup)
	i, _ := slices.BinarySearchFunc(l.markup, found.Start, func(m taggedMarkup, at int) int { return cmp.Compare(m.tag.Start, at) })
	l.markup = slices.Insert(l.markup, i, taggedMarkup{tag: found, source: variable, start: start})
	return (cap(l.markup) - room) * int(unsafe.Sizeof(taggedMarkup{}))
}

func (l *layout) isSample(m taggedMarkup) bool { return unicode.IsDigit(rune(l.text[m.tag.Start])) }

// tagFor returns the tag that stands for some markup once [layout.tagSample] has been applied.
func (l *layout) tagFor(m taggedMarkup) string {
	if l.isSample(m) {
		return countTag
	}
	return m.tag.Of(l.text)
}

// tagSample replaces the sample number in a translation with countTag.
func (l *layout) tagSample(translation string) string {
	i := slices.IndexFunc(l.markup, l.isSample)
	if i < 0 {
		return translation
	}
	sample := l.markup[i].tag
	found, ok := findNumber(translation, sample.Of(l.text))
	if ok {
		return translation[:found.Start] + countTag + translation[found.End:]
	}
	// The model has spelled the number out. If the message needs its variable, that follows in brackets.
	if l.mayOmitCount {
		return translation
	}
	stem := strings.TrimRightFunc(translation, func(r rune) bool { return unicode.Is(unicode.Sentence_Terminal, r) || r == ':' || r == ' ' })
	return stem + " (" + countTag + ")" + translation[len(stem):]
}
