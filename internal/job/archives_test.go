package job

import (
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/archivetest"
)

func TestAnEditedBookIsLearnedFromAndAnEditedWordFileIsProtected(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a.docx": archivetest.Word(archivetest.Paragraph("One.")), "en/b.epub": archivetest.EPUB("<p>Two.</p>")})
	h.update(2)
	if got := archivetest.Member(t, h.readFile("de/a.docx"), "word/document.xml"); !strings.Contains(got, ">ONE.<") {
		t.Errorf("the Word file has %s", got)
	}

	// The text of a Word file does not show that its paragraph is now centred.
	centred := archivetest.Word(strings.Replace(archivetest.Paragraph("Eins."), "<w:p>", `<w:p><w:pPr><w:jc w:val="center"/></w:pPr>`, 1))
	const page = "book/page.xhtml"
	book := h.readFile("de/b.epub")
	var members []string
	for _, name := range []string{"mimetype", "META-INF/container.xml", "book/content.opf", page} {
		members = append(members, name, strings.Replace(archivetest.Member(t, book, name), "TWO", "Zwei", 1))
	}
	h.write(files{
		"de/a.docx": centred, "en/a.docx": archivetest.Word(archivetest.Paragraph("One. New.")),
		"de/b.epub": archivetest.Zip(members...), "en/b.epub": archivetest.EPUB("<p>Two. New.</p>"),
	})
	h.expectLearned(h.update(1, "de/a.docx", "cannot be told from"), 1)
	if h.readFile("de/a.docx") != centred {
		t.Error("the edited Word file was replaced")
	}
	if got := archivetest.Member(t, h.readFile("de/b.epub"), page); !strings.Contains(got, "<p>Zwei. NEW.</p>") {
		t.Errorf("the book has %s", got)
	}
}
