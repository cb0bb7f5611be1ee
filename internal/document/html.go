package document

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/tarry/tarry/internal/text"
)

// HTML is a web page or a fragment of one.
var HTML = register(formatSpec{
	name:        "html",
	extensions:  []string{".html", ".htm", ".xhtml"},
	read:        readHTML,
	prepareFile: declareUTF8,
})

var (
	htmlSpecial = regexp.MustCompile(entity + `;?|[ \t]*[\r\n]\s*|` + wideSpace)
	htmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

func escapeHTML(_, prose, _ string) string { return htmlEscaper.Replace(prose) }

func readHTML(b *builder) error {
	b.escape = escapeHTML
	return (&htmlReader{b: b}).read(span(0, len(b.doc.source)))
}

// An htmlReader follows HTML's tokens. A parsed tree would have lost their exact text and
// their positions, so it keeps its own stack of the open elements.
type htmlReader struct {
	b      *builder
	open   []element
	lastID int
	// closed names the element that has just ended, if only spaces and signs have followed.
	closed string
}

type element struct {
	name        string
	id          int
	code        bool // It is, or is inside, something other than prose.
	noTranslate bool // translate="no" applies to it.
}

func (h *htmlReader) top() (e element) {
	if len(h.open) > 0 {
		e = h.open[len(h.open)-1]
	}
	return e
}

// skipping reports whether text at this point stays as it is.
func (h *htmlReader) skipping() bool { return h.top().code || h.top().noTranslate }

func (h *htmlReader) nextID() int {
	h.lastID++
	return h.lastID
}

func (h *htmlReader) read(s text.Span) error {
	source := h.b.doc.source
	z := html.NewTokenizer(strings.NewReader(s.Of(source)))
	for token := span(s.Start, s.Start); ; {
		kind := z.Next()
		token = span(token.End, token.End+len(z.Raw()))
		switch kind {
		case html.ErrorToken: // The source has ended, perhaps in the middle of a tag.
			if token.Start < s.End {
				h.b.flush()
			}
			return nil
		case html.TextToken:
			h.text(token)
		case html.StartTagToken, html.SelfClosingTagToken:
			t := z.Token()
			if kind == html.SelfClosingTagToken || t.Data == "noscript" {
				z.NextIsNotRawText()
			}
			h.start(token, t)
			if len(h.open) > maxDepth {
				return tooDeep(source, token.Start)
			}
		case html.EndTagToken:
			h.end(token, z.Token().Data)
		default:
			if n := phpOrCDATALength(source[token.Start:s.End]); n > 0 {
				token.End = token.Start + n
				z = html.NewTokenizer(strings.NewReader(source[token.End:s.End]))
			}
			h.add(token, decorationTag, h.skipping())
		}
	}
}

// phpOrCDATALength returns the length of the PHP or CDATA that s starts with, or 0. To HTML these
// are comments that end at the first >.
func phpOrCDATALength(s string) int {
	for _, ends := range [][2]string{{"<?php", "?>"}, {"<?=", "?>"}, {"<![CDATA[", "]]>"}} {
		if strings.HasPrefix(s, ends[0]) {
			_, rest, _ := strings.Cut(s, ends[1])
			return len(s) - len(rest)
		}
	}
	return 0
}

func (h *htmlReader) add(token text.Span, tag string, skipped bool) {
	if skipped {
		tag = wordTag
	}
	h.b.add(token, tag)
}

func (h *htmlReader) text(token text.Span) {
	if strings.Trim(token.Of(h.b.doc.source), " \t\r\n|·•/") != "" {
		h.closed = ""
	}
	if h.skipping() {
		h.b.add(token, wordTag)
	} else {
		h.b.prose(token, htmlSpecial)
	}
}

func (h *htmlReader) start(token text.Span, t html.Token) {
	h.endImplied(t.Data)
	e := element{name: t.Data, id: h.nextID()}
	e.code = h.top().code || isCode(t.Data)
	e.noTranslate = hasNoTranslate(t.Attr, h.top().noTranslate)
	empty := t.Type == html.SelfClosingTagToken || isVoid(t.Data)
	skipped := h.skipping() || e.code || e.noTranslate

	// Adjacent links, or adjacent custom elements, are a menu, so each item is a block.
	if h.closed == t.Data && (t.Data == "a" || t.DataAtom == 0) && !h.skipping() {
		h.b.flush()
	}
	switch {
	case isBlock(t.Data):
		h.b.flush()
	case t.Data == "br" && !skipped:
		h.b.addBreak(token, hardBreak)
	case empty:
		h.add(token, decorationTag, skipped)
	default:
		h.add(token, openTag(e.id), skipped)
	}
	h.closed = ""
	if !empty {
		h.open = append(h.open, e)
	}
}

func (h *htmlReader) end(token text.Span, name string) {
	skipped, tag := h.skipping(), decorationTag
	if i := h.innermost(func(e element) bool { return e.name == name }); i >= 0 {
		tag = closeTag(h.open[i].id)
		h.open = h.open[:i]
	}
	h.closed = name
	if isBlock(name) {
		h.b.flush()
	} else {
		h.add(token, tag, skipped)
	}
}

func (h *htmlReader) innermost(match func(element) bool) int {
	for i, e := range slices.Backward(h.open) {
		if match(e) {
			return i
		}
	}
	return -1
}

// endImplied closes the elements whose end tags may be left out before this start tag.
func (h *htmlReader) endImplied(name string) {
	endInnermost := func(names, scope []string) {
		i := h.innermost(func(e element) bool { return slices.Contains(names, e.name) || slices.Contains(scope, e.name) })
		if i >= 0 && slices.Contains(names, h.open[i].name) {
			h.open = h.open[:i]
		}
	}
	if isBlock(name) {
		endInnermost([]string{"p"}, []string{"table", "button", "select", "template", "svg"})
	}
	if names, scope := impliedEnds(name); names != nil {
		endInnermost(names, scope)
	}
}

func hasNoTranslate(attributes []html.Attribute, inherited bool) bool {
	for _, a := range attributes {
		switch {
		case a.Key == "translate":
			return strings.EqualFold(a.Val, "no")
		case a.Key == "class" && slices.Contains(strings.Fields(a.Val), "notranslate"):
			return true
		}
	}
	return inherited
}
