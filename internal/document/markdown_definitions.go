package document

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
)

// definitionLines is how many lines goldmark is asked for link definitions at once, since its time
// is quadratic in them. A longer definition may be read as prose.
const definitionLines = 64

var definitionLine = regexp.MustCompile(`^\s*\[[^\[\]^]+\]: *\S*[/.#]\S*\s*$`)

// A definitionParser starts a paragraph at a link definition, since MkDocs needs no blank line before one.
type definitionParser struct{ parser.BlockParser }

func (definitionParser) Trigger() []byte             { return []byte("[") }
func (definitionParser) CanInterruptParagraph() bool { return true }

func (p definitionParser) Open(parent ast.Node, reader gmtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	if line, _ := reader.PeekLine(); !definitionLine.Match(line) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// A definitionTransformer takes the link definitions from the start of a paragraph.
type definitionTransformer struct{}

func (definitionTransformer) Transform(paragraph *ast.Paragraph, reader gmtext.Reader, pc parser.Context) {
	parent, lines := paragraph.Parent(), paragraph.Lines()
	mayDefine := func(line gmtext.Segment) bool {
		return bytes.HasPrefix(bytes.TrimLeft(reader.Source()[line.Start:line.Stop], htmlSpace+"\v"), []byte("["))
	}
	for lines.Len() > 0 && mayDefine(lines.At(0)) {
		// The part ends before a definition if it can, so that none is cut in two.
		n := min(lines.Len(), definitionLines)
		for n < min(lines.Len(), 2*definitionLines) && !mayDefine(lines.At(n)) {
			n++
		}
		part := ast.NewParagraph()
		part.SetBlankPreviousLines(paragraph.HasBlankPreviousLines())
		part.Lines().AppendAll(lines.Sliced(0, n))
		parent.InsertBefore(parent, paragraph, part)
		parser.LinkReferenceParagraphTransformer.Transform(part, reader, pc)
		parent.RemoveChild(parent, part)

		left := part.Lines().Sliced(0, part.Lines().Len())
		lines.SetSliced(n-len(left), lines.Len())
		copy(lines.Sliced(0, len(left)), left)
		if len(left) > 0 {
			return
		}
	}
	if lines.Len() == 0 {
		parent.RemoveChild(parent, paragraph)
	}
}
