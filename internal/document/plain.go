package document

import (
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
	if !strings.ContainsAny(source, "\r\n") { // Most requests are one line, which needs none of the builder's work.
		for _, s := range text.Split(source) {
			b.keep(sentence{Span: s, text: s.Of(source)})
		}
		return nil
	}
	start := 0
	for line := range text.Lines(source) {
		if b.options.Lines || isBlank(line.Of(source)) {
			b.literal(span(start, line.End))
			b.flush()
			start = text.LineEnd(source, line).End
		}
	}
	b.literal(span(start, len(source)))
	return nil
}
