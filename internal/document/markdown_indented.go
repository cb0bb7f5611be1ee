package document

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var kindIndentedBlock = ast.NewNodeKind("IndentedBlock")

// An indentedBlock holds blocks that are indented, and yet are not code: the body of an admonition, a
// tab or a definition, or anything in MDX. A title is its first child.
type indentedBlock struct {
	ast.BaseBlock
	indent int
}

func (*indentedBlock) Kind() ast.NodeKind { return kindIndentedBlock }
func (*indentedBlock) Dump([]byte, int)   {}

// An indentedParser parses an indentedBlock.
type indentedParser struct {
	wholeBlockParser
	*dialect
}

func (indentedParser) Trigger() []byte { return nil }

func (p indentedParser) Open(parent ast.Node, reader gmtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, indent := restOfLine(reader), pc.BlockIndent()
	written := line.Of(p.source)
	if indent < 0 || written == "" || indent < indentWidth && strings.IndexByte("!?=:", written[0]) < 0 || isNestedTooDeep(parent) {
		return nil, parser.NoChildren
	}
	switch {
	case indent >= indentWidth:
		inParagraph := ast.IsParagraph(pc.LastOpenedBlock().Node) && parent.HasChildren()
		if !p.isMDX || inParagraph && !interruptsParagraph.MatchString(written) {
			return nil, parser.NoChildren
		}
		skipIndent(reader, indent)
		return &indentedBlock{indent: indent}, parser.HasChildren
	case definitionMark.MatchString(written) && parent.HasChildren():
		advanceTo(reader, line.End-len(strings.TrimLeft(written[1:], " \t")))
		return &indentedBlock{indent: indent + indentWidth}, parser.HasChildren
	}
	title, ok := titleOf(p.source, line, indentedHeader)
	if !ok || strings.Trim(written, "!?=+"+htmlSpace) == "" {
		return nil, parser.NoChildren
	}
	block := &indentedBlock{indent: indent + indentWidth}
	block.AppendChild(block, title)
	reader.AdvanceToEOL()
	return block, parser.NoChildren
}

func (p indentedParser) Continue(node ast.Node, reader gmtext.Reader, pc parser.Context) parser.State {
	line, _ := reader.PeekLine()
	indent, _ := util.IndentWidth(line, reader.LineOffset())
	wanted := node.(*indentedBlock).indent
	open := pc.LastOpenedBlock().Node
	inCode := open.Kind() == ast.KindFencedCodeBlock && open.Parent() == node
	switch {
	case util.IsBlank(line):
	case indent >= wanted, p.isMDX && inCode: // In MDX, code may be indented less than its fence.
		skipIndent(reader, min(indent, wanted))
	default:
		return parser.Close
	}
	return parser.Continue | parser.HasChildren
}

func skipIndent(reader gmtext.Reader, columns int) {
	line, _ := reader.PeekLine()
	reader.AdvanceAndSetPadding(util.IndentPosition(line, reader.LineOffset(), columns))
}

func isNestedTooDeep(parent ast.Node) bool {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		if n.Kind() == kindIndentedBlock {
			depth++
		}
	}
	return depth >= maxIndentedBlocks
}
