package document

import (
	"errors"
	"fmt"

	"github.com/tarry/tarry/internal/text"
)

// Angular's XLIFF and Lingui's PO files hold ICU messages. A reader adds one twice, with the code that
// adds any message: on its own, to be expanded, and then where its copy is.

// startICUMessage is like [builder.startMessage] for a message that has a selector.
func (b *builder) startICUMessage(s text.Span, escapes *messageEscapes) *catalogMessage {
	return &catalogMessage{Span: s, b: b, icu: escapes}
}

func (m *catalogMessage) takeICU() *message {
	taken := m.b.takeMessage(m.icu)
	taken.mayLackOther = true // Angular shows nothing for a value that has no branch.
	return taken
}

// An icuExpander gives the ICU messages of one catalog whole sentences in their branches, and the target's plural forms.
type icuExpander struct {
	source  string
	target  icuTarget
	escapes *messageEscapes
	growth  growthLimit
}

func newICUExpander(b *builder, escape escaper, unescape func(string) string) *icuExpander {
	return &icuExpander{
		source:  b.doc.source,
		target:  newICUTarget(b.options.Target),
		escapes: newMessageEscapes(escape, unescape, false),
		growth:  growthLimit{source: b.doc.source, most: growthBytes(b.doc.source)},
	}
}

// expand returns the copy of a message that is at a position of the catalog. add must add the message that it is given.
func (x *icuExpander) expand(written string, position int, add func(*catalogMessage)) (string, error) {
	alone := &builder{doc: &Document{source: written}}
	m := alone.startICUMessage(span(0, len(written)), x.escapes)
	add(m)
	expanded, err := m.takeICU().expand(x.target)
	if err != nil { // It names a line of the message, and not of the catalog.
		return "", fmt.Errorf("line %d: %w", lineAt(x.source, position), errors.Unwrap(err))
	}
	if len(expanded) <= len(written) {
		return expanded, nil
	}
	return expanded, x.growth.add(expanded, position)
}
