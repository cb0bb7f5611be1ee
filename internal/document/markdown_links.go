package document

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"

	"github.com/tarry/tarry/internal/text"
)

// link adds a link's text between two tags.
func (m *markdownReader) link(n *ast.Link, depth int) error {
	if isOwnLabel(n.Reference) {
		m.add(span(m.find("["), m.ends[n]), wordTag)
		return nil
	}
	id, start := m.html.nextID(), m.find("[")
	m.add(span(start, start+1), openTag(id))
	err := m.children(n, depth, m.inline)
	end := span(m.find("]"), m.ends[n])
	m.add(end, closeTag(id))
	m.linkTitle(end)
	return err
}

// isOwnLabel reports whether a link's text also names its target, and so must not change.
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

// crossReference matches the end of [text][package.Name] or [text][], whose target mkdocstrings supplies.
var crossReference = regexp.MustCompile(`^\]\[(?:[A-Za-z_][\w.-]{0,255})?\](?:[^\[(]|$)`)

// A crossReferenceContext says that every label is defined.
type crossReferenceContext struct{ parser.Context }

func (crossReferenceContext) Reference(label string) (parser.Reference, bool) {
	return parser.NewReference([]byte(label), nil, nil), true
}

var kindAttributeList = ast.NewNodeKind("AttributeList")

// An attributeList, such as { .button }, applies to the link, image or other markup that it touches.
type attributeList struct{ ast.BaseInline }

func (*attributeList) Kind() ast.NodeKind { return kindAttributeList }
func (*attributeList) Dump([]byte, int)   {}

var attributeListAhead = regexp.MustCompile(`^\{:? *(?:[#.]|[\w-]+=)[^{}\r\n]*\}`)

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
