package document

import (
	"encoding/xml"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// An xmlNode is an element of XML, and its place in the source.
type xmlNode struct {
	text.Span
	element  xml.StartElement
	content  text.Span // between its tags; for <a/>, the empty span at its end
	children []*xmlNode
}

// attributeOf returns the value of an attribute, whatever its namespace.
func attributeOf(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

func (n *xmlNode) name() string { return n.element.Name.Local }

func (n *xmlNode) get(attribute string) string { return attributeOf(n.element, attribute) }

// child returns the first child of a name in the element's own namespace, or nil.
func (n *xmlNode) child(name string) *xmlNode {
	i := slices.IndexFunc(n.children, func(c *xmlNode) bool { return c.element.Name == xml.Name{Space: n.element.Name.Space, Local: name} })
	if i < 0 {
		return nil
	}
	return n.children[i]
}

func (n *xmlNode) startTag() text.Span { return span(n.Start, n.content.Start) }

// indentation returns the white space before the element, from the last line end on.
func (n *xmlNode) indentation(source string) string {
	before := strings.TrimRight(source[:n.Start], " \t")
	return source[len(strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r")):n.Start]
}

// withAttributes returns the edit that sets attributes of the element. See [setAttributes].
func (n *xmlNode) withAttributes(source string, namesAndValues ...string) edit {
	return edit{n.startTag(), setAttributes(n.startTag().Of(source), namesAndValues...)}
}

var writtenAttribute = regexp.MustCompile(`\s[^\s=]+\s*=\s*(?:"[^"]*"|'[^']*')`)

// setAttributes returns a start tag in which attributes have new values. It adds those that the tag lacks.
func setAttributes(tag string, namesAndValues ...string) string {
	for pair := range slices.Chunk(namesAndValues, 2) {
		name, value := pair[0], html.EscapeString(pair[1])
		end := len(strings.TrimRight(tag, "/> \t\r\n"))
		place, written := span(end, end), " "+name+`="`+value+`"`
		for found := range span(0, len(tag)).Matches(tag, writtenAttribute) {
			if foundName, _, _ := strings.Cut(found.Of(tag), "="); strings.TrimSpace(foundName) == name {
				place, written = span(found.Start+strings.IndexAny(found.Of(tag), `"'`)+1, found.End-1), value
			}
		}
		tag = tag[:place.Start] + written + tag[place.End:]
	}
	return tag
}

// find returns the element that some names lead to, each a child of the one before, or nil.
func (n *xmlNode) find(names ...string) *xmlNode {
	for _, name := range names {
		if n != nil {
			n = n.child(name)
		}
	}
	return n
}

// prefix returns that of the element's name, with its colon, or "".
func (n *xmlNode) prefix(source string) string {
	name, _ := cutBefore(source[n.Start+len("<"):], htmlSpace+"/>")
	return strings.TrimSuffix(name, n.name())
}
