package text

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// A Span is a byte range of a text.
type Span struct{ Start, End int }

// Of returns the part of s that the span covers.
func (span Span) Of(s string) string { return s[span.Start:span.End] }

func (span Span) len() int { return span.End - span.Start }

func (span Span) shifted(by int) Span { return Span{span.Start + by, span.End + by} }

// overlap returns how many bytes two spans share.
func (span Span) overlap(other Span) int {
	return max(min(span.End, other.End)-max(span.Start, other.Start), 0)
}

// Matches yields a pattern's matches in the span, as spans of s. It holds only one at a time.
// The pattern must not match the empty string, or depend on what comes before a match.
func (span Span) Matches(s string, pattern *regexp.Regexp) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for start := span.Start; ; {
			m := pattern.FindStringIndex(s[start:span.End])
			if m == nil || !yield(Span{start + m[0], start + m[1]}) {
				return
			}
			start += m[1]
		}
	}
}

// Lines yields the lines of s, without their LF, CRLF or CR.
func Lines(s string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for start := 0; start < len(s); {
			line := LineAt(s, start)
			if !yield(line) {
				return
			}
			start = LineEnd(s, line).End
		}
	}
}

// LineAt returns the line of s that begins at start, without its end.
func LineAt(s string, start int) Span {
	if n := strings.IndexAny(s[start:], "\r\n"); n >= 0 {
		return Span{start, start + n}
	}
	return Span{start, len(s)}
}

// NextLine returns the line of s after the given one. At the end of s, it is empty.
func NextLine(s string, line Span) Span { return LineAt(s, LineEnd(s, line).End) }

// LineEnd returns the LF, CRLF or CR after a line, which is empty at the end of s.
func LineEnd(s string, line Span) Span {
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
