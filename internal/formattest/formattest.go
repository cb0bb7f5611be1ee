// Package formattest has a small file in each format, for the tests that cover them all.
package formattest

import (
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/archivetest"
	"github.com/tarry/tarry/internal/document"
)

const cue = "00:00:01.000 --> 00:00:02.000\n"

// In each template, a sentence takes the place of the ¶ on line 5.
var templates = map[document.Format]string{
	"text":     "Hi.\n\n\n\n¶\n",
	"markdown": "---\ntitle: Hi\n---\n\n¶\n",
	"mdx":      "import A from './a'\n\n<A title=\"Hi\">\n\n¶\n\n</A>\n",
	"html":     "<html>\n<body>\n<p>Hi <img alt=Boat> there</p>\n\n<p>¶\n",
	"srt":      cue + "Hi.\n\n" + cue + "¶\n\n" + cue + "Please turn\n\n" + cue + "the lights off.\n",
	"vtt":      "WEBVTT\n\nname\n" + cue + "¶\n",
	"json":     "{\n\"a\": \"{n, plural, one {A cat} other {Some cats}}\",\n\"b\": 1,\n\n\"c\": \"¶\"}\n",
	"arb":      "{\n\"@@locale\": \"en\",\n\"a\": \"Hi\",\n\n\"b\": \"¶\"}\n",
	"yaml":     "en:\n  # A comment\n  a: Hi\n\n  b: ¶\n",
	"po":       "msgid \"Hi\"\nmsgstr \"\"\n\n#: a.c:1\nmsgid \"¶\" msgstr \"\"\n",
	"android":  "<resources>\n<string name=\"a\">Hi</string>\n\n\n<string name=\"b\">¶</string></resources>\n",
	"xliff": "<xliff version=\"1.2\">\n<file source-language=\"en\">\n<body>\n\n" +
		"<trans-unit id=\"a\"><source>¶</source></trans-unit></body></file></xliff>\n",
	"docx": strings.Repeat(archivetest.Paragraph("Hi"), 4) + archivetest.Paragraph("¶"),
	"epub": "<p>Hi</p>\n\n\n\n<p>¶</p>",
}

// A File is a sample of a format.
type File struct {
	Name, Content string
	// Where is how messages name the place of its sentence.
	Where string
	part  string // the member that has the sentence, if it is an archive
}

// Files returns a file of each format that has the sentence in it. The sentence must need no escaping.
func Files(tb testing.TB, sentence string) (files []File) {
	tb.Helper()
	for _, format := range document.Formats() {
		if templates[format] == "" {
			tb.Fatalf("there is no sample of the format %s", format)
		}
		f := File{Name: "sample" + format.Extensions()[0], Content: strings.Replace(templates[format], "¶", sentence, 1), Where: "line 5"}
		switch format {
		case document.Word:
			f.Content, f.part, f.Where = archivetest.Word(f.Content), "word/document.xml", "word/document.xml, paragraph 5"
		case document.EPUB:
			f.Content, f.part, f.Where = archivetest.EPUB(f.Content), "book/page.xhtml", "book/page.xhtml, line 5"
		}
		files = append(files, f)
	}
	return files
}

// Text returns the text of the file's translation, in which the sentence should be.
func (f File) Text(tb testing.TB, translated string) string {
	tb.Helper()
	if f.part == "" {
		return translated
	}
	return archivetest.Member(tb, translated, f.part)
}
