package document

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/tarry/tarry/internal/text"
)

// This file parses the blocks that site generators add to Markdown. In each pattern, the first group that matches is a title.
var (
	// indentedHeader matches an admonition or a tab of MkDocs, whose body is indented.
	indentedHeader = regexp.MustCompile(`^(?:(?:!!!|\?\?\?\+?) ?(?:[\w-][\w -]*)?|===[+!]{0,2} +)(?:"(.*)")?\s*$`)
	// definitionMark starts a definition, below its term.
	definitionMark = regexp.MustCompile(`^:[ \t]+\S`)
	// fenceLine matches a line before or after an admonition's body: :::tip[Title], :::tip Title, /// tip | Title, or a bare fence.
	fenceLine = regexp.MustCompile(`^(?::{3,}(?: ?[\w-]+(?:\[(.*)\](?:\{.*\})?|[ \t]+([^{\s].*?))\s*$)?|/{3,}(?: +[\w-]+(?: *\| *(.+?))?)?\s*$)`)
	// docstringLine names what mkdocstrings or mkautodoc is to document. Its options are indented below it.
	docstringLine = regexp.MustCompile(`^::: +\S+\s*$`)
	// snippetLine includes a file. If it names none, the lines up to the next such line do.
	snippetLine = regexp.MustCompile(`^-+8<-+(?:\s|$)`)
	// interruptsParagraph matches the start of a block that may follow a paragraph with no blank line.
	interruptsParagraph = regexp.MustCompile("^(?:```|~~~|:::|>|(?:[-*+]|1[.)]|#{1,6})[ \t])")
)

const (
	// indentWidth is how much further a body is indented than its header.
	indentWidth = 4
	// maxIndentedBlocks is how deep indented blocks nest. What lies deeper is taken for code.
	maxIndentedBlocks = 8
)

// restOfLine returns the span of the line that the reader has not read, without the spaces at its start.
func restOfLine(reader gmtext.Reader) text.Span {
	_, line := reader.PeekLine()
	line = line.TrimLeftSpace(reader.Source())
	return span(line.Start, line.Stop)
}

// advanceTo moves the reader to a position of the source, over as many lines as that takes.
func advanceTo(reader gmtext.Reader, position int) {
	for line, s := reader.PeekLine(); line != nil && s.Start < position; line, s = reader.PeekLine() {
		if position <= s.Stop {
			reader.Advance(position - s.Start + s.Padding)
			return
		}
		reader.AdvanceLine()
	}
}

// titleOf returns a block with the title that the pattern finds in a line, and whether it matches. The block may be empty.
func titleOf(source string, line text.Span, pattern *regexp.Regexp) (ast.Node, bool) {
	m := pattern.FindStringSubmatchIndex(line.Of(source))
	if m == nil {
		return nil, false
	}
	title := ast.NewTextBlock()
	for i := 2; i < len(m); i += 2 {
		if m[i] < m[i+1] {
			title.Lines().Append(gmtext.NewSegment(line.Start+m[i], line.Start+m[i+1]))
			break
		}
	}
	return title, true
}

// A wholeBlockParser has the usual methods of a parser whose Open reads all of a block.
type wholeBlockParser struct{}

func (wholeBlockParser) Continue(ast.Node, gmtext.Reader, parser.Context) parser.State {
	return parser.Close
}
func (wholeBlockParser) Close(ast.Node, gmtext.Reader, parser.Context) {}
func (wholeBlockParser) CanInterruptParagraph() bool                   { return true }
func (wholeBlockParser) CanAcceptIndentedLine() bool                   { return true }

// A directiveParser parses the fences around admonitions, whose bodies are ordinary blocks, and passes over what includes other text.
type directiveParser struct {
	wholeBlockParser
	*dialect
}

func (directiveParser) Trigger() []byte             { return []byte(":/-") }
func (directiveParser) CanAcceptIndentedLine() bool { return false }

func (p directiveParser) Open(_ ast.Node, reader gmtext.Reader, _ parser.Context) (ast.Node, parser.State) {
	line := restOfLine(reader)
	title, isFence := titleOf(p.source, line, fenceLine)
	switch written := line.Of(p.source); {
	case docstringLine.MatchString(written) && !p.isMDX:
		advanceTo(reader, optionsEnd(p.source, line.Start))
	case isFence && written[0] == '/':
		advanceTo(reader, optionsEnd(p.source, line.Start))
		return title, parser.NoChildren
	case isFence:
		reader.AdvanceToEOL()
		return title, parser.NoChildren
	case snippetLine.MatchString(written):
		advanceTo(reader, snippetEnd(p.source, line.Start))
	default:
		return nil, parser.NoChildren
	}
	return ast.NewCodeBlock(), parser.NoChildren
}

// optionsEnd returns the end of the lines that follow the one at a position, up to a blank one, and are indented further.
func optionsEnd(source string, at int) int {
	column := at - strings.LastIndexAny(source[:at], "\r\n") - 1
	line := text.LineAt(source, at)
	for {
		next := text.NextLine(source, line)
		indent, _ := util.IndentWidth([]byte(next.Of(source)), 0)
		if indent <= column || isBlank(next.Of(source)) {
			return line.End
		}
		line = next
	}
}

// snippetEnd returns the end of the line at a position, or of the list of files that it starts.
func snippetEnd(source string, at int) int {
	line := text.LineAt(source, at)
	if strings.ContainsAny(line.Of(source), `"'[`) {
		return line.End
	}
	for next := line; next.End < len(source); {
		next = text.NextLine(source, next)
		if strings.Contains(next.Of(source), "-8<-") {
			return next.End
		}
	}
	return line.End
}

// An htmlBlockParser is goldmark's, except that it leaves out HTML that holds Markdown: all but
// comments in MDX, and in MkDocs what holdsMarkdown matches.
type htmlBlockParser struct {
	parser.BlockParser
	*dialect
}

// holdsMarkdown matches a tag with the attribute markdown, or a comment with a link or code after it.
var holdsMarkdown = regexp.MustCompile(`^(?:<[^<>]*\smarkdown(?:[\s>]|=["']?(?:1|span|block))|<!--.*-->[^<>]*[\[\x60][^<>]*$)`)

func (p htmlBlockParser) Open(parent ast.Node, reader gmtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	line := restOfLine(reader).Of(p.source)
	// Only a block carries translate="no" on to the paragraphs that follow.
	if p.isMDX && !strings.HasPrefix(line, "<!--") || holdsMarkdown.MatchString(line) && !strings.Contains(line, "translate") {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

func (p htmlBlockParser) Continue(node ast.Node, reader gmtext.Reader, pc parser.Context) parser.State {
	line, _ := reader.PeekLine()
	if node.(*ast.HTMLBlock).HTMLBlockType >= ast.HTMLBlockType6 && definitionLine.Match(line) { // See definitionParser.
		return parser.Close
	}
	return p.BlockParser.Continue(node, reader, pc)
}
