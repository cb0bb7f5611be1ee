package document

import (
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// AssetsDigest returns a hash of all that an archive has apart from its source, such as pictures
// and styles. It does not depend on the members' order, dates or packing. It is empty for any other file.
func (f Format) AssetsDigest(file []byte) string {
	spec := f.spec().archive
	if spec == nil {
		return ""
	}
	a, err := openArchive(file)
	if err != nil {
		return ""
	}
	partNames, _ := spec.findParts(a) // If this fails, every member counts as an asset.
	isPart := make(map[string]bool)
	for _, name := range partNames {
		isPart[name] = true
	}

	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(a.members)) {
		switch member := a.members[name]; {
		case strings.HasSuffix(name, "/"):
		case !isPart[name]:
			fmt.Fprintf(sum, "%q %d %d\n", name, member.UncompressedSize64, member.CRC32)
		case spec.extract != nil: // The source has only some of such a part.
			part, err := a.read(name)
			fmt.Fprintf(sum, "%q %v\n", name, err)
			writeWithoutRunText(sum, part)
			writeWithoutProse(sum, part)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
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
