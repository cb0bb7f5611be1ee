package document

import (
	"cmp"
	"encoding/xml"
	"errors"
	"html"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// EPUB is an e-book, in version 2 or 3. Its parts are the package document, the pages and the NCX,
// which is the table of contents of version 2. That of version 3 is a page.
var EPUB = register(formatSpec{
	name:       "epub",
	extensions: []string{".epub"},
	read:       readEPUB,
	estimate:   estimateEPUB,
	archive:    &archiveSpec{mediaType: "application/epub+zip", lineName: "line", findParts: findEPUBParts},
})

const (
	epubContainer = "META-INF/container.xml"
	dublinCore    = "http://purl.org/dc/elements/1.1/"
)

// findEPUBParts returns the parts of each package. Most books have one.
func findEPUBParts(a *archive) (names []string, err error) {
	packages, err := a.references(epubContainer, "rootfile", "", withMediaType("full-path", "application/oebps-package+xml"))
	if len(packages) == 0 {
		return nil, cmp.Or(err, errors.New(epubContainer+" names no package document"))
	}
	slices.Sort(packages)
	for _, name := range slices.Compact(packages) {
		items, err := a.references(name, "item", name, withMediaType("href", "application/xhtml+xml", "application/x-dtbncx+xml"))
		if err != nil {
			return nil, err
		}
		names = append(append(names, name), items...)
	}
	return names, nil
}

// withMediaType returns a function for archive.references that takes an attribute of the elements with some media types.
func withMediaType(address string, mediaTypes ...string) func(*xmlNode) string {
	return func(e *xmlNode) string {
		if !slices.Contains(mediaTypes, e.get("media-type")) {
			return ""
		}
		return e.get(address)
	}
}

// isPage reports whether a part is neither a package document nor an NCX.
func isPage(part string) bool {
	for t := range htmlTokens(part, span(0, len(part))) {
		if t.kind == startTagToken {
			root := t.name[strings.IndexByte(t.name, ':')+1:]
			return root != "package" && root != "ncx"
		}
	}
	return true
}

func readEPUB(b *builder) error {
	b.escape, b.unescape = escapeXMLProse, html.UnescapeString
	return b.readParts(func(part text.Span) ([]edit, error) {
		return epubMarks(part.Of(b.doc.source), part.Start, b.options)
	}, func(part text.Span) error {
		if !isPage(part.Of(b.doc.source)) {
			return readEPUBLabels(b, part)
		}
		return (&htmlReader{b: b, escape: escapeXMLProse}).read(part)
	})
}

// isRomanNumeral reports whether a book marks an element as one. A model would take chapter I for a pronoun.
func isRomanNumeral(source string, t htmlToken) bool {
	return strings.Contains(t.Of(source), "z3998:roman")
}

// epubMarks returns the edits that give a part the target's language. offset is where it starts.
func epubMarks(part string, offset int, options Options) (edits []edit, err error) {
	if err := checkAttributeCounts(part); err != nil {
		return nil, err
	}
	if isPage(part) {
		edits, err = findPageMarks(part, options).edits, checkXHTML(part)
	} else {
		edits, err = packageMarks(part, targetTag(options.Target))
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return a.Start - b.Start })
	for i, e := range edits {
		edits[i].Span = span(offset+e.Start, offset+e.End)
	}
	return edits, err
}

// checkXHTML fails unless a page is well-formed. The doctype of EPUB 2 defines HTML's entities.
func checkXHTML(page string) error {
	for _, err := range xmlTokensWith(page, span(0, len(page)), xml.HTMLEntity) {
		if err != nil {
			return err
		}
	}
	return nil
}

// packageMarks is for a package document or an NCX. The first of a book's languages is its main one.
func packageMarks(part, target string) (edits []edit, err error) {
	hasLanguage, inLanguage := false, false
	for t, err := range xmlTokens(part, span(0, len(part))) {
		if err != nil {
			return nil, err
		}
		if _, isText := t.Token.(xml.CharData); isText && inLanguage {
			edits = append(edits, edit{t.Span, target})
		}
		start, _ := t.Token.(xml.StartElement)
		inLanguage = target != "" && !hasLanguage && start.Name == xml.Name{Space: dublinCore, Local: "language"}
		hasLanguage = hasLanguage || inLanguage
		if target == "" || !isEPUBLabel(start.Name) && start.Name.Local != "package" && start.Name.Local != "ncx" {
			continue
		}
		if a, ok := findAttribute(part, htmlToken{Span: t.Span}, "xml:lang"); ok {
			edits = append(edits, edit{a.value, target})
		}
	}
	return edits, nil
}

// isEPUBLabel reports whether an element is the book's title or description, or some text of the NCX.
func isEPUBLabel(name xml.Name) bool {
	return name.Space == dublinCore && (name.Local == "title" || name.Local == "description") || name.Local == "text"
}

// readEPUBLabels adds the prose of a package document or an NCX. The author's name stays.
func readEPUBLabels(b *builder, part text.Span) error {
	inLabel, inAuthor := false, false
	for t, err := range xmlTokens(b.doc.source, part) {
		if err != nil {
			return err
		}
		switch token := t.Token.(type) {
		case xml.StartElement:
			inAuthor = inAuthor || token.Name.Local == "docAuthor"
			inLabel = isEPUBLabel(token.Name) && !inAuthor
			if a, ok := findAttribute(b.doc.source, htmlToken{Span: t.Span}, "title"); ok && token.Name.Local == "reference" {
				b.readAttribute(a, escapeXMLProse) // It is in the guide of version 2.
			}
		case xml.EndElement:
			inLabel, inAuthor = false, inAuthor && token.Name.Local != "docAuthor"
		case xml.CharData:
			if inLabel && !strings.HasPrefix(t.Of(b.doc.source), "<![CDATA[") {
				b.prose(t.Span, htmlSpecial)
				b.flush()
			}
		}
	}
	return nil
}

func estimateEPUB(e *estimate, source string) {
	e.parts(source)
	for _, part := range parts(source) {
		var page estimate
		estimateHTML(&page, part.Of(source))
		if !isPage(part.Of(source)) { // Each tag may end a sentence.
			page.kept += strings.Count(part.Of(source), "<") * sentenceBytes
		}
		// The decoder holds the longest token and all of its attributes.
		page.largestInner += 32*min(part.End-part.Start, 8*maxAttributes) + 4*(part.End-part.Start)
		e.kept += page.kept
		e.largestBlock = max(e.largestBlock, page.total()-page.kept)
	}
}
