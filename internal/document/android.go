package document

import (
	"encoding/xml"
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/plural"
	"github.com/tarry/tarry/internal/text"
)

// Android is a file of resources, such as strings.xml. Its strings, arrays and plurals are translated in place.
var Android = register(formatSpec{
	name:       "android",
	title:      "Android resources",
	extensions: []string{".xml"},
	read:       readAndroid,
	estimate:   estimateAndroid,
	hasKeys:    true,
	recognize:  hasResourcesRoot,
	charset:    xmlCharset,
})

func hasResourcesRoot(head string) bool {
	for t, err := range xmlTokens(head, span(0, len(head))) {
		if element, ok := t.Token.(xml.StartElement); ok || err != nil {
			return element.Name.Local == "resources"
		}
	}
	return false
}

func readAndroid(b *builder) error {
	root, err := parseXMLTree(b.doc.source, "resources")
	if err != nil {
		return err
	}
	forms := plural.Cardinal(b.options.Target)
	edits, err := retargetAndroid(b, root, forms)
	if err != nil {
		return err
	}
	if len(edits) > 0 {
		b.rewrite(edits)
		root, err = parseXMLTree(b.doc.source, "resources")
		if err != nil {
			return err
		}
	}
	for _, resource := range androidResources(root) {
		for _, n := range androidStrings(resource) {
			err := addAndroidString(b, resource, n, forms)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// retargetAndroid returns the edits that give a file the target's language mark and plural forms.
func retargetAndroid(b *builder, root *xmlNode, forms []plural.Form) ([]edit, error) {
	source, edits := b.doc.source, declareUTF8InXML(b)
	if b.options.Target != "" && strings.Contains(root.startTag().Of(source), "tools:locale") {
		edits = append(edits, root.withAttributes(source, "tools:locale", b.options.Target))
	}
	growth, expander := newPluralsLimit(source), newICUExpander(b)
	for _, resource := range androidResources(root) {
		items := androidStrings(resource)
		if resource.name() != "plurals" {
			expansions, err := expandAndroidStrings(b, items, expander)
			if err != nil {
				return nil, err
			}
			edits = append(edits, expansions...)
		} else if len(items) > 0 && len(items) == len(resource.children) && forms != nil {
			for _, e := range retargetQuantities(source, items, forms) {
				if err := growth.add(e.text, e.Start); err != nil {
					return nil, err
				}
				edits = append(edits, e)
			}
		}
	}
	return edits, nil
}

// expandAndroidStrings returns the edits that expand the strings which are ICU messages.
func expandAndroidStrings(b *builder, items []*xmlNode, expander *icuExpander) (edits []edit, err error) {
	for _, item := range items {
		if !androidDialect.isICU(item.content.Of(b.doc.source)) {
			continue
		}
		e, err := androidDialect.expand(b, insideQuotes(b.doc.source, item.content), expander)
		if err != nil {
			return nil, err
		}
		edits = append(edits, e)
	}
	return edits, nil
}

var quotedWhole = regexp.MustCompile(`(?s)^\s*"((?:[^"\\]|\\.)*)"\s*$`)

// insideQuotes leaves out the quotes around the whole of a string, which must not be copied into its branches.
func insideQuotes(source string, content text.Span) text.Span {
	if m := quotedWhole.FindStringSubmatchIndex(content.Of(source)); m != nil {
		return span(content.Start+m[2], content.Start+m[3])
	}
	return content
}

// androidResources returns a file's resources, or none if the whole file is marked as not translatable.
func androidResources(root *xmlNode) []*xmlNode {
	if !isTranslatable(root) {
		return nil
	}
	return root.children
}

// androidStrings returns the elements of a resource that hold strings to translate.
func androidStrings(resource *xmlNode) (found []*xmlNode) {
	if !isTranslatable(resource) {
		return nil
	}
	switch name := resource.name(); {
	case name == "string", name == "item" && resource.get("type") == "string":
		return []*xmlNode{resource}
	case name == "string-array", name == "plurals":
		for _, item := range resource.children {
			if item.name() == "item" && isTranslatable(item) {
				found = append(found, item)
			}
		}
	}
	return found
}

func isTranslatable(n *xmlNode) bool { return !strings.EqualFold(n.get("translatable"), "false") }

// androidReference matches a value that names another resource. Android takes all that starts so for one.
var androidReference = regexp.MustCompile(`^\s*[@?]`)

// unformattedSyntax writes a model's percent sign as a lookalike. The resource compiler refuses
// a string with two, and a doubled one would be shown as it is, since the string is not formatted.
var unformattedSyntax = &messageSyntax{
	variable: plainSyntax.variable,
	special:  plainSyntax.special,
	escape:   strings.NewReplacer("%", "％").Replace,
	unescape: strings.NewReplacer("％", "%").Replace,
}

func addAndroidString(b *builder, resource, n *xmlNode, forms []plural.Form) error {
	content := n.content.Of(b.doc.source)
	syntax := guessSyntax(content, printfSyntax)
	switch {
	case androidReference.MatchString(content):
		return nil
	case androidDialect.isICU(content):
		syntax = appSyntax
	case !strings.Contains(content, "%"):
		syntax = unformattedSyntax
	}
	var count messageCount
	if resource.name() == "plurals" {
		count = quantityCount(b.doc.source, n, resource.children, forms)
	}
	return androidDialect.add(b, n.content, syntax, count)
}

var androidDialect = xmlDialect{
	roleOf: func(element xml.StartElement) inlineRole {
		switch element.Name.Local {
		case "g": // xliff:g
			return actsAsWord
		case "br":
			return breaksLine
		case "li", "p":
			return endsProse
		}
		return wrapsProse
	},
	addText: addAndroidText,
	outside: withAndroidEscapes(escapeXMLProse, html.UnescapeString),
	inCDATA: withAndroidEscapes(escapeCDATA, unescapeCDATA),
}

// withAndroidEscapes returns Android's escapes inside XML's.
func withAndroidEscapes(escape escaper, unescape func(string) string) fileEscapes {
	return fileEscapes{
		escape:   func(previous, prose, next string) string { return escape(previous, escapeAndroid(prose), next) },
		unescape: func(written string) string { return unescapeAndroid(unescape(written)) },
	}
}

var (
	androidEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, `"`, `\"`, "@", `\@`)
	androidEscape  = regexp.MustCompile(`\\(?:u[\da-fA-F]{4}|[\\'"@?])`)
	// androidSpecial matches what does not read as it is written. XML's entities are read before Android's escapes.
	androidSpecial = regexp.MustCompile(`(?s)\\u[\da-fA-F]{4}|\\?` + entity + `;|\\.?|"|\s{2,}|[\t\r\n]`)
)

func escapeAndroid(prose string) string {
	prose = androidEscaper.Replace(prose)
	if rest := strings.TrimLeftFunc(prose, unicode.IsSpace); strings.HasPrefix(rest, "?") && strings.ContainsFunc(rest, unicode.IsLetter) {
		return strings.Replace(prose, "?", `\?`, 1) // It would start a reference to a theme's attribute.
	}
	return prose
}

func unescapeAndroid(written string) string {
	return androidEscape.ReplaceAllStringFunc(written, readAndroidEscape)
}

// readAndroidEscape returns what a backslash and the characters after it stand for.
func readAndroidEscape(escape string) string {
	code, err := strconv.ParseUint(strings.TrimPrefix(escape, `\u`), 16, 16)
	switch {
	case err == nil:
		return string(rune(code))
	case escape == `\n`, escape == `\t`:
		return "\n"
	}
	return escape[len(`\`):]
}

func addAndroidText(b *builder, s text.Span, inCDATA bool) {
	end := s.Start
	for found := range s.Matches(b.doc.source, androidSpecial) {
		b.literal(span(end, found.Start))
		end = found.End
		read := found.Of(b.doc.source)
		if !inCDATA {
			read = html.UnescapeString(read)
		}
		isEscape := read[0] == '\\'
		if isEscape {
			read = readAndroidEscape(read)
		}
		switch {
		case isEscape && strings.ContainsAny(read, text.LineBreaks):
			b.add(found, paragraphBreak)
		case read == "", read == `"` && !isEscape: // Bare quotes are not shown. They keep the spaces between them.
			b.add(found, decorationTag)
		case strings.Trim(read, " \t\r\n") == "":
			b.addMessageBreak(found, softBreak)
		case len([]rune(read)) > 1:
			b.add(found, wordTag)
		default:
			b.add(found, read)
		}
	}
	b.literal(span(end, s.End))
}

func estimateAndroid(e *estimate, source string) {
	estimateXMLCatalog(e, source, map[string]int{"string": 1, "item": 1, "plurals": plural.MaxForms})
}
