package document

import (
	"cmp"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"

	"github.com/tarry/tarry/internal/text"
)

// Markdown is CommonMark with GitHub's extensions.
var Markdown = register(formatSpec{
	name:       "markdown",
	title:      "Markdown",
	extensions: []string{".md", ".markdown"},
	aliases:    []string{"mdown", "mkd"},
	priority:   1,
	read:       readMarkdown,
	estimate:   estimateMarkdown,
})

// formula matches \(x + y\), but not brackets that are merely escaped.
const formula = `\\\((?:[a-zA-Z]|(?:[^\\]|\\[^()])*[=^_+](?:[^\\]|\\[^()])*)\\\)`

// keys matches ++ctrl+c++, which MkDocs shows as keys.
const keys = `\+\+[\w-]+(?:\+[\w-]+)*\+\+`

var (
	markdownSpecial = regexp.MustCompile(entity + `;|` + formula + `|` + keys + `|\\[[:punct:]]|` + wideSpace)
	// directive matches the start of a line that site generators read: an admonition, an alert, a formula,
	// an abbreviation or a paragraph's attributes.
	directive = regexp.MustCompile(`^(?::::|!!!|\?\?\?|\[!\w+\]|\$\$|\[TOC\]|\[\[_TOC_\]\]|\*\[[^\[\]\r\n]+\]:|` + attributeListPattern + `[ \t]*(?:[\r\n]|$))`)
)

// A markdownReader walks each block's tree in the order of the source. What lies between two of its
// leaves is markup, which it finds from the cursor.
type markdownReader struct {
	b       *builder
	html    *htmlReader // for the HTML in the Markdown, whose elements may span blocks
	dialect *dialect
	anchors *anchorKeeper
	ends    map[ast.Node]int // see visitFunc

	cursor     int
	start, end int  // of the block's words; what follows them stays where it is
	hardBreak  bool // The cursor's line ends in a hard break.
	verbatim   bool // The cursor's line is a directive, or part of a formula.
	formulaEnd int  // the end of this block's latest formula between $$ and $$
}

func readMarkdown(b *builder) error { return readDialect(b, newDialect(b.doc.source, false)) }

func readDialect(b *builder, d *dialect) error {
	// Jekyll and MkDocs build a page whose front matter is not valid, and it may be a template, or two rules with prose between them.
	if err := readFrontMatter(b); err != nil && d.isStrict {
		return err
	}
	b.endsAtBlankLine = true // Only malformed HTML would go on past one.
	m := &markdownReader{
		b:       b,
		html:    &htmlReader{b: b},
		dialect: d,
		anchors: newAnchorKeeper(b),
	}
	return parseMarkdown(d, m.block)
}

