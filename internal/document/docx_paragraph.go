package document

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

// An inline is a piece of a paragraph: some text, a container such as a link, or XML that is kept whole.
type inline struct {
	tag, key string // as the extract has them; empty for text
	text     string
	format   runFormat // of text, or of the text that is in a container with no tags of its own

	xml, endXML string    // all that is kept, or a container's start and end
	children    []*inline // of a container
	needsRun    bool      // The XML goes in a run, which has the format.

	field       string // begin, separate or end, for a part of a field that is not joined to the others
	instruction string // some of a field's code
}

// rangeKey is the key of every start and end of a range.
const rangeKey = "range"

// hasFormat reports whether it is text whose format can be seen.
func (in *inline) hasFormat() bool { return in.tag == "" && in.text != " " }

// A runFormat is the properties of a run.
type runFormat struct {
	xml     string // the rPr element, or nothing
	key     string // It is the same for formats that look the same.
	visible int    // how many bytes of xml change the look
}

// A paragraphReader passes each paragraph's line to translate, and writes the paragraph anew if another comes back.
type paragraphReader struct {
	source    string
	translate func(line string) string

	out     xmlOutput // for the current paragraph
	changes int       // how many paragraphs have been written anew
}

// eachParagraph calls translate for the paragraphs of a part, in the order in which they end. It calls
// replace for each outermost one that has changed. room is how much XML it may write.
func eachParagraph(part string, room int, translate func(line string) string, replace func(old text.Span, paragraph string)) error {
	r := &paragraphReader{source: part, translate: translate, out: xmlOutput{room: &room}}
	for p, err := range xmlTrees(part, isParagraph) {
		if err != nil {
			return err
		}
		before := r.changes
		paragraph := r.paragraph(p)
		if room < 0 {
			return fmt.Errorf("line %d: %w: its runs would take more than %d times its size", lineAt(part, p.Start), ErrTooComplex, maxGrowth)
		}
		if r.changes > before {
			replace(p.Span, paragraph)
		}
	}
	return nil
}

// paragraph returns the XML of a translated paragraph.
func (r *paragraphReader) paragraph(p *xmlNode) string {
	outer, changes := r.out, r.changes
	r.out.prefix = p.prefix(r.source)
	defer func() { r.out = outer }()

	whole := r.container(p, p, "pPr")
	extract := &extractWriter{byKey: make(map[string]*inline)}
	if !isKeptStyle(p.find("pPr", "pStyle")) {
		extract.write(whole.children, whole.format)
	}
	line := r.translate(extract.line.String())
	if line == extract.line.String() && r.changes == changes {
		return p.Of(r.source)
	}
	r.changes++
	if extract.line.Len() == 0 {
		return r.out.inlines([]*inline{whole})
	}
	return r.out.paragraph(whole, line, extract)
}

// isKeptStyle reports whether a style is one that Word, LibreOffice or Pandoc gives to code or to a bibliography.
func isKeptStyle(style *xmlNode) bool {
	return style != nil && slices.Contains([]string{
		"Bibliography", "Code", "CodeChar", "EndNoteBibliography", "HTMLCode", "HTMLKeyboard", "HTMLPreformatted",
		"MacroText", "PreformattedText", "SourceCode", "SourceText", "VerbatimChar",
	}, style.get("val"))
}

// container reads an element whose inlines are the children of body, after any properties.
func (r *paragraphReader) container(e, body *xmlNode, properties string) *inline {
	children, start := body.children, body.content.Start
	if len(children) > 0 && children[0].name() == properties {
		children, start = children[1:], children[0].End
	}
	var inlines []*inline
	for _, child := range children {
		inlines = r.appendElement(inlines, child)
	}
	startXML, endXML := r.source[e.Start:start], r.source[body.content.End:e.End]
	return newContainer(keyOf(startXML, endXML), startXML, joinFields(r.out, inlines), endXML)
}

// newContainer takes the plainest format in it for its own, so that tags mark the words that stand out.
// key stands for its start and end.
func newContainer(key, start string, children []*inline, end string) *inline {
	c := &inline{tag: groupTag, xml: start, children: children, endXML: end}
	for _, child := range children {
		if f := child.format; child.hasFormat() && (c.format.key == "" || f.visible < c.format.visible) {
			c.format = f
		}
	}
	if i := slices.IndexFunc(children, func(in *inline) bool { return in.tag == "" }); c.format.key == "" && i >= 0 {
		c.format = children[i].format
	}
	c.key = keyOf(key, c.format.key)
	return c
}

