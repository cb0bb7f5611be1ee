package text

import (
	"strings"
	"unicode"
)

// A Span is a byte range of a text.
type Span struct{ Start, End int }

// Of returns the part of s that the span covers.
func (span Span) Of(s string) string { return s[span.Start:span.End] }

func (span Span) trimmed(s string, cut func(rune) bool) Span {
	rest := strings.TrimLeftFunc(span.Of(s), cut)
	start := span.End - len(rest)
	return Span{start, start + len(strings.TrimRightFunc(rest, cut))}
}

func isBlank(s string) bool { return strings.TrimLeftFunc(s, unicode.IsSpace) == "" }
