package document

import (
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// An edit replaces a span of the source. An empty span makes it an insertion.
type edit struct {
	text.Span
	text string
}

// A lineShift says that from a position of the rewritten source on, the lines of the file count from line.
type lineShift struct {
	at, line int
	isFixed  bool // The text is an edit's, so all of it counts as that line.
}

// rewrite makes the changes that a translation needs apart from its sentences, such as a language
// mark, or a copy of a message in the place of its target. It returns where each edit's text now is.
// The edits must be in order and must not overlap. A reader calls it at most once, before it adds prose.
func (b *builder) rewrite(edits []edit) (spans []text.Span) {
	if len(edits) == 0 {
		return nil
	}
	source := b.doc.source
	var out strings.Builder
	size := len(source)
	for _, e := range edits {
		size += len(e.text) - (e.End - e.Start)
	}
	out.Grow(size)
	end, line := 0, 1
	for _, e := range edits {
		out.WriteString(source[end:e.Start])
		line += countLineEnds(source[end:e.Start])
		written := span(out.Len(), out.Len()+len(e.text))
		out.WriteString(e.text)
		spans = append(spans, written)

		lineAfter := line + countLineEnds(e.Of(source))
		b.shifts = append(b.shifts, lineShift{written.Start, line, true}, lineShift{written.End, lineAfter, false})
		end, line = e.End, lineAfter
	}
	out.WriteString(source[end:])
	b.doc.source = out.String()
	b.doc.heapBytes += out.Cap()
	return spans
}

// numberLines gives each sentence the line of the file that it comes from. The sentences must be in order.
func (b *builder) numberLines() {
	current, shifts := lineShift{line: 1}, b.shifts
	for i, s := range b.doc.sentences {
		for len(shifts) > 0 && shifts[0].at <= s.Start {
			current, shifts = shifts[0], shifts[1:]
		}
		if !current.isFixed {
			current.line += countLineEnds(b.doc.source[current.at:s.Start])
			current.at = s.Start
		}
		b.doc.sentences[i].line = int32(current.line)
	}
}
