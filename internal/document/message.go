package document

import (
	"errors"
	"fmt"
	"sort"
	"strings"

	"github.com/tarry/tarry/internal/document/icu"
	"github.com/tarry/tarry/internal/plural"
	"github.com/tarry/tarry/internal/text"
)

// A message is one of a program's strings, as it reads once the file's escapes are undone.
// It may have variables, tags and ICU's syntax, whatever the file's format.
//
// A reader adds the string to the builder like any block, calls takeMessage in place of flush, and passes
// the result to addMessage. For ICU's sake, it first passes what [message.expand] returns to builder.rewrite.
type message struct {
	messageStyle
	source string
	flat   string
	pieces []piece
}

// In a message, a paragraphBreak ends a sentence without fail.
const paragraphBreak = "\u2029"

// addMessageBreak is like addBreak, but never flushes the builder.
func (b *builder) addMessageBreak(s text.Span, kind string) {
	if b.options.Lines {
		kind = paragraphBreak
	}
	b.add(s, kind)
}

// takeMessage ends the block, and returns it as a message.
func (b *builder) takeMessage(style messageStyle) *message {
	m := &message{messageStyle: style, source: b.doc.source, flat: b.flat.String(), pieces: b.pieces}
	b.flat.Reset()
	b.pieces = nil
	return m
}

func (m *message) whole() text.Span { return span(0, len(m.flat)) }

// pieceAt returns the index of the piece that holds a position of the flat text.
func (m *message) pieceAt(position int) int {
	return sort.Search(len(m.pieces), func(i int) bool { return int(m.pieces[i].at) > position }) - 1
}

// offset returns the position in the source of a position in the flat text.
func (m *message) offset(position int) int {
	switch {
	case len(m.pieces) == 0:
		return 0
	case position == 0:
		return m.pieces[0].Start
	case position == len(m.flat):
		return m.pieces[len(m.pieces)-1].End
	}
	p := m.pieces[m.pieceAt(position)]
	if p.literal {
		return p.Start + position - int(p.at)
	}
	return p.Start
}

func (m *message) inSource(s text.Span) text.Span { return span(m.offset(s.Start), m.offset(s.End)) }

// Written returns a span of the flat text as the source has it.
func (m *message) Written(s text.Span) string { return m.inSource(s).Of(m.source) }

// Escaped returns s as the file would have it inside the message.
func (m *message) Escaped(s string) string { return m.file.escape("}", s, "{") }

func (m *message) hasSelector() bool { return m.syntax.mayBeICU && icu.HasSelector(m.flat) }

// expand returns the message as the source should have it before it is translated. See [icu.Expand].
func (m *message) expand(target icu.Target) (string, error) {
	if !m.hasSelector() {
		return m.Written(m.whole()), nil
	}
	return icu.Expand(m.flat, m, target, !m.needsOther)
}

// messageError adds a line to an error of package icu.
func messageError(source string, position int, err error) error {
	if limit, ok := errors.AsType[icu.LimitError](err); ok {
		err = fmt.Errorf("%w: %w", ErrTooComplex, limit)
	}
	return fmt.Errorf("line %d: %w", lineAt(source, position), err)
}

// addMessage adds a message's sentences to the document. No sentence crosses the start or the end of a branch.
func (b *builder) addMessage(m *message, count messageCount) error {
	r := messageReader{b: b, m: m}
	if isCodeOrPattern(m.flat) {
		return nil
	}
	if !m.hasSelector() {
		r.addBlock(m.asText(), m.syntax, count)
		return b.err
	}
	parts, err := icu.Parse(m.flat, !m.needsOther)
	if err != nil {
		return messageError(m.source, m.offset(0), err)
	}
	if count.name == "" { // It cannot be guessed across branches.
		count = messageCount{}
	}
	r.addBranch(parts, selectSyntax, count)
	return b.err
}

// addWholeMessage adds a message without selectors as one sentence, even if it has several, which
// the server then splits. render writes the translation, and so may put it in quotes.
func (b *builder) addWholeMessage(m *message, count messageCount, render renderer) error {
	r := messageReader{b: b, m: m, whole: render}
	if !isCodeOrPattern(m.flat) {
		r.addBlock(m.asText(), m.syntax, count)
	}
	return b.err
}

func (m *message) asText() []icu.Part { return []icu.Part{{Span: m.whole(), Kind: icu.Text}} }

// A messageReader passes a message back to the builder, with tags for its variables.
type messageReader struct {
	b     *builder
	m     *message
	whole renderer // see addWholeMessage
}

func (r *messageReader) addBranch(parts []icu.Part, syntax *messageSyntax, count messageCount) {
	start := 0
	for i, p := range parts {
		if p.Kind == icu.Select {
			r.addBlock(parts[start:i], syntax, count)
			r.addSelector(p.Selector, count)
			start = i + 1
		}
	}
	r.addBlock(parts[start:], syntax, count)
}

