package document

import (
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// These are the most bytes that each thing takes. An element of a slice counts 2.25 times, since
// a slice that grows is briefly held at both sizes. TestParseBytesBoundsTheHeap checks the sums.
const (
	// What the document keeps.
	sentenceBytes  = 200 // a sentence and its layout
	markupBytes    = 56  // a protected span's markup and tag
	breakBytes     = 56  // a line break inside a sentence
	insertionBytes = 96  // an insertion, apart from its text
	editBytes      = 256 // an edit of the source, with its text and its line numbers

	// What the builder holds until its block ends.
	pieceBytes     = 56
	protectedBytes = 96 // a protected span, with its tag in the flat text
	gapBytes       = 40 // a line end or a gap between columns, or a sentence of a text with one line

	elementBytes = 200 // an open element of HTML, and its name
	// baseBytes is for the builder and the document themselves.
	baseBytes = 1 << 10
)

// copyBytes returns what a copy of s takes, with the allocator's rounding.
func copyBytes(s string) int { return len(s) + min(len(s)/4, 8<<10) }

// An estimate adds up what parsing a source holds: all that is kept, and the largest block.
type estimate struct {
	kept, block, largestBlock int
	largestInner              int // the largest block in markup, which is held with the block around it
	counter                   text.Counter
	afterLineEnd              bool // No prose has come since the last line end.
}

func (e *estimate) total() int {
	return baseBytes + e.kept + max(e.block, e.largestBlock) + e.largestInner
}

// endBlock marks a place where the reader surely flushes the builder.
func (e *estimate) endBlock() {
	e.largestBlock = max(e.largestBlock, e.block)
	e.block = 0
	e.counter.EndSentence()
}

// prose adds text that has no line end.
func (e *estimate) prose(s string) {
	before := e.counter
	e.counter.Add(s)
	entities, escapes := countEscapes(s)
	sentences := e.counter.Sentences - before.Sentences + entities // An entity may read as a letter or a full stop.
	e.markup(e.counter.Protected - before.Protected)
	if e.afterLineEnd && s != "" && isASCIILetter(s[0]) {
		e.kept -= breakBytes // The sentence that was counted here is real only if the break is not.
	}
	e.afterLineEnd = false

	// The text is in its sentence, in the flat text, and twice in that text's masked copy.
	e.kept += len(s) + len(s)/4 + sentences*sentenceBytes
	e.block += 4*len(s) + sentences*gapBytes + (entities+escapes)*(2*pieceBytes+gapBytes)
}

// countEscapes counts what may not read as it is written: entities, and apart from them backslashes and wide spaces.
func countEscapes(s string) (entities, others int) {
	for i := 0; i < len(s)-1; i++ {
		switch c, next := s[i], s[i+1]; {
		case c == '&' && (next == '#' || isASCIILetter(next)):
			entities++
		case c == '\\':
			others++
		case c == '\t', c == ' ' && (next == ' ' || next == '\t'):
			others++
			i = len(s) - len(strings.TrimLeft(s[i:], " \t")) - 1
		}
	}
	return entities, others
}

// markup adds n protected spans.
func (e *estimate) markup(n int) {
	e.kept += n * markupBytes
	e.block += n * protectedBytes
}

// tag adds a piece of markup, and the piece of text that follows it.
func (e *estimate) tag() {
	e.markup(1)
	e.block += 2 * pieceBytes
}

// lineEnd adds a line end, which either ends a sentence or is inside one.
func (e *estimate) lineEnd() {
	e.counter.EndSentence()
	e.kept += breakBytes
	e.afterLineEnd = true
	e.block += 2*pieceBytes + gapBytes
}

// lines adds text whose lines are all in one block.
func (e *estimate) lines(s string) {
	for line := range text.Lines(s) {
		e.prose(line.Of(s))
		if line.End < len(s) {
			e.lineEnd()
		}
	}
}

// estimateParagraphs is for a format in which a blank line ends a block.
func estimateParagraphs(e *estimate, source string) {
	for line := range text.Lines(source) {
		e.prose(line.Of(source))
		if isBlank(line.Of(source)) {
			e.endBlock()
		} else if line.End < len(source) {
			e.lineEnd()
		}
	}
}

// openElements adds the stack of HTML's open elements.
func (e *estimate) openElements(source string) {
	e.kept += min(strings.Count(source, "<"), maxDepth) * elementBytes
}

// attributes adds the sentences and the language marks in a start tag.
func (e *estimate) attributes(source string, t htmlToken) {
	for a := range attributesOf(source, t) {
		if a.is("lang", "xml:lang", "dir", "charset", "http-equiv") {
			e.kept += editBytes
		}
	}
	for a := range proseAttributes(source, t) {
		var value estimate
		value.lines(a.value.Of(source))
		e.kept += value.kept + 2*insertionBytes
		e.largestInner = max(e.largestInner, value.block)
	}
}

func estimateHTML(e *estimate, source string) {
	e.openElements(source)
	e.kept += copyBytes(source) + 4*editBytes // for the marks of a file
	var previous htmlToken
	closed := "" // see htmlReader
	for t := range htmlTokens(source, span(0, len(source))) {
		if t.kind == startTagToken {
			e.attributes(source, t)
		}
		switch {
		case t.kind == textToken && previous.startsRawText() && isCode(previous.name):
			e.tag()
		case t.kind == textToken:
			e.lines(t.Of(source))
		case isBlock(t.name):
			e.endBlock()
		case t.name == "br":
			e.tag()
			e.lineEnd()
		case t.kind == startTagToken && t.name == closed && mayBeMenuItem(t.name):
			e.counter.EndSentence()
			e.tag()
		default:
			e.tag()
		}
		if t.kind == endTagToken {
			closed = t.name
		} else if t.kind == textToken && !mayDivideMenu(t.Of(source)) {
			closed = ""
		}
		previous = t
	}
}
