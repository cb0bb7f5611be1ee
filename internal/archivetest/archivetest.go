// Package archivetest makes small Word files and EPUBs for tests, and reads them.
package archivetest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

// WordNamespace is an attribute that gives WordprocessingML its usual prefix.
const WordNamespace = `xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"`

// Zip returns an archive, given the name and the content of each member.
func Zip(namesAndContents ...string) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	for member := range slices.Chunk(namesAndContents, 2) {
		header := &zip.FileHeader{Name: member[0], Method: zip.Deflate}
		if header.Name == "mimetype" {
			header.Method = zip.Store
		}
		to, _ := w.CreateHeader(header) // Writing to a Builder never fails.
		_, _ = io.WriteString(to, member[1])
	}
	_ = w.Close()
	return out.String()
}

// Relationships returns a list of them, given the type and the target of each.
func Relationships(typesAndTargets ...string) string {
	var list strings.Builder
	for r := range slices.Chunk(typesAndTargets, 2) {
		fmt.Fprintf(&list, `<Relationship Id=%q Target=%q Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%[1]s"/>`, r[0], r[1])
	}
	return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` + list.String() + "</Relationships>"
}

// Word returns a Word file with a body, and any more members as [Zip] takes them.
func Word(body string, more ...string) string {
	return Zip(append([]string{
		"_rels/.rels", Relationships("officeDocument", "word/document.xml"),
		"word/document.xml", "<w:document " + WordNamespace + "><w:body>" + body + "</w:body></w:document>",
	}, more...)...)
}

// Paragraph returns one of Word's, with some text in a single run.
func Paragraph(text string) string {
	return `<w:p><w:r><w:t xml:space="preserve">` + text + "</w:t></w:r></w:p>"
}

// Container is the member of an EPUB that says where its package document is.
const Container = `<container><rootfiles>
<rootfile full-path="book/content.opf" media-type="application/oebps-package+xml"/></rootfiles></container>`

// EPUB returns a book whose only page, book/page.xhtml, has a body.
func EPUB(body string) string {
	return Zip("mimetype", "application/epub+zip", "META-INF/container.xml", Container,
		"book/content.opf", `<package><manifest><item href="page.xhtml" media-type="application/xhtml+xml"/></manifest></package>`,
		"book/page.xhtml", `<html xmlns="http://www.w3.org/1999/xhtml"><body>`+body+"</body></html>")
}

// Member returns the content of one file in an archive.
func Member[T string | []byte](tb testing.TB, archive T, name string) string {
	tb.Helper()
	r, err := zip.NewReader(bytes.NewReader([]byte(archive)), int64(len(archive)))
	if err != nil {
		tb.Fatal(err)
	}
	file, err := r.Open(name)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}
