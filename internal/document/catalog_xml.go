package document

import (
	"encoding/xml"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// parseXMLTree returns the root element of a source, which must have the given name.
func parseXMLTree(source, rootName string) (*xmlNode, error) {
	top := &xmlNode{}
	open := []*xmlNode{top}
	for t, err := range xmlTokens(source, span(0, len(source))) {
		if err != nil {
			return nil, err
		}
		current := open[len(open)-1]
		switch token := t.Token.(type) {
		case xml.StartElement:
			child := &xmlNode{Span: t.Span, element: token, content: span(t.End, t.End)}
			current.children = append(current.children, child)
			open = append(open, child)
		case xml.EndElement:
			current.content.End, current.End = t.Start, t.End
			open = open[:len(open)-1]
		}
	}
	if len(top.children) == 0 {
		return nil, errors.New("line 1: it has no XML element, and <" + rootName + "> was expected")
	}
	if last := top.children[len(top.children)-1]; len(top.children) > 1 || last.name() != rootName {
		return nil, fmt.Errorf("line %d: the root must be one <%s> element", lineAt(source, last.Start), rootName)
	}
	return top.children[0], nil
}

// wellFormedTokens is [xmlTokens] for content that has been parsed before, and so has no error.
func wellFormedTokens(source string, s text.Span) iter.Seq[xmlToken] {
	return func(yield func(xmlToken) bool) {
		for t, err := range xmlTokens(source, s) {
			if err != nil || !yield(t) {
				return
			}
		}
	}
}

// declareUTF8InXML returns the edit, if one is needed, that corrects a file's XML declaration.
func declareUTF8InXML(b *builder) []edit {
	m := xmlDeclaration.FindStringSubmatchIndex(b.doc.source)
	if m == nil || !b.options.File || strings.EqualFold(b.doc.source[m[2]:m[3]], "utf-8") {
		return nil
	}
	return []edit{{span(m[2], m[3]), "UTF-8"}}
}

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

var (
	xmlProseEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// CDATA cannot hold its own end, so a second section takes over in the middle of that.
	cdataEscaper   = strings.NewReplacer(cdataEnd, "]]"+cdataEnd+cdataStart+">")
	cdataUnescaper = strings.NewReplacer(cdataEnd+cdataStart, "")
)

func escapeXMLProse(_, prose, _ string) string {
	return xmlProseEscaper.Replace(withoutControls(prose))
}
func escapeCDATA(_, prose, _ string) string { return cdataEscaper.Replace(withoutControls(prose)) }
func unescapeCDATA(written string) string   { return cdataUnescaper.Replace(written) }

// estimateXMLCatalog adds a catalog's tree and its messages. copies says how many messages are made
// from the content of an element with a given name. What is inside such an element is only its markup.
func estimateXMLCatalog(e *estimate, source string, copies map[string]int) {
	const (
		nodeBytes      = 160
		attributeBytes = 128
		messageBytes   = 2*editBytes + 256 // with its tags and its escapes
		decoderBytes   = 8 << 10
	)
	e.catalogSource(source)
	e.kept += decoderBytes
	depth, start, n := 0, 0, 0 // the depth in a message, where its content starts, and its copies
	for t, err := range xmlTokens(source, span(0, len(source))) {
		if err != nil {
			return
		}
		switch token := t.Token.(type) {
		case xml.StartElement:
			e.kept += nodeBytes + len(token.Attr)*attributeBytes
			if depth == 0 {
				start, n = t.End, copies[token.Name.Local]
			}
			if n > 0 {
				depth++
			}
		case xml.EndElement:
			if depth == 1 {
				var message estimate
				message.catalogText(source[start:t.Start])
				e.kept += n * (messageBytes + message.kept)
				e.largestBlock = max(e.largestBlock, message.block)
			}
			depth = max(depth-1, 0)
		}
	}
}
