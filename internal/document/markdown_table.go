package document

import (
	"bytes"
	"iter"
	"regexp"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
)

// delimiterRow matches the line below a table's header, and also a line of only dashes, which is none.
var delimiterRow = regexp.MustCompile(`^ {0,3}(?:\|\s*)?:?-+:?\s*(?:\|\s*:?-+:?\s*)*(?:\|\s*)?$`)

// A tableTransformer turns the end of a paragraph into a table's cells, and leaves out the empty ones.
// Goldmark's own pads each short row to the header's width, which takes quadratic memory.
type tableTransformer struct{}

func (tableTransformer) Transform(paragraph *ast.Paragraph, reader gmtext.Reader, _ parser.Context) {
	source, lines := reader.Source(), paragraph.Lines()
	header, columns := findTable(lines, source)
	if columns == 0 {
		return
	}
	table := east.NewTable()
	for i := header; i < lines.Len(); i++ {
		for column, content := range cells(lines.At(i), source) {
			if i == header+1 || column == columns {
				break
			}
			if !content.IsEmpty() {
				cell := east.NewTableCell()
				cell.Lines().Append(content)
				table.AppendChild(table, cell)
			}
		}
	}
	parent := paragraph.Parent()
	parent.InsertAfter(parent, paragraph, table)
	lines.SetSliced(0, header)
	if header == 0 {
		parent.RemoveChild(parent, paragraph)
	}
}

// findTable returns the index of a table's first line, and its number of columns, which is 0 if there is no table.
func findTable(lines *gmtext.Segments, source []byte) (header, columns int) {
	count := func(row int) (n int) {
		for range cells(lines.At(row), source) {
			n++
		}
		return n
	}
	for i := 1; i < lines.Len(); i++ {
		line := lines.At(i)
		if row := line.Value(source); len(bytes.TrimLeft(row, "-")) == 0 || !delimiterRow.Match(row) {
			continue
		}
		if count(i-1) > count(i) {
			break
		}
		return i - 1, count(i)
	}
	return 0, 0
}

// cells yields the number and the content of each cell in a row.
func cells(row gmtext.Segment, source []byte) iter.Seq2[int, gmtext.Segment] {
	trim := func(s gmtext.Segment) gmtext.Segment {
		s = s.TrimLeftSpace(source)
		return s.TrimRightSpace(source)
	}
	return func(yield func(int, gmtext.Segment) bool) {
		row := trim(row)
		start, stop := row.Start, row.Stop
		if start < stop && source[start] == '|' {
			start++
		}
		if start < stop && source[stop-1] == '|' {
			stop--
		}
		for column := 0; start < stop; column++ {
			end := start
			for end < stop && (source[end] != '|' || source[end-1] == '\\') {
				end++
			}
			if !yield(column, trim(gmtext.NewSegment(start, end))) {
				return
			}
			start = end + 1
		}
	}
}
