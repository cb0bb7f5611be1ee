package text

import (
	"iter"
	"regexp"
	"strings"
	"unicode"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// Split returns the sentences of s in order, without the layout and ornaments around them.
// It leaves out what has no letter but in atoms, so the spans are exactly what needs
// translating. A line break ends a sentence, unless [Wraps] finds that it does not, and so
// does the gap between two columns.
func Split(s string) []Span {
	if !isPlain(s) || !unicode.IsUpper(first(s)) || last(s) == ' ' || strings.Contains(s, "  ") || strings.Count(s, ",") > 3 {
		return split(s)
	}
	return []Span{{0, len(s)}}
}

func split(s string) []Span {
	whole := passage{s, Span{0, len(s)}, Atoms(s)}
	masked := whole.masked()

	var spans []Span
	for stretch := range stretches(masked) {
		start := stretch.Start
		for segments := sentences.FromString(stretch.Of(masked)); segments.Next(); {
			end := stretch.Start + segments.End()
			if end < stretch.End && continues(segments.Value(), masked[end:stretch.End]) {
				continue
			}
			if sentence := whole.sentence(Span{start, end}); sentence.hasProse() {
				spans = append(spans, sentence.Span)
			}
			start = end
		}
	}
	return spans
}

// Sentences returns the text of each span that [Split] finds.
func Sentences(s string) []string {
	var all []string
	for _, span := range Split(s) {
		all = append(all, span.Of(s))
	}
	return all
}

// marker is what starts a list's item, a heading or a quoted line.
var marker = regexp.MustCompile(`^(?:(?:[-*+–—•‣●]|#{1,6}|>+|\(?(?:\d{1,3}|[a-z])[.)]|\[[ x]\])[ \t]+)+`)

func withoutMarker(line string) string {
	if len(line) < 2 || line[0] >= 'A' && line[0] <= 'Z' {
		return line
	}
	return line[len(marker.FindString(line)):]
}

func (p passage) sentence(span Span) passage {
	span = span.trimmed(p.text, unicode.IsSpace)
	if start := span.End - len(withoutMarker(span.Of(p.text))); len(within(p.atoms, Span{span.Start, start})) == 0 {
		span.Start = start
	}
	return p.part(span).trimmed()
}

// masked returns the text with nothing in it that would mislead UAX #29: the dots of an
// address, or the line breaks of a wrapped sentence. Every byte keeps its position.
func (p passage) masked() string {
	wraps, gaps := wrappedBreaks(p.text), columnGaps(p.text)
	if len(p.atoms)+len(wraps)+len(gaps) == 0 {
		return p.text
	}
	masked := []byte(p.text)
	fill := func(span Span, first, rest byte) {
		for i := span.Start; i < span.End; i++ {
			masked[i] = rest
		}
		masked[span.Start] = first
	}
	for _, span := range wraps {
		fill(span, ' ', ' ')
	}
	for _, span := range gaps {
		fill(span, '\n', ' ')
	}
	for _, a := range p.atoms {
		if a.Kind == Word {
			fill(a.Span, 'X', '0')
		} else {
			fill(a.Span, '*', '0')
		}
	}
	return string(masked)
}

var columnGap = regexp.MustCompile(`[ \t]*(?:\t|   )[ \t]*`)

// columnGaps returns the tabs and wide spaces inside lines, which a model would close up.
func columnGaps(s string) (gaps []Span) {
	if !hasColumnGap(s) {
		return nil
	}
	end := 0
	for line := range strings.FieldsFuncSeq(s, isLineEnd) {
		end += strings.Index(s[end:], line) + len(line)
		body := withoutMarker(strings.TrimLeft(line, " \t"))
		for _, m := range columnGap.FindAllStringIndex(strings.TrimRight(body, " \t"), -1) {
			gaps = append(gaps, Span{end - len(body) + m[0], end - len(body) + m[1]})
		}
	}
	return gaps
}

func hasColumnGap(s string) bool { return strings.Contains(s, "\t") || strings.Contains(s, "   ") }

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

// maxGap is the most characters in a row, none of them a letter or digit, that a
// sentence may hold. UAX #29 looks ahead from each space or bracket after a full stop,
// so without a bound its cost is quadratic.
const maxGap = 32

// stretches yields the parts of a masked text between gaps that are longer than maxGap.
func stretches(s string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start, gap := 0, 0
		for i, r := range s {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.HasPrefix(s[i:], "*0") {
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