func (r *paragraphReader) appendElement(inlines []*inline, e *xmlNode) []*inline {
	if !isWord(e.element.Name) {
		return append(inlines, r.kept(objectTag, e)) // It is most likely a formula.
	}
	switch e.name() {
	case "r":
		return r.appendRun(inlines, e)
	case "proofErr": // The spelling checker makes these again.
		return inlines
	case "hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo":
		if len(e.children) > 0 {
			return append(inlines, r.container(e, e, e.name()+"Pr"))
		}
	case "fldSimple":
		if len(e.children) > 0 && hasProseResult(e.get("instr")) {
			return append(inlines, r.container(e, e, "fldData"))
		}
		return append(inlines, r.kept(objectTag, e))
	case "sdt":
		if body := e.child("sdtContent"); body != nil && len(body.children) > 0 && isFreeText(e.child("sdtPr")) {
			return append(inlines, r.container(e, body, ""))
		}
		return append(inlines, r.kept(objectTag, e))
	}
	mark := r.kept(markTag, e)
	if strings.HasSuffix(e.name(), "Start") || strings.HasSuffix(e.name(), "End") {
		mark.key = rangeKey
	}
	return append(inlines, mark)
}

// isFreeText reports whether a content control's text is typed, and not chosen or filled in by Word.
func isFreeText(properties *xmlNode) bool {
	return properties == nil || !slices.ContainsFunc(properties.children, func(e *xmlNode) bool {
		return slices.Contains([]string{"checkbox", "citation", "comboBox", "dataBinding", "date", "dropDownList"}, e.name())
	})
}

// kept returns an inline for an element that stays as it is, apart from the paragraphs in it.
func (r *paragraphReader) kept(tag string, e *xmlNode) *inline {
	w := &runWriter{xmlOutput: r.out}
	written := e.Start
	var visit func(*xmlNode)
	visit = func(e *xmlNode) {
		for _, child := range e.children {
			if isParagraph(child.element.Name) {
				w.write(r.source[written:child.Start], r.paragraph(child))
				written = child.End
			} else {
				visit(child)
			}
		}
	}
	visit(e)
	in := &inline{tag: tag, key: keyOf(e.Of(r.source)), xml: e.Of(r.source)}
	if written > e.Start {
		w.write(r.source[written:e.End])
		in.xml = w.xml.String()
	}
	return in
}

func (r *paragraphReader) appendRun(inlines []*inline, run *xmlNode) []*inline {
	properties := run.child("rPr")
	if isKeptStyle(run.find("rPr", "rStyle")) && run.child("fldChar") == nil {
		return append(inlines, r.kept(objectTag, run))
	}
	format := r.format(properties)
	for _, e := range run.children {
		switch name := e.name(); {
		case e == properties, name == "lastRenderedPageBreak", name == "softHyphen": // They do not suit other words.
		case name == "noBreakHyphen":
			inlines = appendText(inlines, "-", format)
		case name == "t" && !strings.Contains(e.content.Of(r.source), "<"):
			inlines = appendText(inlines, r.text(e), format)
		default:
			inlines = append(inlines, r.runContent(e, format))
		}
	}
	return inlines
}

func (r *paragraphReader) text(t *xmlNode) string {
	written := t.content.Of(r.source)
	if t.get("space") != "preserve" {
		written = strings.Trim(written, htmlSpace)
	}
	return html.UnescapeString(written)
}

// runContent reads something other than text in a run.
func (r *paragraphReader) runContent(e *xmlNode, format runFormat) *inline {
	in := r.kept(markTag, e)
	in.key, in.format, in.needsRun = keyOf(in.key, format.key), format, true
	switch e.name() {
	case "t", "sym", "object", "pgNum", "ruby":
		in.tag = objectTag
	case "tab", "ptab":
		in.tag = separatorTag
	case "br", "cr":
		in.tag = breakTag
		if kind := e.get("type"); kind == "page" || kind == "column" {
			in.tag = separatorTag
		}
	case "fldChar":
		in.tag, in.field = separatorTag, e.get("fldCharType")
	case "instrText":
		in.tag, in.instruction = separatorTag, e.content.Of(r.source)
	}
	return in
}

func (r *paragraphReader) format(properties *xmlNode) (f runFormat) {
	var visible []string
	if properties != nil {
		f.xml = properties.Of(r.source)
		for _, e := range properties.children {
			written := e.Of(r.source)
			onlyHints := e.name() == "rFonts" && strings.Count(written, "=") == 1 && e.get("hint") != ""
			if e.name() != "lang" && e.name() != "noProof" && !onlyHints {
				visible = append(visible, written)
				f.visible += len(written)
			}
		}
	}
	f.key = keyOf(append(visible, "format")...)
	return f
}

// appendText adds text. A bookmark in the middle of a word, such as Word leaves at the last edit, moves to its end.
func appendText(inlines []*inline, s string, format runFormat) []*inline {
	const mostMarks = 4
	end := len(inlines)
	for end > max(len(inlines)-mostMarks, 0) && inlines[end-1].key == rangeKey {
		end--
	}
	if end > 0 && end < len(inlines) {
		last, _ := utf8.DecodeLastRuneInString(inlines[end-1].text)
		rest := strings.TrimLeftFunc(s, unicode.IsLetter)
		if unicode.IsLetter(last) && !text.Spaceless(last) && rest != s {
			inlines = slices.Insert(inlines, end, &inline{text: strings.TrimSuffix(s, rest), format: format})
			s = rest
		}
	}
	if s == "" {
		return inlines
	}
	return append(inlines, &inline{text: s, format: format})
}