func (m *markdownReader) children(n ast.Node, depth int, visit func(ast.Node, int) error) error {
	if depth > maxDepth {
		return tooDeep(m.b.doc.source, max(n.Pos(), 0))
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if err := visit(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// block reads a block's own text, and not that of the blocks inside it.
func (m *markdownReader) block(n ast.Node, depth int, ends map[ast.Node]int) (err error) {
	m.ends, m.end = ends, len(m.b.doc.source)
	m.html.escape = escapeEmbeddedHTML
	if n.Kind() == east.KindTableCell {
		m.html.escape = escapeHTMLInTable
	}
	switch n := n.(type) {
	case *ast.Paragraph, *ast.TextBlock, *east.TableCell:
		err = m.paragraph(n, depth)
	case *ast.Heading:
		err = m.heading(n, depth)
	case *jsxBlock:
		err = m.jsxBlock(n)
	case *ast.HTMLBlock:
		err = m.htmlBlock(n)
	}
	m.b.flush()
	return cmp.Or(err, m.b.err)
}

func (m *markdownReader) heading(n *ast.Heading, depth int) error {
	if n.Lines().Len() == 0 {
		return nil
	}
	words, hasID := headingWords(m.b.doc.source, n)
	if !hasID {
		m.anchors.keep(n, words, m.dialect.isMDX)
	}
	m.end = words.End
	return m.paragraph(n, depth)
}

func (m *markdownReader) paragraph(n ast.Node, depth int) error {
	if n.Lines().Len() == 0 {
		return nil
	}
	m.b.escape, m.b.unescape = escapeMarkdown, unescapeMarkdown
	m.start = n.Lines().At(0).Start
	switch {
	case m.dialect.isMDX:
		m.b.escape = escapeMDX
	case bareComparison.MatchString(m.b.doc.source[m.start:n.Lines().At(n.Lines().Len()-1).Stop]): // MDX forbids that, so this is CommonMark.
		m.b.escape = escapeCommonMark
	}
	m.cursor = m.start
	m.hardBreak = false
	m.formulaEnd = 0
	m.startLine()
	outer := len(m.html.open)
	err := m.children(n, depth, m.inline)
	m.html.open = m.html.open[:min(outer, len(m.html.open))]
	return err
}

func (m *markdownReader) htmlBlock(n *ast.HTMLBlock) error {
	m.b.escape, m.b.unescape = escapeEmbeddedHTML, html.UnescapeString
	s := span(n.Lines().At(0).Start, n.Lines().At(n.Lines().Len()-1).Stop)
	if n.HasClosure() {
		s.End = n.ClosureLine.Stop
	}
	if quoteMark.MatchString(s.Of(m.b.doc.source)) {
		return nil
	}
	return m.html.read(s)
}

// quoteMark matches what may be a block quote's mark inside some HTML, where it would end a tag.
var quoteMark = regexp.MustCompile(`[\r\n][ \t]*>[ \t]*[^\r\n]`)

func (m *markdownReader) inline(n ast.Node, depth int) error {
	source := m.b.doc.source
	switch n := n.(type) {
	case *ast.Text:
		start := max(n.Segment.Start, m.cursor) // The unused star of a closing ** has the position of the first.
		m.add(span(start, start+n.Segment.Stop-n.Segment.Start), "")
		m.hardBreak = n.HardLineBreak()
	case *ast.Emphasis:
		return m.delimited(n, depth, "*_", n.Level)
	case *east.Strikethrough:
		start := m.find("~")
		return m.delimited(n, depth, "~", min(len(source[start:])-len(strings.TrimLeft(source[start:], "~")), 2))
	case *ast.Link:
		return m.link(n, depth)
	case *ast.Image:
		m.image(n)
	case *attributeList:
		s := span(n.Pos(), m.ends[n])
		if s.End > m.end || !m.b.extend(s) {
			m.add(s, decorationTag)
		}
		m.cursor = s.End
	case *ast.RawHTML:
		s := span(m.find("<"), m.ends[n])
		if m.passTag(s, quoteMark.MatchString(s.Of(source))) {
			return m.html.read(s)
		}
	case *jsxInline:
		if m.passTag(n.token.Span, false) {
			return m.html.token(n.token)
		}
	case *east.TaskCheckBox:
		m.cursor = m.ends[n]
	default: // code, or an address in angle brackets
		m.add(span(m.find("`<"), m.ends[n]), wordTag)
	}
	return nil
}

// passTag moves the cursor past a tag, and reports whether the HTML reader is to read it. If not, it has been added as it is.
func (m *markdownReader) passTag(s text.Span, isOpaque bool) bool {
	m.moveTo(s.Start)
	if m.verbatim || isOpaque || s.End > m.end {
		m.add(s, decorationTag)
		return false
	}
	m.cursor = s.End
	return true
}

func (m *markdownReader) delimited(n ast.Node, depth int, delimiters string, width int) error {
	id, start := m.html.nextID(), m.find(delimiters)
	m.add(span(start, start+width), openTag(id))
	err := m.children(n, depth, m.inline)
	start = m.find(delimiters)
	m.add(span(start, start+width), closeTag(id))
	return err
}

// find returns the position of the next of the delimiters. Only a line break can come before it.
func (m *markdownReader) find(delimiters string) int {
	return m.cursor + max(strings.IndexAny(m.b.doc.source[m.cursor:], delimiters), 0)
}

// add gives the builder the span as the tag, or as prose if the tag is empty.
func (m *markdownReader) add(s text.Span, tag string) {
	m.moveTo(s.Start)
	s.End = min(max(s.End, s.Start), len(m.b.doc.source))
	m.cursor = s.End
	s.End = min(s.End, m.end)
	switch {
	case m.verbatim, s.Start >= s.End:
	case m.html.skipping():
		m.b.add(s, wordTag)
	case tag == "":
		m.html.closed = ""
		m.b.prose(s, markdownSpecial)
	default:
		m.b.add(s, tag)
	}
}

// moveTo moves the cursor over text that no node holds: the end of a line, and the start of the next.
func (m *markdownReader) moveTo(position int) {
	gap := span(m.cursor, position)
	written := gap.Of(m.b.doc.source)
	m.cursor = position
	if !strings.ContainsAny(written, "\r\n") {
		if !m.verbatim && gap.End <= m.end {
			m.b.literal(gap)
		}
		return
	}
	wasVerbatim := m.verbatim
	m.startLine()
	switch {
	case wasVerbatim || m.verbatim:
		m.b.flush()
	case m.html.skipping():
		m.b.add(gap, wordTag)
	case m.hardBreak:
		m.b.addBreak(gap, hardBreak)
	default:
		m.b.addBreak(gap, softBreak)
	}
	m.hardBreak = false
}

// startLine finds whether the line at the cursor stays as it is.
func (m *markdownReader) startLine() {
	source := m.b.doc.source
	if inside, ok := strings.CutPrefix(source[m.cursor:], "$$"); ok && m.cursor >= m.formulaEnd {
		_, rest, _ := strings.Cut(inside, "$$")
		m.formulaEnd = len(source) - len(rest)
	}
	m.verbatim = m.cursor < m.formulaEnd || directive.MatchString(source[m.cursor:])
}
