package document

import (
	"html"
	"slices"
	"strings"
)

// A paragraph may take more bytes once it is written anew, since a run's properties are repeated for
// each piece of it, and a text box or a field is copied for each that it is in. maxGrowth and
// growthAllowance bound all that is written for a part.
const maxGrowth, growthAllowance = 4, 512 << 10

func roomFor(size int) int { return maxGrowth*size + growthAllowance }

// An xmlOutput makes XML for one paragraph.
type xmlOutput struct {
	prefix string // of Word's elements
	room   *int   // the bytes left for the whole part. Once it is negative, nothing more is written.
}

// inlines returns the XML of inlines that are not translated.
func (o xmlOutput) inlines(inlines []*inline) string {
	w := &runWriter{xmlOutput: o}
	w.writeInlines(inlines)
	return w.xml.String()
}

type runWriter struct {
	xmlOutput
	xml strings.Builder
}

func (w *runWriter) write(pieces ...string) {
	for _, s := range pieces {
		*w.room -= len(s)
		if *w.room >= 0 {
			w.xml.WriteString(s)
		}
	}
}

func (w *runWriter) writeInlines(inlines []*inline) {
	for _, in := range inlines {
		switch {
		case in.tag == "":
			w.writeText(in.text, in.format)
		case in.needsRun:
			w.write("<", w.prefix, "r>", in.format.xml, in.xml, "</", w.prefix, "r>")
		default:
			w.write(in.xml)
			w.writeInlines(in.children)
			w.write(in.endXML)
		}
	}
}

func (w *runWriter) writeText(s string, format runFormat) {
	w.write("<", w.prefix, "r>", format.xml, "<", w.prefix, `t xml:space="preserve">`, htmlEscaper.Replace(s))
	w.write("</", w.prefix, "t></", w.prefix, "r>")
}

// paragraph returns the XML for a translation of a paragraph's line. It is well-formed in
// whatever order the tags come.
func (o xmlOutput) paragraph(paragraph *inline, line string, extract *extractWriter) string {
	w := &runWriter{xmlOutput: o}
	w.write(paragraph.xml)
	open, ranges := []*inline{paragraph}, extract.ranges
	closeFrom := func(i int) {
		for _, group := range slices.Backward(open[i:]) {
			w.write(group.endXML)
		}
		open = open[:i]
	}
	for t := range extractTokens(line, span(0, len(line))) {
		in := extract.byKey[t.key]
		switch {
		case t.tag == "":
			w.writeText(html.UnescapeString(t.Of(line)), open[len(open)-1].format)
		case t.key == rangeKey && len(ranges) > 0:
			w.write(ranges[0].xml)
			ranges = ranges[1:]
		case in == nil:
		case t.tag == groupTag && len(open) < maxDepth:
			w.write(in.xml)
			open = append(open, in)
		case t.tag == "/"+groupTag:
			if i := lastIndex(open, in); i > 0 {
				closeFrom(i)
			}
		case in.tag != groupTag:
			w.writeInlines([]*inline{in})
		}
	}
	closeFrom(0)
	return w.xml.String()
}

func lastIndex(inlines []*inline, wanted *inline) int {
	for i, in := range slices.Backward(inlines) {
		if in == wanted {
			return i
		}
	}
	return -1
}
