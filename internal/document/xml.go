package document

import (
	"encoding/xml"
	"html"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// XML is a document or a fragment in any vocabulary, whose text is all prose. It is not in the
// registry, since a file's extension does not say which of its elements hold prose.
const XML Format = "xml"

var xmlSpec = formatSpec{name: XML, read: readXML, estimate: estimateXML}

// TagRules name the elements of XML or HTML that are not read in the usual way.
type TagRules struct {
	// Ignored elements stay as they are, with all that is in them, and act as words.
	Ignored []string
	// Splitting elements end a sentence at both of their tags. NonSplitting ones do at neither.
	Splitting, NonSplitting []string
	// NoOutline keeps the other elements of XML from ending a sentence. Without it, each
	// does unless it is among text, as <b> is in "a <b>bold</b> word".
	NoOutline bool
}

// splits reports whether an element ends a sentence, given what it would do by default.
func (r *TagRules) splits(name string, byDefault bool) bool {
	return slices.Contains(r.Splitting, name) || byDefault && !slices.Contains(r.NonSplitting, name)
}

// An xmlOutline says what an element holds.
type xmlOutline struct {
	hasText    bool // Text that is not white space lies directly in it.
	hasContent bool
}

// outlineXML checks that a source is well-formed. It returns the outline of the source as a whole,
// and then those of its elements in the order in which they start.
func outlineXML(source string) ([]xmlOutline, error) {
	if err := checkAttributeCounts(source); err != nil {
		return nil, err
	}
	outlines, open := []xmlOutline{{}}, []int{0}
	for t, err := range xmlTokens(source, span(0, len(source))) {
		if err != nil {
			return nil, err
		}
		if _, isEnd := t.Token.(xml.EndElement); isEnd {
			open = open[:len(open)-1]
			continue
		}
		parent := &outlines[open[len(open)-1]]
		parent.hasContent = true
		switch token := t.Token.(type) {
		case xml.CharData:
			parent.hasText = parent.hasText || strings.Trim(string(token), htmlSpace+"\uFEFF") != ""
		case xml.StartElement:
			open = append(open, len(outlines))
			outlines = append(outlines, xmlOutline{})
		}
	}
	return outlines, nil
}

type xmlReader struct {
	b        *builder
	outlines []xmlOutline
	open     []xmlElement // The first stands for the source as a whole.
	lastID   int
}

type xmlElement struct {
	xmlOutline
	id        int // its index in the outlines
	start     int // in the source
	name      string
	isInline  bool
	isIgnored bool // It is, or is inside, an ignored element.
}

func readXML(b *builder) error {
	source := b.doc.source
	outlines, err := outlineXML(source)
	if err != nil {
		return err
	}
	b.escape, b.unescape = escapeXMLProse, html.UnescapeString
	x := &xmlReader{b: b, outlines: outlines, open: []xmlElement{{xmlOutline: outlines[0]}}}
	for t := range wellFormedTokens(source, span(0, len(source))) {
		switch t.Token.(type) {
		case xml.StartElement:
			x.start(t.Span)
		case xml.EndElement:
			x.end(t.Span)
		case xml.CharData:
			x.text(t.Span)
		default:
			if !x.top().isIgnored {
				b.add(t.Span, decorationTag)
			}
		}
	}
	return nil
}

func (x *xmlReader) top() xmlElement { return x.open[len(x.open)-1] }

func (x *xmlReader) start(tag text.Span) {
	parent, rules := x.top(), &x.b.options.Tags
	x.lastID++
	e := xmlElement{xmlOutline: x.outlines[x.lastID], id: x.lastID, start: tag.Start}
	e.name, _ = cutBefore(tag.Of(x.b.doc.source)[len("<"):], htmlSpace+"/>")
	isIgnored := slices.Contains(rules.Ignored, e.name)
	e.isIgnored = isIgnored || parent.isIgnored
	e.isInline = !rules.splits(e.name, !rules.NoOutline && !parent.hasText && !parent.isInline)
	x.open = append(x.open, e)
	switch {
	case parent.isIgnored:
	case !e.isInline:
		x.b.flush()
	case !isIgnored && e.hasContent:
		x.b.add(tag, openTag(e.id))
	}
}

// end adds an element's end tag, or the whole of an element that has no prose.
func (x *xmlReader) end(tag text.Span) {
	e := x.top()
	x.open = x.open[:len(x.open)-1]
	whole := span(e.start, tag.End)
	switch {
	case x.top().isIgnored:
	case !e.isInline:
		x.b.flush()
	case e.isIgnored:
		x.b.add(whole, wordTag)
	case e.hasContent:
		x.b.add(tag, closeTag(e.id))
	case e.name == "br" && slices.Contains(x.b.options.Tags.NonSplitting, e.name):
		x.b.add(whole, softBreak)
	case e.name == "br":
		x.b.addBreak(whole, hardBreak)
	default:
		x.b.add(whole, wordTag) // An empty element among text is usually a placeholder.
	}
}

// text adds character data. A CDATA section is a block of its own, since it has other escapes.
func (x *xmlReader) text(s text.Span) {
	switch {
	case x.top().isIgnored:
	case strings.HasPrefix(s.Of(x.b.doc.source), cdataStart):
		x.b.flush()
		x.b.inner(func(b *builder) {
			b.escape, b.unescape = escapeCDATA, unescapeCDATA
			b.prose(span(s.Start+len(cdataStart), s.End-len(cdataEnd)), lineEnds)
		})
	default:
		x.b.prose(s, htmlSpecial)
	}
}

// estimateXML takes the source for one block, in which each tag may end a sentence. That holds for any [TagRules].
func estimateXML(e *estimate, source string) {
	const decoderBytes, attributeBytes = 8 << 10, 256
	e.openElements(source)
	e.kept += decoderBytes + 2*copyBytes(source) + min(strings.Count(source, "="), 4*maxAttributes)*attributeBytes
	e.lines(source)
	for range strings.Count(source, "<") {
		e.tag()
		e.kept += sentenceBytes
	}
}

// JoinXML is [Document.Join] for a document of [XML], and returns well-formed XML whatever the translations
// are. If they would break it, it puts their tags into the source's order, and failing that returns the source.
func (d *Document) JoinXML(translations []string) (joined string, isTranslated bool) {
	joined = d.Join(translations)
	if isWellFormed(joined) {
		return joined, true
	}
	ordered := make([]string, len(translations))
	for i, translation := range translations {
		ordered[i] = inTagOrderOf(d.sentences[i].text, translation)
	}
	joined = d.Join(ordered)
	if isWellFormed(joined) {
		return joined, true
	}
	return d.source, false
}

func isWellFormed(source string) bool {
	_, err := outlineXML(source)
	return err == nil
}

// inTagOrderOf gives a translation exactly the tags of its sentence, in their order, at the places of its own.
func inTagOrderOf(sentence, translation string) string {
	left := tags.FindAllString(sentence, -1)
	ordered := tags.ReplaceAllStringFunc(translation, func(string) (next string) {
		if len(left) > 0 {
			next, left = left[0], left[1:]
		}
		return next
	})
	return ordered + strings.Join(left, "")
}
