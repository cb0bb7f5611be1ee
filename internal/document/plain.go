package document

import (
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// Text is plain text, whose sentences may be wrapped over several lines.
var Text = register(formatSpec{name: "text", title: "Plain text", extensions: []string{".txt"}, priority: 2, read: readPlain})

func readPlain(b *builder) error {
	source := b.doc.source
	switch {
	case !strings.ContainsAny(source, "\r\n"): // Most requests are one line, which needs none of the builder's work.
		for _, s := range text.Split(source) {
			b.keep(sentence{Span: s, text: s.Of(source)})
		}
	case b.lines:
		for line := range text.Lines(source) {
			b.literal(line)
			b.flush()
		}
	default:
		b.literal(span(0, len(source)))
	}
	return nil
}
