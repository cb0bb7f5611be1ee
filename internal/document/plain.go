package document

import (
	"regexp"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// Text is plain text, whose sentences may be wrapped over several lines.
var Text = register(formatSpec{
	name:       "text",
	title:      "Plain text",
	extensions: []string{".txt"},
	priority:   2,
	read:       readPlain,
	estimate:   estimateParagraphs,
})

func readPlain(b *builder) error {
	source := b.doc.source
	if !strings.ContainsAny(source, "\r\n") && !b.options.NoSplit { // Most requests are one line, which needs none of the builder's work.
		for _, s := range text.Split(source) {
			b.keep(sentence{Span: s, text: s.Of(source)})
		}
		return nil
	}
	start := 0
	for line := range text.Lines(source) {
		if b.options.Lines || isBlank(line.Of(source)) {
			addParagraph(b, span(start, line.End))
			b.flush()
			start = text.LineEnd(source, line).End
		}
	}
	addParagraph(b, span(start, len(source)))
	return nil
}

// lineEnds matches a line end with the white space around it.
var lineEnds = regexp.MustCompile(`[ \t]*[\r\n]\s*`)

func addParagraph(b *builder, s text.Span) {
	b.escape = nil
	if !b.options.Unwrap || !strings.ContainsAny(s.Of(b.doc.source), "\r\n") {
		b.literal(s)
		return
	}
	b.escape = func(_, prose, _ string) string { return prose } // With an escaper, sentences get a layout for their line breaks.
	b.prose(s, lineEnds)
}
