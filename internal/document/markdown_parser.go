package document

import (
	"bytes"
	"cmp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A visitFunc reads a block. ends has the position at which each of its links, images, code spans and tags ends.
type visitFunc func(block ast.Node, depth int, ends map[ast.Node]int) error

// parseMarkdown parses CommonMark with the extensions of GitHub and of site generators, and calls visit with each block, in
// order, until it fails.
func parseMarkdown(d *dialect, visit visitFunc) error {
	if err := checkNesting(d.source); err != nil {
		return err
	}
	v := &blockVisitor{source: d.source, visit: visit, limit: newInlineLimit(d.source)}
	inline := inlineParsers(d)
	for i, p := range inline {
		inline[i].Value = endRecorder{InlineParser: p.Value.(parser.InlineParser), v: v}
	}
	p := parser.NewParser(
		parser.WithBlockParsers(blockParsers(d)...),
		parser.WithInlineParsers(append(inline, util.Prioritized(v, 1000))...),
		parser.WithParagraphTransformers(util.Prioritized(definitionTransformer{}, 100), util.Prioritized(tableTransformer{}, 200)),
	)
	p.Parse(gmtext.NewReader(maskForParser(d.source)))
	return cmp.Or(d.err, v.err)
}

// inlineParsers returns goldmark's parsers and ours. A lower number is asked first.
func inlineParsers(d *dialect) []util.PrioritizedValue {
	return []util.PrioritizedValue{
		util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(linkParser{parser.NewLinkParser()}, 200),
		util.Prioritized(attributeListParser{}, 250),
		util.Prioritized(jsxInlineParser{d}, 260),
		util.Prioritized(parser.NewAutoLinkParser(), 300),
		util.Prioritized(parser.NewRawHTMLParser(), 400),
		util.Prioritized(parser.NewEmphasisParser(), 500),
		util.Prioritized(extension.NewStrikethroughParser(), 500),
	}
}

// blockParsers is like inlineParsers.
func blockParsers(d *dialect) []util.PrioritizedValue {
	parsers := parser.DefaultBlockParsers()
	for i, p := range parsers {
		if block := p.Value.(parser.BlockParser); bytes.Equal(block.Trigger(), []byte("<")) {
			parsers[i].Value = htmlBlockParser{block, d}
		}
	}
	return append(parsers,
		util.Prioritized(jsxBlockParser{dialect: d}, 10),
		util.Prioritized(statementParser{dialect: d}, 20),
		util.Prioritized(directiveParser{dialect: d}, 30),
		util.Prioritized(indentedParser{dialect: d}, 40),
		util.Prioritized(definitionParser{parser.NewParagraphParser()}, 50),
		util.Prioritized(extension.NewFootnoteBlockParser(), 999),
	)
}

// A blockVisitor visits each block as soon as its inline markup is parsed, and then drops it, since
// the whole tree would take tens of times the source's size. It is an inline parser that parses
// nothing, because goldmark tells only those when a block is done.
type blockVisitor struct {
	source string
	ends   map[ast.Node]int
	visit  visitFunc
	limit  inlineLimit
	err    error // Once it is set, no more markup is parsed.
}

func (*blockVisitor) Trigger() []byte { return nil }

func (*blockVisitor) Parse(ast.Node, gmtext.Reader, parser.Context) ast.Node { return nil }

// CloseBlock is called for each block that is not raw, after the blocks inside it.
func (v *blockVisitor) CloseBlock(block ast.Node, _ gmtext.Reader, _ parser.Context) {
	depth := v.dropBefore(block)
	if depth > maxDepth && v.err == nil {
		v.err = tooDeep(v.source, startOf(block))
	}
	if v.err == nil {
		v.err = v.visit(block, depth, v.ends)
	}
	v.ends = nil
	v.dropChildren(block, nil, depth+1)
}

// dropBefore drops all that comes before a block, and returns the block's depth.
func (v *blockVisitor) dropBefore(block ast.Node) int {
	parent := block.Parent()
	if parent == nil {
		return 0
	}
	depth := v.dropBefore(parent) + 1
	v.dropChildren(parent, block, depth)
	return depth
}

// dropChildren drops the children before end. It visits the raw blocks among them, which nothing has visited yet.
func (v *blockVisitor) dropChildren(parent, end ast.Node, depth int) {
	for child := parent.FirstChild(); child != end; child = parent.FirstChild() {
		if child.Type() == ast.TypeBlock && child.IsRaw() && v.err == nil {
			v.err = v.visit(child, depth, nil)
		}
		parent.RemoveChild(parent, child)
	}
}

func startOf(block ast.Node) int {
	if block.Lines().Len() > 0 {
		return block.Lines().At(0).Start
	}
	return max(block.Pos(), 0)
}

// An endRecorder records where the nodes of an inline parser end, since they know only their start.
// It also holds the parser to the limit.
type endRecorder struct {
	parser.InlineParser
	v *blockVisitor
}

func (e endRecorder) Parse(parent ast.Node, block gmtext.Reader, pc parser.Context) ast.Node {
	if e.v.err != nil {
		return nil
	}
	line, start := block.PeekLine()
	if line[0] != '{' {
		e.v.err = e.v.limit.count(parent, line, start.Start)
	}
	if e.v.err != nil {
		return nil
	}
	node := e.InlineParser.Parse(parent, labelReader{block}, pc)
	if line[0] == '{' && node != nil { // Most braces are prose, which costs nothing.
		e.v.err = e.v.limit.count(parent, line, start.Start)
	}
	_, end := block.Position()
	e.v.limit.countSearch(parent, line, span(start.Start, end.Start), node)
	if node == nil {
		return nil
	}
	if e.v.ends == nil {
		e.v.ends = make(map[ast.Node]int)
	}
	e.v.ends[node] = end.Start
	return node
}

func (e endRecorder) CloseBlock(parent ast.Node, block gmtext.Reader, pc parser.Context) {
	if closer, ok := e.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// A labelReader gives the link parser a label or a title without a copy. Goldmark's own reader
// searches the whole paragraph for each line of one.
type labelReader struct{ gmtext.Reader }

func (r labelReader) Value(s gmtext.Segment) []byte {
	const tooLongForALabel = 4 << 10 // CommonMark allows 999 characters.
	value := r.Source()[s.Start:s.Stop:s.Stop]
	if len(value) < tooLongForALabel && bytes.IndexByte(value[:max(len(value)-1, 0)], '\n') >= 0 {
		return r.Reader.Value(s) // It leaves out the marks of quotes.
	}
	return value
}
