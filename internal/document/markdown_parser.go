package document

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// parseMarkdown returns the tree of CommonMark with GitHub's extensions, and the position at
// which each link, image, code span and tag ends.
func parseMarkdown(source string) (root ast.Node, ends map[ast.Node]int, err error) {
	if err := checkMarkdown(source); err != nil {
		return nil, nil, err
	}
	ends = make(map[ast.Node]int)
	inline := append(parser.DefaultInlineParsers(),
		util.Prioritized(extension.NewTaskCheckBoxParser(), 0), util.Prioritized(extension.NewStrikethroughParser(), 500))
	for i, p := range inline {
		inline[i].Value = endNoter{p.Value.(parser.InlineParser), ends}
	}
	p := parser.NewParser(
		parser.WithBlockParsers(append(parser.DefaultBlockParsers(), util.Prioritized(extension.NewFootnoteBlockParser(), 999))...),
		parser.WithInlineParsers(inline...),
		parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(), util.Prioritized(extension.NewTableParagraphTransformer(), 200))...),
	)
	return p.Parse(gmtext.NewReader(forParser(source))), ends, nil
}

// An endNoter notes where the nodes of an inline parser end, since they know only their start.
type endNoter struct {
	parser.InlineParser
	ends map[ast.Node]int
}

func (e endNoter) Parse(parent ast.Node, block gmtext.Reader, pc parser.Context) ast.Node {
	node := e.InlineParser.Parse(parent, block, pc)
	if node != nil {
		_, position := block.Position()
		e.ends[node] = position.Start
	}
	return node
}

func (e endNoter) CloseBlock(parent ast.Node, block gmtext.Reader, pc parser.Context) {
	if closer, ok := e.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// preamble is a byte-order mark, and front matter in YAML or TOML.
var preamble = regexp.MustCompile(`(?s)\A\x{FEFF}?(?:(?:---[ \t]*\r?\n(?:[^\r\n].*?\n)??(?:---|\.\.\.)|\+\+\+[ \t]*\r?\n(?:.*?\n)??\+\+\+)[ \t]*(?:\r?\n|\z))?`)

// forParser hides what goldmark would misread, and leaves every byte at its position.
func forParser(source string) []byte {
	data := []byte(source)
	for i, c := range data {
		if c == '\r' && (i+1 == len(data) || data[i+1] != '\n') {
			data[i] = '\n'
		}
	}
	for i := range len(preamble.Find(data)) {
		data[i] = '\n'
	}
	return data
}

// maxSigns bounds the characters that may open inline markup, between two blank lines or
// items. On some patterns of them, the parser's time is quadratic.
const maxSigns = 4096

var containers = regexp.MustCompile(`^(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t]|\[\^[^\]]+\]:))*`)

// checkMarkdown refuses what would take the parser too long.
func checkMarkdown(source string) error {
	signs := 0
	for s := range linesOf(source) {
		line := s.Of(source)
		prefix := containers.FindString(line[:min(len(line), 16*maxDepth)])
		if len(strings.Fields(strings.ReplaceAll(prefix, ">", "> "))) > maxDepth {
			return tooDeep(source, s.Start)
		}
		if strings.Trim(line, " \t>") == "" || strings.Trim(prefix, " \t>") != "" {
			signs = 0
		}
		for _, sign := range []string{"[", "<", "*", "_", "~", "`"} {
			signs += strings.Count(line, sign)
		}
		if signs > maxSigns {
			return fmt.Errorf("line %d: %w: one paragraph has more than %d of the signs [ < * _ ~ `", LineAt(source, s.Start), ErrTooComplex, maxSigns)
		}
	}
	return nil
}
