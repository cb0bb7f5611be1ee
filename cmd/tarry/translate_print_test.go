package main

import (
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/document"
)

func TestTheErrorForAnOverlongSentenceNamesItsFileAndLine(t *testing.T) {
	const cue = "00:00:01.000 --> 00:00:02.000\n"
	starts := map[document.Format]string{
		document.Text:     "Hi.\n\n\n\n",
		document.Markdown: "# Hi\n\n---\n\n",
		document.HTML:     "<html>\n<body>\n<p>Hi</p>\n\n<p>",
		document.SRT:      cue + "Hi.\n\n" + cue,
		document.WebVTT:   "WEBVTT\n\nname\n" + cue,
	}
	for _, format := range document.Formats() {
		name := "long" + format.Extensions()[0]
		inFolder(t, map[string]string{name: starts[format] + strings.Repeat("word ", 30_000) + "end.\n"})
		o := tarry(t, "", "translate", "--to=de", uppercaseEngine(), name)
		lines := strings.Split(strings.TrimSpace(o.stderr), "\n")
		expectParts(t, lines[len(lines)-1], name+", line 5", "limit", "131072")
		if o.status != 1 {
			t.Errorf("%s: status %d", name, o.status)
		}
	}
}
