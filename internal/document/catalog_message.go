package document

import (
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// A catalogMessage is one string of a catalog, such as a PO file, while it is added to a builder.
type catalogMessage struct {
	text.Span
	b      *builder
	syntax *variableSyntax
	count  countVariable
	first  int // the index of its first sentence

	icu *messageEscapes // It is set in place of syntax if the message is ICU's.
}

func (b *builder) startMessage(s text.Span, syntax *variableSyntax) *catalogMessage {
	return &catalogMessage{Span: s, b: b, syntax: syntax, first: len(b.doc.sentences)}
}

// setEscapes sets the builder's escapes to those of the variables, inside those of the file.
func (m *catalogMessage) setEscapes(escape escaper, unescape func(string) string) {
	const closureBytes = 24
	if m.icu != nil {
		return
	}
	syntax := m.syntax
	m.b.escape = func(previous, prose, next string) string { return escape(previous, syntax.escape.Replace(prose), next) }
	m.b.unescape = func(written string) string { return syntax.unescape.Replace(unescape(written)) }
	m.b.doc.heapBytes += 2 * closureBytes
}

// addText adds the variables in a part of the message, and passes what is between them to addProse.
func (m *catalogMessage) addText(s text.Span, addProse func(text.Span)) {
	if m.icu != nil {
		addProse(s)
		return
	}
	end := s.Start
	for found := range s.Matches(m.b.doc.source, m.syntax.pattern) {
		addProse(span(end, found.Start))
		if written := found.Of(m.b.doc.source); isDoubledSign(written) {
			m.b.add(found, written[:1])
		} else {
			m.addWord(found)
		}
		end = found.End
	}
	addProse(span(end, s.End))
}

// addWord adds markup that acts as a word. If it is the count, it reads as the sample number.
func (m *catalogMessage) addWord(s text.Span) {
	if m.count.sample != "" && s.Start <= m.count.Start && m.count.End <= s.End && strings.HasPrefix(m.b.doc.source[s.End:], " ") {
		m.count.Span, m.count.isShown = s, true
		m.b.add(s, m.count.sample)
	} else {
		m.b.add(s, wordTag)
	}
}

// endSentence adds a span that no sentence crosses.
func (m *catalogMessage) endSentence(s text.Span) {
	if m.icu != nil {
		m.b.add(s, paragraphBreak)
	} else {
		m.b.flush()
	}
}

// addBreak adds a line break, which is a softBreak or a hardBreak.
func (m *catalogMessage) addBreak(s text.Span, kind string) {
	if m.b.options.Lines {
		m.endSentence(s)
	} else {
		m.b.add(s, kind)
	}
}

// finish ends the message, and tells its sentences' layouts about the count and the order of the arguments.
func (m *catalogMessage) finish() error {
	if m.icu != nil {
		return m.b.addMessage(m.takeICU())
	}
	m.b.flush()
	unnumbered := 0
	if m.syntax.isPrintf {
		unnumbered = len(unnumberedDirectives(m.Of(m.b.doc.source)))
	}
	for _, s := range m.b.doc.sentences[m.first:] {
		if m.count.isShown && s.Start <= m.count.Start && m.count.End <= s.End {
			m.b.doc.heapBytes += s.layout.markSample(m.count.sample, m.count.Start, m.count.Of(m.b.doc.source))
		}
		written := s.Of(m.b.doc.source)
		switch {
		case unnumbered < 2:
		case m.syntax.canNumber && len(unnumberedDirectives(written)) == unnumbered && !strings.Contains(written, "*"):
			s.layout.arguments = numberedIfMoved
		default:
			s.layout.arguments = neverMoved
		}
	}
	return nil
}
