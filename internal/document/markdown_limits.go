package document

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"

	"github.com/tarry/tarry/internal/text"
)

// maxDelimiters bounds the characters that may open inline markup in one paragraph or cell. On
// some patterns of them, the parser's time is quadratic.
const maxDelimiters = 4096

// A delimiterLimit counts those characters as the parser reaches them, so that code does not count.
type delimiterLimit struct {
	source string
	err    error

	block  ast.Node
	latest int // the position last counted, since several parsers may be asked about one
	count  int
}

// allows reports whether an inline parser may look at the reader's next character.
func (l *delimiterLimit) allows(block ast.Node, reader gmtext.Reader) bool {
	if block != l.block {
		l.block, l.latest, l.count = block, -1, 0
	}
	if _, at := reader.Position(); at.Start != l.latest && reader.Peek() != '!' && reader.Peek() != ']' {
		l.latest = at.Start
		l.count++
		l.check(l.count, at.Start)
	}
	return l.err == nil
}

// Transform counts link definitions, which the inline parsers never see.
func (l *delimiterLimit) Transform(paragraph *ast.Paragraph, _ gmtext.Reader, _ parser.Context) {
	definitions := 0
	for _, line := range paragraph.Lines().Sliced(0, paragraph.Lines().Len()) {
		if strings.HasPrefix(strings.TrimLeft(l.source[line.Start:line.Stop], " \t"), "[") {
			definitions++
			l.check(definitions, line.Start)
		}
	}
	if l.err != nil {
		paragraph.Parent().RemoveChild(paragraph.Parent(), paragraph)
	}
}

func (l *delimiterLimit) check(count, position int) {
	if count > maxDelimiters && l.err == nil {
		l.err = fmt.Errorf("line %d: %w: one paragraph has more than %d of the signs [ < * _ ~ `",
			lineAt(l.source, position), ErrTooComplex, maxDelimiters)
	}
}

var containers = regexp.MustCompile(`^(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t]|\[\^[^\]]+\]:))*`)

// checkContainers refuses quotes and lists that nest too deep, before the parser is slow on them.
func checkContainers(source string) error {
	for s := range text.Lines(source) {
		prefix := containers.FindString(source[s.Start:min(s.End, s.Start+16*maxDepth)])
		if len(strings.Fields(strings.ReplaceAll(prefix, ">", "> "))) > maxDepth {
			return tooDeep(source, s.Start)
		}
	}
	return nil
}
