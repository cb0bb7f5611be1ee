package document

import (
	"cmp"
	"encoding/xml"
	"html"
	"regexp"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

var xliffDialect, xliffDialectWithLines = newXLIFFDialect(softBreak), newXLIFFDialect(hardBreak)

// newXLIFFDialect returns the dialect in which a line end reads as lineBreak.
func newXLIFFDialect(lineBreak string) xmlDialect {
	return xmlDialect{
		roleOf: xliffRole,
		fixedEnd: func(start xml.StartElement) func(xml.StartElement) bool {
			id := attributeOf(start, "id")
			return func(end xml.StartElement) bool { return attributeOf(end, "startRef") == id }
		},
		addText: func(b *builder, s text.Span, inCDATA bool) { addXLIFFText(b, s, inCDATA, lineBreak) },
		outside: fileEscapes{escapeXMLProse, html.UnescapeString},
		inCDATA: fileEscapes{escapeCDATA, unescapeCDATA},
	}
}

var xliffSpecial = regexp.MustCompile(`[ \t]*(?:(?:\r\n?|\n|&#(?:1[03]|x0*[aAdD]);)[ \t]*)+|` + entity + `;`)

var lineEndEntity = regexp.MustCompile(`&#(?:1[03]|x0*[aAdD]);`)

func addXLIFFText(b *builder, s text.Span, inCDATA bool, lineBreak string) {
	end := s.Start
	for found := range s.Matches(b.doc.source, xliffSpecial) {
		b.literal(span(end, found.Start))
		switch written := found.Of(b.doc.source); {
		case lineEndEntity.MatchString(written), countLineEnds(written) > 1:
			b.add(found, paragraphBreak)
		case written[0] != '&':
			b.addMessageBreak(found, lineBreak)
		case inCDATA:
			b.literal(found)
		default:
			b.addEntity(found)
		}
		end = found.End
	}
	b.literal(span(end, s.End))
}

// xliffRole covers the inline elements of both versions.
func xliffRole(element xml.StartElement) inlineRole {
	get := func(name string) string { return attributeOf(element, name) }
	switch element.Name.Local {
	case "g", "pc", "mrk":
		switch {
		case get("translate") == "no", get("mtype") == "protected":
			return actsAsWord
		case get("mtype") == "seg":
			return endsProse
		}
		return wrapsProse
	case "bpt", "bx", "sc":
		return opensPair
	case "ept", "ex", "ec":
		return closesPair
	case "sm":
		if get("translate") == "no" {
			return startsFixed
		}
		return decorates
	case "it", "em", "cp":
		return decorates
	}
	// Angular writes each tag of HTML as a placeholder with a name such as START_BOLD_TEXT.
	switch name := cmp.Or(get("equiv"), get("id")); {
	case strings.HasPrefix(name, "START_"):
		return opensPair
	case strings.HasPrefix(name, "CLOSE_"):
		return closesPair
	case get("ctype") == "lb", get("subType") == "xlf:lb", strings.HasPrefix(name, "LINE_BREAK"):
		return breaksLine
	}
	return actsAsWord
}

// markRepeatedCodes gives a new id to each copy of a code of XLIFF 2, since no two in a target may share one.
func markRepeatedCodes(content string) string {
	var b strings.Builder
	copies := make(map[string]int)
	for t := range wellFormedTokens(content, span(0, len(content))) {
		written := t.Of(content)
		if element, ok := t.Token.(xml.StartElement); ok && (element.Name.Local == "ph" || element.Name.Local == "pc") {
			id := attributeOf(element, "id")
			if copies[id] > 0 {
				written = setAttributes(written, "id", id+"."+strconv.Itoa(copies[id]))
			}
			if copies[id] > 0 && !strings.Contains(written, "dataRef") { // A code has one or the other.
				written = setAttributes(written, "copyOf", id)
			}
			copies[id]++
		}
		b.WriteString(written)
	}
	return b.String()
}
