package document

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/text"
)

// A savedText is a translation without what depends on the editor that saved it: carriage returns,
// and the places where a PO file's strings are cut. Review marks are left out too, and are traced apart.
type savedText struct {
	original string
	marks    []reviewMark // in original
	text     string
	shifts   []shift
}

// A shift pairs a position of the original with that of the text, just after they have differed.
type shift struct{ original, text int }

var carriageReturn = regexp.MustCompile(`\r\n?`)

func toLineFeeds(s string) string { return carriageReturn.ReplaceAllString(s, "\n") }

func asSaved(format Format, original string) savedText {
	s := savedText{original: original, marks: findReviewMarks(format, original)}
	var cuts []edit
	for _, mark := range s.marks {
		cuts = append(cuts, edit{Span: mark.Span})
	}
	whole := span(0, len(original))
	if stringGap := format.spec().stringGap; stringGap != nil {
		for found := range whole.Matches(original, stringGap) {
			cuts = append(cuts, edit{Span: found})
		}
	}
	for found := range whole.Matches(original, carriageReturn) {
		cuts = append(cuts, edit{found, "\n"})
	}
	slices.SortStableFunc(cuts, func(a, b edit) int { return a.Start - b.Start })
	s.text, s.shifts = applyEdits(original, cuts)
	return s
}

// applyEdits skips an edit that starts inside the one before it.
func applyEdits(s string, edits []edit) (edited string, shifts []shift) {
	var b strings.Builder
	end := 0
	for _, e := range edits {
		if e.Start >= end {
			b.WriteString(s[end:e.Start] + e.text)
			end = e.End
			shifts = append(shifts, shift{end, b.Len()})
		}
	}
	return b.String() + s[end:], shifts
}

// with returns the text after some edits. A position inside one of them is then only roughly right in the original.
func (s savedText) with(edits []edit) savedText {
	edited, shifts := applyEdits(s.text, edits)
	moved := savedText{text: edited, shifts: shifts}
	var merged []shift
	for _, old := range s.shifts {
		merged = append(merged, shift{old.original, moved.shortenPosition(old.text)})
	}
	for _, added := range shifts {
		merged = append(merged, shift{s.restore(added.original), added.text})
	}
	slices.SortFunc(merged, func(a, b shift) int { return a.original - b.original })
	s.text, s.shifts = edited, merged
	return s
}

// shorten returns where a span of the original is in the text.
func (s savedText) shorten(original text.Span) text.Span {
	return span(s.shortenPosition(original.Start), s.shortenPosition(original.End))
}

func (s savedText) shortenPosition(position int) int {
	i := sort.Search(len(s.shifts), func(i int) bool { return s.shifts[i].original > position })
	if i > 0 {
		position += s.shifts[i-1].text - s.shifts[i-1].original
	}
	if i < len(s.shifts) { // It may be inside what was cut.
		position = min(position, s.shifts[i].text)
	}
	return position
}

// restore returns where a position of the text is in the original.
func (s savedText) restore(position int) int {
	i := sort.Search(len(s.shifts), func(i int) bool { return s.shifts[i].text > position })
	if i > 0 {
		position += s.shifts[i-1].original - s.shifts[i-1].text
	}
	return min(position, len(s.original))
}

// trimSpace returns a span without the white space at its ends.
func trimSpace(s string, within text.Span) text.Span {
	within.Start = within.End - len(strings.TrimLeftFunc(within.Of(s), unicode.IsSpace))
	within.End = within.Start + len(strings.TrimRightFunc(within.Of(s), unicode.IsSpace))
	return within
}
