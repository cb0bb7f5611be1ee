package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/language"

	"github.com/tarry/tarry/internal/lang"
)

// A pageMarker finds the changes that make a page say its new language, direction and encoding.
type pageMarker struct {
	source string
	from   string // the language that the page was in, if it is known
	target string // as a page spells it; empty if it is not known
	dir    string // the target's

	edits            []edit
	isXML            bool
	hasRoot          bool
	declaresEncoding bool
	doctypeEnd       int
	metaAt           int // where a meta element can be added, or -1 in a fragment of a page
}

// markPage corrects the marks of a file that is to be saved as UTF-8.
func markPage(b *builder) { findPageMarks(b.doc.source, b.options).apply(b) }

func findPageMarks(source string, options Options) *pageMarker {
	p := &pageMarker{source: source, from: options.Source, metaAt: -1}
	if target, err := lang.Parse(options.Target); err == nil {
		p.target, p.dir = target.String(), direction(target)
	}
	for t := range htmlTokens(p.source, span(0, len(p.source))) {
		switch t.kind {
		case commentToken:
			p.declaration(t)
		case startTagToken:
			p.startTag(t)
		}
	}
	if !p.hasRoot && p.doctypeEnd > 0 && p.target != "" {
		p.insert(p.doctypeEnd, "<html"+p.newAttributes(true, true)+">")
	}
	return p
}

// apply makes the edits, and declares the encoding. A page in ASCII needs no declaration until its words change.
func (p *pageMarker) apply(b *builder) {
	declaration := edit{Span: span(p.metaAt, p.metaAt)}
	if strings.ContainsFunc(p.source, func(r rune) bool { return r > unicode.MaxASCII }) {
		declaration.text = p.meta()
	}
	if !p.declaresEncoding && p.metaAt >= 0 {
		p.edits = append(p.edits, declaration)
	}
	slices.SortStableFunc(p.edits, func(a, b edit) int { return a.Start - b.Start })
	written := b.rewrite(p.edits)
	if i := slices.Index(p.edits, declaration); i >= 0 && declaration.text == "" {
		b.insert(insertion{at: written[i].Start, text: p.meta(), watched: span(0, len(b.doc.source))})
	}
}

func (p *pageMarker) insert(at int, s string) { p.edits = append(p.edits, edit{span(at, at), s}) }

func (p *pageMarker) meta() string {
	if p.isXML {
		return `<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>`
	}
	return `<meta charset="utf-8">`
}

// declaration reads a doctype or an XML declaration, and ignores a comment.
func (p *pageMarker) declaration(t htmlToken) {
	switch written := t.Of(p.source); {
	case strings.HasPrefix(written, "<?xml "):
		p.isXML, p.declaresEncoding = true, true // XML is UTF-8 unless it says otherwise.
		p.correctEncoding(t)
	case startsTag(written, "<!", "doctype") && p.metaAt < 0:
		p.doctypeEnd, p.metaAt = t.End, t.End
	}
}

func (p *pageMarker) startTag(t htmlToken) {
	switch t.name {
	case "html":
		if !p.hasRoot {
			p.root(t)
			return
		}
	case "head":
		p.metaAt = t.End
	case "title", "body":
		if p.metaAt < 0 && (t.name == "body" || strings.TrimRight(p.source[:t.Start], htmlSpace) == "") { // SVG has titles too.
			p.metaAt = t.Start
		}
	case "meta":
		_, hasCharset := findAttribute(p.source, t, "charset")
		if hasCharset || attributeIs(p.source, t, "http-equiv", "content-type") {
			p.correctEncoding(t)
		}
	}
	if p.target != "" && !hasNoTranslate(p.source, t, false) {
		p.element(t)
	}
}

var encodingName = regexp.MustCompile(`(?i)(?:charset|encoding)\s*=\s*["']?([\w.:-]*)`)

func (p *pageMarker) correctEncoding(t htmlToken) {
	m := encodingName.FindStringSubmatchIndex(t.Of(p.source))
	if m == nil {
		return
	}
	p.declaresEncoding = true
	if name := span(t.Start+m[2], t.Start+m[3]); name.Start < name.End && !strings.EqualFold(name.Of(p.source), "utf-8") {
		p.edits = append(p.edits, edit{name, "utf-8"})
	}
}

// root gives the html element the target's language and direction.
func (p *pageMarker) root(t htmlToken) {
	p.hasRoot, p.metaAt = true, t.End
	_, hasNamespace := findAttribute(p.source, t, "xmlns")
	p.isXML = p.isXML || hasNamespace
	if p.target == "" || hasNoTranslate(p.source, t, false) {
		return
	}
	hasLang, hasDir := false, false
	for a := range attributesOf(p.source, t) {
		switch {
		case a.is("lang", "xml:lang"):
			p.from, hasLang = cmp.Or(a.value.Of(p.source), p.from), true
			p.set(a, p.target)
		case a.is("dir"):
			hasDir = true
			p.setDirection(a)
		}
	}
	if added := p.newAttributes(!hasLang, !hasDir); added != "" {
		p.insert(t.Start+len("<html"), added)
	}
}

// element corrects an element that repeats the page's language or direction. One that is marked as another language keeps its marks.
func (p *pageMarker) element(t htmlToken) {
	followsPage := t.name == "body"
	for a := range attributesOf(p.source, t) {
		if a.is("lang", "xml:lang") && (t.name == "body" || isSameLanguage(a.value.Of(p.source), p.from)) {
			followsPage = true
			p.set(a, p.target)
		}
	}
	if dir, ok := findAttribute(p.source, t, "dir"); ok && followsPage {
		p.setDirection(dir)
	}
}

func (p *pageMarker) newAttributes(withLang, withDir bool) (s string) {
	if withLang {
		s = ` lang="` + p.target + `"`
	}
	if withLang && p.isXML {
		s += ` xml:lang="` + p.target + `"`
	}
	if withDir && p.dir == "rtl" {
		s += ` dir="rtl"`
	}
	return s
}

func (p *pageMarker) setDirection(a attribute) {
	if !strings.EqualFold(a.value.Of(p.source), "auto") {
		p.set(a, p.dir)
	}
}

// set replaces an attribute's value, unless a template fills it in.
func (p *pageMarker) set(a attribute, value string) {
	if old := a.value.Of(p.source); a.hasValue && old != value && !strings.ContainsAny(old, "{<$@") {
		p.edits = append(p.edits, edit{a.value, value})
	}
}

func isSameLanguage(a, b string) bool {
	first, err := lang.Parse(a)
	if err != nil {
		return false
	}
	second, err := lang.Parse(b)
	return err == nil && first.Broad() == second.Broad()
}

// direction returns the value of dir for a language.
func direction(tag lang.Tag) string {
	switch script, _ := language.Make(tag.String()).Script(); script.String() {
	case "Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa", "Yezi":
		return "rtl"
	}
	return "ltr"
}