func (r *messageReader) addSelector(s *icu.Selector, count messageCount) {
	syntax := selectSyntax
	if s.IsPlural() {
		syntax = pluralSyntax
	}
	forms := plural.Cardinal(r.b.options.Target)
	for _, branch := range s.Branches {
		if s.Kind == "plural" {
			count = namedCount(s.Name, forms, branch.Key)
		}
		r.addBranch(branch.Parts, syntax, count)
	}
}

// styleBytes is what the sentences of a block hold of its style, in two closures.
const styleBytes = 2 * 48

// addBlock adds parts that have no selector.
func (r *messageReader) addBlock(parts []icu.Part, syntax *messageSyntax, count messageCount) {
	b, first := r.b, len(r.b.doc.sentences)
	defer func(e escaper, u func(string) string) { b.escape, b.unescape = e, u }(b.escape, b.unescape)
	style := r.m.messageStyle
	style.syntax = syntax
	b.escape, b.unescape = style.escape, style.unescape

	shown := r.m.findCount(parts, count)
	for _, p := range parts {
		switch {
		case shown.End > 0 && p.Start <= shown.Start && shown.End <= p.End:
			r.addText(span(p.Start, shown.Start))
			b.add(r.m.inSource(shown), count.sample)
			r.addText(span(shown.End, p.End))
		case p.Kind == icu.Text:
			r.addText(p.Span)
		default:
			b.add(r.m.inSource(p.Span), wordTag)
		}
	}
	switch {
	case acceleratedWord(b.flat.String()) != "":
		b.flushLabel(r.whole)
	case r.whole != nil:
		b.flushWhole(r.whole)
	default:
		b.flush()
	}
	if len(b.doc.sentences) > first {
		b.doc.heapBytes += styleBytes
		r.markCount(first, shown, count)
	}
}

// flushWhole is like flush, but makes one sentence of the block if it has any prose.
func (b *builder) flushWhole(render renderer) {
	flat := b.flat.String()
	protected := text.ProtectedSpans(flat)
	for range text.SplitSeq(flat, protected) {
		s := b.sentence(flat, span(0, len(flat)), protected)
		s.startsParagraph, s.layout.renderer = true, render
		b.keep(s)
		break
	}
	b.clearBlock()
}

// flushLabel is like flushWhole for a label with an accelerator. Its word, such as _Open, becomes
// no tag, so that it can be warned of and corrected. render may be nil.
func (b *builder) flushLabel(render renderer) {
	s := b.sentence(b.flat.String(), span(0, b.flat.Len()), nil)
	s.startsParagraph, s.layout.renderer, s.layout.hasAccelerator = true, render, true
	b.keep(s)
	b.clearBlock()
}

// addText adds a span of the message that has no ICU syntax but apostrophes.
func (r *messageReader) addText(s text.Span) {
	flat, end := s.Of(r.m.flat), s.Start
	if !strings.ContainsAny(flat, "%|<'$@{}") {
		r.copy(s)
		return
	}
	var protected []text.ProtectedSpan
	if r.m.syntax.mayBeICU { // No other syntax has a special sign that stands alone.
		protected = text.ProtectedSpans(flat)
	}
	for found := range s.Matches(r.m.flat, r.m.syntax.special) {
		for len(protected) > 0 && s.Start+protected[0].End <= found.Start {
			protected = protected[1:]
		}
		if found.End-found.Start == 1 && len(protected) > 0 && s.Start+protected[0].Start <= found.Start {
			continue // The sign is part of a placeholder or an address.
		}
		r.copy(span(end, found.Start))
		switch special := found.Of(r.m.flat); {
		case isDoubledSign(special):
			r.b.add(r.m.inSource(found), special[:1])
		case !divider.MatchString(special):
			r.b.add(r.m.inSource(found), wordTag)
		case r.whole != nil:
			r.b.add(r.m.inSource(found), decorationTag)
		default:
			r.b.flush()
		}
		end = found.End
	}
	r.copy(span(end, s.End))
}

// copy adds a span of the message as it was added before.
func (r *messageReader) copy(s text.Span) {
	for i := r.m.pieceAt(s.Start); s.Start < s.End; i++ {
		part := s
		if i+1 < len(r.m.pieces) {
			part.End = min(s.End, int(r.m.pieces[i+1].at))
		}
		switch p := r.m.pieces[i]; {
		case part.Start == part.End:
		case p.literal:
			shift := p.Start - int(p.at)
			r.b.literal(span(part.Start+shift, part.End+shift))
		default:
			r.b.add(p.Span, part.Of(r.m.flat))
		}
		s.Start = part.End
	}
}
