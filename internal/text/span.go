package text

import (
	"iter"
	"strings"
	"unicode"
)

// A Span is a byte range of a text.
type Span struct{ Start, End int }

// Of returns the part of s that the span covers.
func (span Span) Of(s string) string { return s[span.Start:span.End] }

// Lines yields the lines of s, without their LF, CRLF or CR.
func Lines(s string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for start := 0; start < len(s); {
			line := Span{start, len(s)}
			if n := strings.IndexAny(s[start:], "\r\n"); n >= 0 {
				line.End = start + n
			}
			if !yield(line) {
				return
			}
			start = lineEnd(s, line).End
		}
	}
}

// lineEnd returns the LF, CRLF or CR after a line, which is empty at the end of s.
func lineEnd(s string, line Span) Span {
	if strings.HasPrefix(s[line.End:], "\r\n") {
		return Span{line.End, line.End + 2}
	}
	return Span{line.End, min(line.End+1, len(s))}
}

func (span Span) trimmed(s string, cut func(rune) bool) Span {
	rest := strings.TrimLeftFunc(span.Of(s), cut)
	start := span.End - len(rest)
	return Span{start, start + len(strings.TrimRightFunc(rest, cut))}
}

func isBlank(s string) bool { return strings.TrimLeftFunc(s, unicode.IsSpace) == "" }
