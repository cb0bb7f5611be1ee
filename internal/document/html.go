package document

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// HTML is a web page or a fragment of one.
var HTML = register(formatSpec{
	name:       "html",
	extensions: []string{".html", ".htm", ".xhtml"},
	read:       readHTML,
	estimate:   estimateHTML,
	charset:    htmlCharset,
})

var (
	htmlSpecial = regexp.MustCompile(entity + `;?|[ \t]*[\r\n]\s*|` + wideSpace)
	htmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

func escapeHTML(_, prose, _ string) string { return htmlEscaper.Replace(prose) }

func readHTML(b *builder) error {
	if b.options.File {
		markPage(b)
	}
	b.escape, b.unescape = escapeHTML, html.UnescapeString
	return (&htmlReader{b: b, escape: escapeHTML}).read(span(0, len(b.doc.source)))
}

// An htmlReader follows HTML's tokens. A parsed tree would have lost their exact text and
// their positions, so it keeps its own stack of the open elements.
type htmlReader struct {
	b      *builder
	escape escaper // for attributes, apart from their quotes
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
	for t := range htmlTokens(h.b.doc.source, s) {
		if err := h.token(t); err != nil {
			return err
		}
	}
	return nil
}

func (h *htmlReader) token(t htmlToken) error {
	switch t.kind {
	case textToken:
		h.text(t.Span)
	case startTagToken:
		h.start(t)
		if len(h.open) > maxDepth {
			return tooDeep(h.b.doc.source, t.Start)
		}
	case endTagToken:
		h.end(t.Span, t.name)
	case commentToken:
		h.add(t.Span, decorationTag, h.skipping())
	case unfinishedToken:
		h.b.flush()
	case expressionToken:
		h.add(t.Span, decorationTag, h.skipping() || !strings.HasPrefix(t.Of(h.b.doc.source), "{/*"))
	}
	return h.b.err
}

func (h *htmlReader) add(token text.Span, tag string, skipped bool) {
	if skipped {
		tag = wordTag
	}
	h.b.add(token, tag)
}

func (h *htmlReader) text(token text.Span) {
	if !mayDivideMenu(token.Of(h.b.doc.source)) {
		h.closed = ""
	}
	if h.skipping() {
		h.b.add(token, wordTag)
	} else {
		h.b.prose(token, htmlSpecial)
	}
}

func mayDivideMenu(s string) bool { return strings.TrimLeft(s, " \t\r\n|·•/") == "" }

func (h *htmlReader) start(t htmlToken) {
	h.endImplied(t.name)
	e := element{name: t.name, id: h.nextID()}
	e.code = h.top().code || isCode(t.name) || slices.Contains(h.b.options.Tags.Ignored, t.name) || isRomanNumeral(h.b.doc.source, t)
	e.noTranslate = hasNoTranslate(h.b.doc.source, t, h.top().noTranslate)
	if !h.top().code && !e.noTranslate {
		for a := range proseAttributes(h.b.doc.source, t) {
			h.b.readAttribute(a, h.escape)
		}
	}
	empty := t.selfClosing || isVoid(t.name)
	skipped := h.skipping() || e.code || e.noTranslate

	// Each item of a menu is a block.
	if h.closed == t.name && h.b.options.Tags.splits(t.name, mayBeMenuItem(t.name)) && !h.skipping() {
		h.b.flush()
	}
	switch {
	case h.b.options.Tags.splits(t.name, isBlock(t.name)):
		h.b.flush()
	case t.name == "br" && !skipped && slices.Contains(h.b.options.Tags.NonSplitting, t.name):
		h.b.add(t.Span, softBreak)
	case t.name == "br" && !skipped:
		h.b.addBreak(t.Span, hardBreak)
	case empty: // A component such as <Version /> may be a word.
		h.add(t.Span, decorationTag, skipped || isComponent(t.name))
	default:
		h.add(t.Span, openTag(e.id), skipped)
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
	if h.b.options.Tags.splits(name, isBlock(name)) {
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
