package document

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/tarry/tarry/internal/text"
)

// link adds a link's text between two tags.
func (m *markdownReader) link(n *ast.Link, depth int) error {
	id, start := m.html.nextID(), m.find("[")
	whole := span(start, max(start, m.ends[n]))
	written := whole.Of(m.b.doc.source)
	// If only the label after a space is defined, the text is free to change.
	needsLabel := isOwnLabel(n.Reference) && (len(n.Destination) > 0 || !strings.Contains(written, "] ["))
	if needsLabel && (len(n.Destination) == 0 || !isPlainLabel(written)) {
		m.add(whole, wordTag)
		return nil
	}
	m.add(span(start, start+1), openTag(id))
	err := m.children(n, depth, m.inline)
	end := span(m.find("]"), m.ends[n])
	m.add(end, closeTag(id))
	m.linkTitle(end)
	if needsLabel && !m.verbatim && !m.html.skipping() {
		m.keepLabel(n.Reference, end)
	}
	return err
}

// isPlainLabel reports whether a link that is its own label has words, and no markup, which MkDocs would not find in a label.
func isPlainLabel(link string) bool {
	return strings.ContainsFunc(link, unicode.IsLetter) && !strings.ContainsAny(link, "<{`*_~\\|$") && !strings.Contains(link, "] [")
}

// keepLabel makes [text] or [text][] into [translation][text]. end is the link from its first ] on.
func (m *markdownReader) keepLabel(r *ast.ReferenceLink, end text.Span) {
	in := insertion{at: end.End - 1, text: strings.Join(strings.Fields(string(r.Value)), " "), watched: span(m.start, end.Start)}
	if r.Type == ast.ReferenceLinkShortcut {
		in.text = "][" + in.text
	}
	m.b.insert(in)
	m.b.doc.heapBytes += len(in.text)
}

// isOwnLabel reports whether a link's text also names its target.
func isOwnLabel(r *ast.ReferenceLink) bool { return r != nil && r.Type != ast.ReferenceLinkFull }

// plainAlt matches the start of an image whose description is one line with no markup.
var plainAlt = regexp.MustCompile("^!\\[([^\\[\\]<`*\r\n]+)\\]")

// image adds an image as one tag, and its description as inner sentences.
func (m *markdownReader) image(n *ast.Image) {
	s := span(m.find("!"), m.ends[n])
	m.add(s, decorationTag)
	if s.Start >= s.End || isOwnLabel(n.Reference) {
		return
	}
	if alt := plainAlt.FindStringSubmatchIndex(s.Of(m.b.doc.source)); alt != nil && m.b.doc.source[s.Start+alt[3]-1] != '\\' {
		m.innerProse(span(s.Start+alt[2], s.Start+alt[3]), escapeMarkdown)
	}
	m.linkTitle(s)
}

// quotedTitle matches a title at the end of a link's target.
var quotedTitle = regexp.MustCompile(`\]\([^\s"]+[ \t]+"([^"\\\]\r\n]+)"[ \t]*\)$`)

// linkTitle adds the title of the link or image that ends with s, as inner sentences.
func (m *markdownReader) linkTitle(s text.Span) {
	if s.Start >= s.End || !strings.HasSuffix(s.Of(m.b.doc.source), ")") {
		return
	}
	if title := quotedTitle.FindStringSubmatchIndex(s.Of(m.b.doc.source)); title != nil {
		m.innerProse(span(s.Start+title[2], s.Start+title[3]), func(previous, prose, next string) string {
			return strings.ReplaceAll(escapeMarkdown(previous, prose, next), `"`, "&quot;")
		})
	}
}

func (m *markdownReader) innerProse(s text.Span, escape escaper) {
	if m.verbatim || m.html.skipping() || s.End > m.end {
		return
	}
	m.b.inner(func(inner *builder) {
		inner.escape, inner.unescape = escape, unescapeMarkdown
		inner.prose(s, markdownSpecial)
	})
}

// labelAhead matches the end of [text][label], [text][] or, as MkDocs allows, [text] [label].
var labelAhead = regexp.MustCompile(`^\](?:\[(?:[A-Za-z_][\w.-]{0,255})?\]|( \[([^\[\]\r\n]{1,255})\]))(?:[^\[(]|$)`)

// A linkParser is goldmark's, and also finds two kinds of link that only MkDocs has: one whose
// label mkdocstrings resolves, and one with a space before its label.
type linkParser struct{ parser.InlineParser }

func (p linkParser) Parse(parent ast.Node, block gmtext.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	m := labelAhead.FindSubmatch(line)
	if m == nil {
		return p.InlineParser.Parse(parent, block, pc)
	}
	spaced, label := m[1], m[2]
	if _, isDefined := pc.Reference(util.ToLinkReference(label)); spaced != nil && !isDefined {
		return p.InlineParser.Parse(parent, block, pc)
	}
	link := p.InlineParser.Parse(parent, block, anyLabelContext{pc})
	if link != nil {
		block.Advance(len(spaced))
	}
	return link
}

func (p linkParser) CloseBlock(parent ast.Node, block gmtext.Reader, pc parser.Context) {
	p.InlineParser.(parser.CloseBlocker).CloseBlock(parent, block, pc)
}

// An anyLabelContext gives a label that is not defined an empty target.
type anyLabelContext struct{ parser.Context }

func (c anyLabelContext) Reference(label string) (parser.Reference, bool) {
	if r, ok := c.Context.Reference(label); ok {
		return r, true
	}
	return parser.NewReference([]byte(label), nil, nil), true
}

var kindAttributeList = ast.NewNodeKind("AttributeList")

// An attributeList, such as { .button }, applies to the link, image or other markup that it touches.
type attributeList struct{ ast.BaseInline }

func (*attributeList) Kind() ast.NodeKind { return kindAttributeList }
func (*attributeList) Dump([]byte, int)   {}

const attributeListPattern = `\{:? *(?:[#.]|data-|[\w-]+=)[^{}\r\n]*\}`

var attributeListAhead = regexp.MustCompile(`^` + attributeListPattern)

// An attributeListParser parses an attributeList after a link, an image or code.
type attributeListParser struct{}

func (attributeListParser) Trigger() []byte { return []byte("{") }

func (attributeListParser) Parse(parent ast.Node, block gmtext.Reader, _ parser.Context) ast.Node {
	switch parent.LastChild().(type) {
	case *ast.Link, *ast.Image, *ast.CodeSpan:
		line, _ := block.PeekLine()
		if list := attributeListAhead.Find(line); list != nil {
			block.Advance(len(list))
			return &attributeList{}
		}
	}
	return nil
}
