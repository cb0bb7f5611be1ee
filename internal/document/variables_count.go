package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unsafe"

	"github.com/tarry/tarry/internal/plural"
	"github.com/tarry/tarry/internal/text"
)

// A model can choose the right plural form only if it sees a number. So "%d files" is sent as "22 files" for
// one form of Russian and as "13 files" for another, and the variable takes the number's place in the translation.

// A countVariable is the variable whose value chooses a message's plural form.
type countVariable struct {
	text.Span        // in the source
	sample    string // a whole number that takes the form
	isShown   bool
}

// pluralSource chooses between a message's singular and plural as the source of one of the target's forms.
// It also returns the number to show as the count.
func pluralSource(forms []plural.Form, i int, singular, other string, syntax *variableSyntax) (isSingular bool, sample string) {
	form := forms[i]
	if form.Sample != "1" {
		return false, cmp.Or(form.LargeSample(), form.Sample)
	}
	// "One file" will not do for a form that is also for 21.
	lacksCount := len(syntax.pattern.FindAllStringIndex(singular, -1)) < len(syntax.pattern.FindAllStringIndex(other, -1))
	if larger := form.LargeSample(); larger != "" && (lacksCount || len(forms) == 1) {
		return false, larger
	}
	return true, form.Sample
}

// numericVariable matches a variable whose type or name says that it is a number.
var numericVariable = regexp.MustCompile(`(?i)^%.*[diu]$|count|num|total|\bn\b|:,?d\}`)

// showCount makes the message read with a sample number as its count. counterpart is its source's other plural form.
// The count is taken to be the last numeric variable before the two differ, as in "%d of %d file(s)".
func (m *catalogMessage) showCount(sample, counterpart string) {
	source := m.b.doc.source
	written := m.Of(source)
	if _, ok := findNumber(m.syntax.pattern.ReplaceAllString(written, " "), sample); ok {
		return // The count could not be told from this number.
	}
	differsAt := m.Start + commonPrefix(written, counterpart)
	var count, last text.Span
	variables := 0
	for found := range m.Matches(source, m.syntax.pattern) {
		if isDoubledSign(found.Of(source)) {
			continue
		}
		last, variables = found, variables+1
		if numericVariable.MatchString(found.Of(source)) && (count.End == 0 || found.Start <= differsAt) {
			count = found
		}
	}
	// A lone %s is the count if the next word is the one that differs, as in "%s file(s)".
	if count.End == 0 && variables == 1 && strings.Count(source[min(last.End, differsAt):differsAt], " ") <= 1 {
		count = last
	}
	if count.End > 0 {
		m.count = countVariable{Span: count, sample: sample}
	}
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
		if strings.Map(asciiDigit, found.Of(sentence)) == number {
			return found, true
		}
	}
	return text.Span{}, false
}

// asciiDigit relies on Unicode's rule that digits come in runs of ten, from zero up.
func asciiDigit(r rune) rune {
	if !unicode.IsDigit(r) {
		return r
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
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
	// The model has spelled the number out. The program still needs its variable, so that follows in brackets.
	stem := strings.TrimRightFunc(translation, func(r rune) bool { return unicode.Is(unicode.Sentence_Terminal, r) || r == ':' || r == ' ' })
	return stem + " (" + countTag + ")" + translation[len(stem):]
}
