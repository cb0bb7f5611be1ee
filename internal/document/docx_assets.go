package document

import (
	"encoding/xml"
	"io"
	"regexp"
)

// writeWordRest writes the markup of a part of a Word file, and the text in it that is not translated.
func writeWordRest(w io.Writer, part string) {
	writeWithoutRunText(w, part)
	writeWithoutProse(w, part)
}

// writeWithoutRunText writes a part of a Word file without what its elements w:t have.
func writeWithoutRunText(w io.Writer, part string) {
	inText := false
	for t, err := range xmlTokens(part, span(0, len(part))) {
		switch element := t.Token.(type) {
		case xml.StartElement:
			inText = isWord(element.Name) && element.Name.Local == "t"
		case xml.EndElement:
			inText = false
		}
		if err == nil && !inText {
			_, _ = io.WriteString(w, t.Of(part)) // A hash never fails.
		}
	}
}

// writeWithoutProse writes a part of a Word file with only the text that its source leaves out, such as code and dates.
func writeWithoutProse(w io.Writer, part string) {
	extract, _ := extractWord(part) // If these fail, so has Unpack.
	bare, _ := mergeWord(part, extractProse.ReplaceAllString(extract, "$1"))
	_, _ = io.WriteString(w, bare) // A hash never fails.
}

// extractProse matches a tag of an extract, as its group, or some text.
var extractProse = regexp.MustCompile(`(<[^>]*>)|[^<\n]+`)
