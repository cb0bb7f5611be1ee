package document

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"

	"github.com/tarry/tarry/internal/text"
)

// MDX is Markdown with imports, exports, JSX and expressions.
var MDX = register(formatSpec{name: "mdx", extensions: []string{".mdx"}, read: readMDX, estimate: estimateMarkdown})

func readMDX(b *builder) error { return readDialect(b, newDialect(b.doc.source, true)) }

func quotesAround(n ast.Node) (quotes int) {
	for ; n != nil; n = n.Parent() {
		if n.Kind() == ast.KindBlockquote {
			quotes++
		}
	}
	return quotes
}

var kindJSXBlock, kindJSXInline = ast.NewNodeKind("JSXBlock"), ast.NewNodeKind("JSXInline")

// A jsxBlock is a line, or several, with only tags and expressions. What a component holds is in the blocks that follow.
type jsxBlock struct {
	ast.BaseBlock
	span   text.Span
	quotes int // see jsxScanner
}

func (*jsxBlock) Kind() ast.NodeKind { return kindJSXBlock }
func (*jsxBlock) Dump([]byte, int)   {}
func (*jsxBlock) IsRaw() bool        { return true }

// A jsxBlockParser parses a jsxBlock.
type jsxBlockParser struct {
	wholeBlockParser
	*dialect
}

func (jsxBlockParser) Trigger() []byte { return []byte("<{") }

func (p jsxBlockParser) Open(parent ast.Node, reader gmtext.Reader, _ parser.Context) (ast.Node, parser.State) {
	start := restOfLine(reader).Start
	if !p.mayBeJSX(start) {
		return nil, parser.NoChildren
	}
	s := &jsxScanner{source: p.source, at: start, quotes: quotesAround(parent)}
	defer p.scanned(s, start)
	for s.at < len(s.source) && s.source[s.at] != '\n' && s.source[s.at] != '\r' {
		t, ok := s.token()
		if !ok {
			if s.at == len(s.source) {
				p.unclosed(t.Start, "the tag or expression")
			}
			return nil, parser.NoChildren
		}
		p.isMDX = true
		s.skipBlanks()
	}
	advanceTo(reader, s.at)
	return &jsxBlock{span: span(start, s.at), quotes: s.quotes}, parser.NoChildren
}

// A statementParser passes over imports and exports.
type statementParser struct {
	wholeBlockParser
	*dialect
}

func (statementParser) Trigger() []byte             { return []byte("ie") }
func (statementParser) CanInterruptParagraph() bool { return false }

func (p statementParser) Open(parent ast.Node, reader gmtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	s := &jsxScanner{source: p.source, at: restOfLine(reader).Start}
	isStatement := p.isStrict && startsLikeStatement(s.rest()) || surelyStatement.MatchString(s.rest())
	if !isStatement || parent.Kind() != ast.KindDocument || pc.BlockIndent() > 0 || p.err != nil {
		return nil, parser.NoChildren
	}
	start := s.at
	defer p.scanned(s, start)
	if !s.statements() {
		p.unclosed(start, "the import or export")
		return nil, parser.NoChildren
	}
	p.isMDX = true
	advanceTo(reader, s.at)
	return ast.NewCodeBlock(), parser.NoChildren
}

func startsLikeStatement(s string) bool {
	return strings.HasPrefix(s, "import ") || strings.HasPrefix(s, "export ")
}

// A jsxInline is a tag or an expression in a paragraph.
type jsxInline struct {
	ast.BaseInline
	token htmlToken
}

func (*jsxInline) Kind() ast.NodeKind { return kindJSXInline }
func (*jsxInline) Dump([]byte, int)   {}

// A jsxInlineParser parses a jsxInline.
type jsxInlineParser struct{ *dialect }

func (jsxInlineParser) Trigger() []byte { return []byte("<{") }

func (p jsxInlineParser) Parse(parent ast.Node, block gmtext.Reader, _ parser.Context) ast.Node {
	_, position := block.Position()
	if !p.mayBeJSX(position.Start) {
		return nil
	}
	lines := parent.Lines()
	s := &jsxScanner{source: p.source[:lines.At(lines.Len()-1).Stop], at: position.Start, quotes: quotesAround(parent)}
	defer p.scanned(s, position.Start)
	t, ok := s.token()
	if !ok {
		return nil
	}
	advanceTo(block, t.End)
	return &jsxInline{token: t}
}

// jsxBlock follows the elements that a block opens and closes.
func (m *markdownReader) jsxBlock(n *jsxBlock) error {
	s := &jsxScanner{source: m.b.doc.source[:n.span.End], at: n.span.Start, quotes: n.quotes}
	for s.at < n.span.End {
		t, _ := s.token() // The parser has checked each.
		if err := m.html.token(t); err != nil {
			return err
		}
		s.skipBlanks()
	}
	return nil
}
