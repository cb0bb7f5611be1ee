// Package text finds the sentences of a text, and puts their translations back in place.
package text

import (
	"iter"
	"strings"
	"unicode"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// A Span is the byte range of one sentence in its text.
type Span struct{ Start, End int }

// Split returns the sentences of s in order, without the whitespace around them. It
// leaves out what has no letter, so the spans are exactly what needs translating. A
// line break always ends a sentence. The cost is linear.
func Split(s string) []Span {
	var spans []Span
	for passage := range passages(s) {
		start := passage.Start
		for segments := sentences.FromString(s[passage.Start:passage.End]); segments.Next(); {
			end := passage.Start + segments.End()
			if end < passage.End && continues(segments.Value(), s[end:passage.End]) {
				continue
			}
			if span := trim(s, Span{start, end}); strings.ContainsFunc(span.Of(s), unicode.IsLetter) {
				spans = append(spans, span)
			}
			start = end
		}
	}
	return spans
}

// Sentences returns the text of each span that [Split] finds.
func Sentences(s string) []string { return Cut(s, Split(s)) }

// Cut returns the text of each span.
func Cut(s string, spans []Span) []string {
	parts := make([]string, len(spans))
	for i, span := range spans {
		parts[i] = span.Of(s)
	}
	return parts
}

// Join returns s with each span replaced by its translation.
func Join(s string, spans []Span, translations []string) string {
	if len(spans) == 1 && spans[0] == (Span{0, len(s)}) {
		return translations[0]
	}
	var b strings.Builder
	end := 0
	for i, span := range spans {
		b.WriteString(s[end:span.Start])
		b.WriteString(translations[i])
		end = span.End
	}
	b.WriteString(s[end:])
	return b.String()
}

// Of returns the part of s that the span covers.
func (span Span) Of(s string) string { return s[span.Start:span.End] }

func trim(s string, span Span) Span {
	rest := strings.TrimLeftFunc(span.Of(s), unicode.IsSpace)
	start := span.End - len(rest)
	return Span{start, start + len(strings.TrimRightFunc(rest, unicode.IsSpace))}
}

// maxGap is the most characters in a row, none of them a letter or digit, that a
// sentence may hold. UAX #29 looks ahead from each space or bracket after a full stop,
// so without a bound its cost is quadratic.
const maxGap = 32

// passages yields the parts of s between gaps that are longer than maxGap.
func passages(s string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start, gap := 0, 0
		for i, r := range s {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				if gap > maxGap {
					start = i
				}
				gap = 0
			} else if gap++; gap == maxGap+1 && !yield(Span{start, i}) {
				return
			}
		}
		if gap <= maxGap {
			yield(Span{start, len(s)})
		}
	}
}
