package document

import (
	"regexp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// parseMarkdown returns the tree of CommonMark with GitHub's extensions, and the position at
// which each link, image, code span and tag ends.
func parseMarkdown(source string) (root ast.Node, ends map[ast.Node]int, err error) {
	if err := checkContainers(source); err != nil {
		return nil, nil, err
	}
	ends = make(map[ast.Node]int)
	limit := &delimiterLimit{source: source}
	inline := append(parser.DefaultInlineParsers(),
		util.Prioritized(extension.NewTaskCheckBoxParser(), 0), util.Prioritized(extension.NewStrikethroughParser(), 500))
	for i, p := range inline {
		inline[i].Value = endRecorder{InlineParser: p.Value.(parser.InlineParser), ends: ends, limit: limit}
	}
	p := parser.NewParser(
		parser.WithBlockParsers(append(parser.DefaultBlockParsers(), util.Prioritized(extension.NewFootnoteBlockParser(), 999))...),
		parser.WithInlineParsers(inline...),
		parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(),
			util.Prioritized(limit, 0), util.Prioritized(extension.NewTableParagraphTransformer(), 200))...),
	)
	root = p.Parse(gmtext.NewReader(maskForParser(source)))
	return root, ends, limit.err
}

// An endRecorder records where the nodes of an inline parser end, since they know only their start.
type endRecorder struct {
	parser.InlineParser
	ends  map[ast.Node]int
	limit *delimiterLimit
}

func (e endRecorder) Parse(parent ast.Node, block gmtext.Reader, pc parser.Context) ast.Node {
	if !e.limit.allows(parent, block) {
		return nil
	}
	node := e.InlineParser.Parse(parent, block, pc)
	if node != nil {
		_, position := block.Position()
		e.ends[node] = position.Start
	}
	return node
}

func (e endRecorder) CloseBlock(parent ast.Node, block gmtext.Reader, pc parser.Context) {
	if closer, ok := e.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// preamble matches a byte-order mark, and front matter in YAML or TOML.
var preamble = regexp.MustCompile(`(?s)\A\x{FEFF}?(?:(?:---[ \t]*\r?\n(?:[^\r\n].*?\n)??(?:---|\.\.\.)|\+\+\+[ \t]*\r?\n(?:.*?\n)??\+\+\+)[ \t]*(?:\r?\n|\z))?`)

// Site generators remove highlighted code and expressions before they read the Markdown.
var (
	highlighted = regexp.MustCompile(`(?ms)^(?:\{%-? *highlight\b.*?\{%-? *endhighlight *-?%\}|\{\{< *highlight\b.*?\{\{< */highlight *>\}\})`)
	expression  = regexp.MustCompile("\\{\\{[^{}`\r\n]*\\}\\}")
)

// maskForParser hides what goldmark would misread, and leaves every byte at its position.
func maskForParser(source string) []byte {
	data := []byte(source)
	for i, c := range data {
		if c == '\r' && (i+1 == len(data) || data[i+1] != '\n') {
			data[i] = '\n'
		}
	}
	hide := func(start, end int, with byte) {
		for i := start; i < end; i++ {
			data[i] = with
		}
	}
	hide(0, len(preamble.Find(data)), '\n')
	for _, m := range highlighted.FindAllIndex(data, -1) {
		hide(m[0], m[1], '\n')
	}
	for _, m := range expression.FindAllIndex(data, -1) {
		hide(m[0]+len("{{"), m[1]-len("}}"), 'x')
	}
	return data
}
