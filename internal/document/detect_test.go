package document

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	for _, c := range []struct {
		path, head string
		want       Format
		refusal    string
	}{
		{path: "README", head: "BMW makes cars.", want: Text},
		{path: "notes.log", head: "a\x00b\x00", want: Text},
		{path: "a.rst", want: Text},
		{path: "a.adoc", want: Text},
		{path: "a.org", want: Text},
		{path: "a.tex", head: `\documentclass{article}`, want: Text},
		{path: "a.csv", refusal: "structured data"},
		{path: "a.MKD", want: Markdown},
		{path: "a.docx", head: "PK\x03\x04\x00\x00\x00", want: Word},
		{path: "values/strings.xml", head: "<?xml version='1.0'?><!-- " + times(5000, "a") + " -->\n<resources>", want: Android},
		{path: "pom.xml", head: "<project><resources>", refusal: "XML of another kind"},
		{path: "feed", head: "<?xml version='1.0'?>", refusal: "XML of another kind"},
		{path: "src/main.GO", refusal: "source code"},
		{path: "configure", head: "#!/bin/sh", refusal: "source code"},
		{path: "a.css", refusal: "a style sheet"},
		{path: "static/robots.txt", refusal: "a file of settings"},
		{path: "logo.png", head: png, refusal: "an image"},
		{path: "logo", head: png, refusal: "a binary file (image/png)"},
		{path: "standard input", head: "PK\x03\x04\x14\x00", refusal: "not named as a Word file"},
		{path: "paper", head: "%PDF-1.7\n", refusal: "a PDF"},
		{path: "tool", head: "\x7fELF\x02\x01\x01\x00\x00\x00", refusal: "a binary file"},
	} {
		got, err := Detect(c.path, c.head)
		switch message := fmt.Sprint(err); {
		case c.refusal == "" && (got != c.want || err != nil):
			t.Errorf("%s: got %q, %v", c.path, got, err)
		case c.refusal != "" && (!errors.Is(err, ErrUnsupported) || !strings.Contains(message, c.refusal) || !strings.HasSuffix(message, FormatNames())):
			t.Errorf("%s: got %v, want %q", c.path, err, c.refusal)
		}
	}
}

func TestDeclaredEncoding(t *testing.T) {
	for _, c := range []struct {
		format     Format
		head, want string
	}{
		{HTML, "<meta charset=latin1>caf\xe9", "Windows 1252"},
		{HTML, `<meta http-equiv=Content-Type content="text/html; charset=Shift_JIS">`, "Shift JIS"},
		{HTML, `<?xml version="1.0" encoding="ISO-8859-2"?><html>`, "ISO 8859-2"},
		{HTML, "<p>Only ASCII, so far", "<nil>"},
		{HTML, "<!-- <meta charset=latin1> -->caf\xe9", "<nil>"},
		{HTML, "<meta charset=utf-16>", "<nil>"},
		{HTML, "<meta charset=klingon>", "<nil>"},
		{Markdown, "<meta charset=latin1>", "<nil>"},
	} {
		if got := fmt.Sprint(c.format.DeclaredEncoding(c.head)); got != c.want {
			t.Errorf("%q: got %s, want %s", c.head, got, c.want)
		}
	}
}
