package document

import "strings"

// These are the most bytes that goldmark takes for each thing.
const (
	parserBytes     = 48 << 10
	levelBytes      = 176 // a quote, a list or an item
	leafBytes       = 208 // any other block, or a cell with its line
	segmentBytes    = 72  // a line of a block
	lookBytes       = 56  // see nesting.looks
	definitionBytes = 400 // a link definition, apart from its label
	textNodeBytes   = 216 // a line of a paragraph, while its inline markup is parsed
	anchorBytes     = 240 // a heading's slugs and its insertion, apart from their text
	delimiterBytes  = 600 // the nodes for a sign of inline markup and for the text before it
)

// A markdownEstimate adds goldmark's tree to an estimate.
type markdownEstimate struct {
	*estimate
	delimiters     int // since the last blank line
	paragraphBytes int // since the last blank line or heading
	largestTree    int // of one line
}

func estimateMarkdown(e *estimate, source string) {
	if lines, _ := frontMatter(source); hasProseKey(source[:lines.End]) {
		estimateYAML(e, lines.Of(source))
		e.kept -= growthBytes(lines.Of(source)) // It gains no plural forms.
	}
	if checkNesting(source) != nil {
		return
	}
	e.kept += parserBytes + copyBytes(source)
	e.openElements(source)
	m := markdownEstimate{estimate: e}
	var n nesting
	m.innerSentences(source)
	labelBytes, afterProse := 0, false
	for s, hidden := range markdownLines(source) {
		line := s.Of(source)
		n.next(line, hidden)
		tree := n.looks*lookBytes + n.opened*levelBytes + segmentBytes
		if n.blank {
			e.kept += tree
			afterProse = false
			if !hidden {
				e.endBlock()
				m.delimiters, m.paragraphBytes = 0, 0
			}
			continue
		}

		isProse := isASCIILetter(line[0])
		if !isProse || !afterProse {
			tree += leafBytes
		}
		afterProse = isProse
		m.line(line, tree)
		m.anchors(line)

		// A label may have several lines, and is kept both as it is and with its case folded.
		if strings.HasPrefix(strings.TrimLeft(line, " \t"), "[") {
			labelBytes = 0
		}
		if end := strings.LastIndex(line, "]:"); end >= 0 {
			e.kept += strings.Count(line, "]:")*definitionBytes + 4*(labelBytes+end)
			labelBytes = -end
		}
		labelBytes += len(line)
	}
	e.kept += m.largestTree
	if strings.Contains(source, "]:") { // Each link may get its text as a label.
		e.kept += strings.Count(source, "[")*insertionBytes + len(source)
	}
}

// line adds a line that is not blank, and the bytes of its part of the tree.
func (m *markdownEstimate) line(line string, tree int) {
	m.largestTree = max(m.largestTree, tree)
	for first := true; ; first = false {
		cell, rest, more := strings.Cut(line, "|")
		kept, block := m.kept, m.block
		if first {
			m.lineEnd()
			m.block += textNodeBytes
		}
		m.inline(cell)
		if !isBlank(cell) && (more || !first) {
			tree += leafBytes
		}
		// A block leaves the tree when its sentences are kept, so only the larger of the two counts.
		extra := max(tree-(m.kept-kept), 0)
		m.kept += extra
		m.block -= min(extra, m.block-block)
		if !more {
			return
		}
		m.counter.EndSentence()
		line, tree = rest, 0
	}
}

// anchors adds the anchors of a line that may be a heading, or may underline one.
func (m *markdownEstimate) anchors(line string) {
	const copies = 5 // It is in two slugs and twice in the insertion, and may grow in lower case.
	switch {
	case strings.Contains(line, "# ") || strings.Contains(line, "#\t"):
		m.kept += anchorBytes + copies*len(line)
	case strings.TrimLeft(line, "=-> \t") == "":
		m.kept += anchorBytes + copies*m.paragraphBytes
		m.paragraphBytes = 0
	default:
		m.paragraphBytes += len(line)
	}
}

// innerSentences adds the sentences that start inside markup: after the quote of an attribute or a title, and in an image.
func (m *markdownEstimate) innerSentences(source string) {
	starts := strings.Count(source, "![") + strings.Count(source, `")`)
	if strings.Contains(source, "<") {
		starts += strings.Count(source, "=")
	}
	m.kept += starts * (2*sentenceBytes + 2*insertionBytes)
}

func (m *markdownEstimate) inline(s string) {
	m.prose(s)
	for i := range len(s) {
		switch s[i] {
		case '*', '~', ']':
			m.tag()
		case '_', '[', '<', '`', '{': // These count as protected spans already.
			m.block += 2 * pieceBytes
		default:
			continue
		}
		m.delimiters++
		if m.delimiters <= 2*maxDelimiters { // A ] does not count towards the limit.
			m.block += delimiterBytes
		}
	}
}
