package text

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// Split returns the sentences of s in order, without the layout and decorations around them.
// It leaves out text with no letter outside its protected spans, so the result is exactly what
// needs translating. The gap between two columns ends a sentence. So does a line break,
// unless [Wraps] finds that the sentence goes on.
func Split(s string) []Span {
	if !isPlain(s) || !unicode.IsUpper(first(s)) || last(s) == ' ' || strings.Contains(s, "  ") || strings.Count(s, ",") > 3 {
		return slices.Collect(SplitSeq(s, ProtectedSpans(s)))
	}
	return []Span{{0, len(s)}}
}

// SplitSeq yields what [Split] returns, given the text's [ProtectedSpans].
func SplitSeq(s string, protected []ProtectedSpan) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		whole := segment{text: s, Span: Span{0, len(s)}, protected: protected}
		masked := whole.masked()
		for chunk := range chunks(masked) {
			start := chunk.Start
			for boundaries := sentences.FromString(chunk.Of(masked)); boundaries.Next(); {
				end := chunk.Start + boundaries.End()
				next := whole.afterTags(end)
				if end <= start || next < chunk.End && continues(boundaries.Value(), masked[next:chunk.End]) {
					continue
				}
				end = min(whole.afterClosingTags(end), chunk.End)
				if sentence := whole.sentence(Span{start, end}); sentence.hasProse() && !yield(sentence.Span) {
					return
				}
				start = end
			}
		}
	}
}

// Unsplit is like [SplitSeq], but takes all of s for one sentence.
func Unsplit(s string, protected []ProtectedSpan) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		whole := segment{text: s, Span: Span{0, len(s)}, protected: protected}
		sentence := whole.sentence(whole.Span)
		if sentence.hasProse() {
			yield(sentence.Span)
		}
	}
}

// maxTagsSkipped keeps the search for a sentence's end linear.
const maxTagsSkipped = 16

func (seg segment) protectedFrom(position int) []ProtectedSpan {
	rest := Within(seg.protected, Span{position, seg.End})
	return rest[:min(len(rest), maxTagsSkipped)]
}

// afterTags skips the tags at a position, and a space after each, so that tags do not decide where sentences end.
func (seg segment) afterTags(position int) int {
	for _, p := range seg.protectedFrom(position) {
		if p.Start != position || p.Kind != OpenTag && p.Kind != CloseTag {
			break
		}
		position = seg.End - len(strings.TrimPrefix(seg.text[p.End:seg.End], " "))
	}
	return position
}

// afterClosingTags skips the closing tags at a position, which belong to the sentence before them.
func (seg segment) afterClosingTags(position int) int {
	for _, p := range seg.protectedFrom(position) {
		if p.Start != position || p.Kind != CloseTag {
			break
		}
		position = p.End
	}
	return position
}

// Sentences returns the text of each span that [Split] finds.
func Sentences(s string) []string {
	var all []string
	for _, span := range Split(s) {
		all = append(all, span.Of(s))
	}
	return all
}

// marker matches what starts a list's item, a heading or a quoted line.
var marker = regexp.MustCompile(`^(?:(?:[-*+–—•‣●]|#{1,6}|>+|\(?(?:\d{1,3}|[a-z])[.)]|\[[ x]\])[ \t]+)+`)

func withoutMarker(line string) string {
	if len(line) < 2 || line[0] >= 'A' && line[0] <= 'Z' {
		return line
	}
	return line[len(marker.FindString(line)):]
}

func (seg segment) sentence(span Span) segment {
	span = span.trimmed(seg.text, unicode.IsSpace)
	if start := span.End - len(withoutMarker(span.Of(seg.text))); len(Within(seg.protected, Span{span.Start, start})) == 0 {
		span.Start = start
	}
	return seg.part(span).trimmed()
}

// masked returns the text with nothing in it that would mislead UAX #29: the dots of an
// address, or the line breaks of a wrapped sentence. Every byte keeps its position.
func (seg segment) masked() string {
	wraps, gaps := wrappedBreaks(seg.text), columnGaps(seg.text)
	if len(seg.protected)+len(wraps)+len(gaps) == 0 {
		return seg.text
	}
	masked := []byte(seg.text)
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
	for _, p := range seg.protected {
		if p.Kind == Word {
			fill(p.Span, 'X', '0')
		} else {
			fill(p.Span, '*', '0')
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
	for line := range Lines(s) {
		body := withoutMarker(strings.TrimLeft(line.Of(s), " \t"))
		start := line.End - len(body)
		for gap := range (Span{start, start + len(strings.TrimRight(body, " \t"))}).Matches(s, columnGap) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func hasColumnGap(s string) bool { return strings.Contains(s, "\t") || strings.Contains(s, "   ") }

// maxGap is the most characters in a row, none of them a letter or digit, that a
// sentence may hold. UAX #29 looks ahead from each space or bracket after a full stop,
// so without a bound its cost is quadratic.
const maxGap = 32

// chunks yields the parts of a masked text between gaps that are longer than maxGap.
func chunks(s string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start, gap := 0, 0
		for i, r := range s {
			if IsAlphanumeric(r) || strings.HasPrefix(s[i:], "*0") {
				if gap > maxGap {
					start = i
				}
				gap = 0
				continue
			}
			gap++
			if gap == maxGap+1 && !yield(Span{start, i}) {
				return
			}
		}
		if gap <= maxGap {
			yield(Span{start, len(s)})
		}
	}
}
