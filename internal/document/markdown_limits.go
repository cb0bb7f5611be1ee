package document

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/tarry/tarry/internal/text"
)

// Goldmark's time is quadratic on some markup. These limits keep it linear. A step is the work
// of looking at one byte or node.
const (
	// maxDelimiters bounds the characters that may open inline markup in one paragraph or cell.
	maxDelimiters = 4096
	// stepsPerByte bounds the steps that nested blocks take in a document, and likewise those that inline markup takes.
	stepsPerByte = 128
	// Any document may take these steps as well. They are enough for one line that nests to
	// maxDepth, and for one paragraph with maxDelimiters.
	freeNestingSteps, freeInlineSteps = 2 << 20, 32 << 20
)

func tooManySteps(source string, at int, what string) error {
	return fmt.Errorf("line %d: %w: its %s take more than the limit of %d steps a byte to parse",
		lineAt(source, at), ErrTooComplex, what, stepsPerByte)
}

// An inlineLimit counts inline markup as the parser reaches it, so that code does not count.
type inlineLimit struct {
	source    string
	stepsLeft int

	block      ast.Node
	latest     int // the position last counted, since several parsers may be asked about one
	delimiters int // in the block
}

func newInlineLimit(source string) inlineLimit {
	return inlineLimit{source: source, stepsLeft: freeInlineSteps + stepsPerByte*len(source)}
}

// count counts the sign that line starts with, before it is parsed.
func (l *inlineLimit) count(block ast.Node, line []byte, position int) error {
	if block != l.block {
		l.block, l.latest, l.delimiters = block, -1, 0
	}
	if position == l.latest {
		return nil
	}
	l.latest = position

	switch line[0] {
	case ']': // The search for its [ may pass every node.
		l.stepsLeft -= l.delimiters + block.Lines().Len()
	case '*', '_', '~': // The search for its partner may pass every delimiter, and a long run nests deep.
		const runBytes = 32
		l.stepsLeft -= l.delimiters
		l.delimiters += 1 + (len(line)-len(bytes.TrimLeft(line, string(line[:1]))))/runBytes
	case '!':
		if bytes.HasPrefix(line, []byte("![")) {
			l.delimiters++
		}
	default:
		l.delimiters++
	}

	switch {
	case l.delimiters > maxDelimiters:
		return fmt.Errorf("line %d: %w: one paragraph has more than %d of the signs [ < { * _ ~ `",
			lineAt(l.source, position), ErrTooComplex, maxDelimiters)
	case l.stepsLeft < 0:
		return tooManySteps(l.source, position, "links, emphasis and code spans")
	}
	return nil
}

// countSearch counts a parser's search for the end of a link's target or of a code span, if
// it found none. read is what the parser has moved past, and node is its result.
func (l *inlineLimit) countSearch(block ast.Node, line []byte, read text.Span, node ast.Node) {
	const stepsPerLine = 64 // The parser makes a node for each.
	_, isText := node.(*ast.Text)
	_, isLink := node.(*ast.Link)
	openTarget := bytes.HasPrefix(line, []byte("](")) && read.End == read.Start+1 && !isLink
	if openTarget || line[0] == '`' && isText {
		lines := block.Lines()
		l.stepsLeft -= lines.At(lines.Len()-1).Stop - read.Start + stepsPerLine*lines.Len()
	}
}

// checkNesting refuses quotes, lists and footnotes that nest too deep, or deep for too many
// lines, before the parser is slow on them. It looks at a line once for each open level.
func checkNesting(source string) error {
	const (
		freeLevels    = 4
		freeIndents   = 2
		stepsPerLevel = 128 // The parser also keeps a record of each look.
	)
	stepsLeft := freeNestingSteps + stepsPerByte*len(source)
	var n nesting
	for line, hidden := range markdownLines(source) {
		n.next(line.Of(source), hidden)
		if n.marks > maxDepth {
			return tooDeep(source, line.Start)
		}
		stepsLeft -= max(n.looks-min(n.indented, freeIndents)-freeLevels, 0) * (stepsPerLevel + line.End - line.Start)
		if stepsLeft < 0 {
			return tooManySteps(source, line.Start, "nested lists and quotes")
		}
	}
	return nil
}

// A nesting follows the lines of a document, and bounds from above how deep each is. A quote,
// a definition or a footnote is one level. A list and its item are two.
type nesting struct {
	open     int  // the levels that are open after the line
	indented int  // the indented blocks that are open after the line; see indentedBlock
	blank    bool // The line is blank, so the next cannot go on with a paragraph.

	marks  int // of quotes, items and footnotes, on the line
	opened int // the levels that those open
	looks  int // how often the parser looks at the line
}

func (n *nesting) next(line string, hidden bool) {
	n.marks, n.opened = 0, 0
	if hidden || isBlank(line) {
		n.blank, n.looks = true, n.open+n.indented+1
		return
	}
	indent, empty := n.readMarks(line)
	levels := min(n.open, indent) + n.opened
	indented := indent / indentWidth
	if rest := strings.TrimLeft(line, " \t>-*+:.)0123456789"); rest != "" && strings.IndexByte("!?=", rest[0]) >= 0 {
		indented++
	}
	indented = min(indented, maxIndentedBlocks)
	if n.blank {
		n.open, n.indented = 0, min(n.indented, 1) // Code may hold one open with no indentation.
	}
	n.indented = max(n.indented, indented)
	n.open = max(n.open, levels)
	n.blank, n.looks = false, levels+max(indented, min(n.indented, 1))+1
	if empty { // Inside its quotes, the line is blank.
		n.looks = n.open + n.indented + 1
	}
}

// readMarks counts the marks that a line starts with. It returns the columns of space among them, and whether nothing follows.
func (n *nesting) readMarks(line string) (indent int, empty bool) {
	inFootnote := false // Its label's end is hard to find, so any mark after its start counts.
	rule := isRule(line)
	for rest := line; rest != ""; {
		width, levels := markAt(rest)
		switch {
		case levels > 0 && !rule:
			inFootnote = inFootnote || rest[0] == '['
			n.marks++
			n.opened += levels
		case rest[0] == '\t':
			indent += 4
		case strings.IndexByte(" \f\v", rest[0]) >= 0:
			indent++
		case !inFootnote:
			return indent, false
		}
		rest = rest[max(width, 1):]
	}
	return indent, !inFootnote
}

// isRule reports whether the line is a thematic break, whose dashes or stars open no lists.
func isRule(line string) bool {
	return strings.TrimLeft(line, "- \t") == "" && strings.Count(line, "-") > 2 ||
		strings.TrimLeft(line, "* \t") == "" && strings.Count(line, "*") > 2
}

// markAt returns the width of the mark that s starts with, and the levels that it opens, or zeros.
func markAt(s string) (width, levels int) {
	const maxDigits = 9
	switch {
	case s[0] == '>', strings.HasPrefix(s, ": "), strings.HasPrefix(s, ":\t"):
		return 1, 1
	case strings.HasPrefix(s, "[^"):
		return 2, 1
	}
	for width < min(len(s)-1, maxDigits) && s[width] >= '0' && s[width] <= '9' {
		width++
	}
	signs := "-*+"
	if width > 0 {
		signs = ".)"
	}
	if strings.IndexByte(signs, s[width]) < 0 || !isBlank(s[width+1:min(width+2, len(s))]) {
		return 0, 0
	}
	return width + 1, 2
}
