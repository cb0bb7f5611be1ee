package document

import (
	"fmt"
	"regexp"
	"sort"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// A message is one of an app's strings, as it reads once the file's escapes are undone.
// It may have placeholders, tags and ICU's syntax, whatever the file's format.
//
// A reader adds the string to the builder like any block, and calls takeMessage in place of flush.
// It does that twice: for [message.expand], whose result goes to builder.rewrite, and then for builder.addMessage.
type message struct {
	source  string
	flat    string
	pieces  []piece
	escapes *messageEscapes

	count        messageCount // if the message is one of the forms of a plural
	mayLackOther bool         // A selector needs no branch named other.
}

// In a message, a paragraphBreak ends a sentence without fail.
const paragraphBreak = "\u2029"

// takeMessage ends the block, and returns it as a message.
func (b *builder) takeMessage(escapes *messageEscapes) *message {
	m := &message{source: b.doc.source, flat: b.flat.String(), pieces: b.pieces, escapes: escapes}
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

// written returns a span of the flat text as the source has it.
func (m *message) written(s text.Span) string { return m.inSource(s).Of(m.source) }

// escaped returns s as the file would have it inside the message.
func (m *message) escaped(s string) string { return m.escapes.file("}", s, "{") }

func (m *message) parse() ([]icuPart, error) {
	parts, err := parseICU(m.flat, m.mayLackOther)
	if err != nil {
		return nil, m.withLine(err)
	}
	return parts, nil
}

func (m *message) withLine(err error) error {
	return fmt.Errorf("line %d: %w", lineAt(m.source, m.offset(0)), err)
}

// addMessage adds a message's sentences to the document. No sentence crosses the start or the end of a branch.
func (b *builder) addMessage(m *message) error {
	r := messageReader{b: b, m: m}
	if !hasSelector(m.flat) {
		r.addBlock(m.asText(), simpleSyntax, m.count)
		return nil
	}
	parts, err := m.parse()
	if err != nil {
		return err
	}
	r.addBranch(parts, selectSyntax, m.count)
	return nil
}

// addWholeMessage adds a message without selectors as one sentence, even if it has several, which
// the server then splits. render writes the translation, and so may put it in quotes.
func (b *builder) addWholeMessage(m *message, render renderer) {
	r := messageReader{b: b, m: m, whole: render}
	r.addBlock(m.asText(), simpleSyntax, m.count)
}

func (m *message) asText() []icuPart { return []icuPart{{Span: m.whole(), kind: icuText}} }

// A messageReader passes a message back to the builder, with tags for its placeholders.
type messageReader struct {
	b     *builder
	m     *message
	whole renderer // see addWholeMessage
}

func (r *messageReader) addBranch(parts []icuPart, syntax messageSyntax, count messageCount) {
	start := 0
	for i, p := range parts {
		if isSelect(p) {
			r.addBlock(parts[start:i], syntax, count)
			r.addSelector(p.selector, count)
			start = i + 1
		}
	}
	r.addBlock(parts[start:], syntax, count)
}

func (r *messageReader) addSelector(s *icuSelector, count messageCount) {
	syntax := selectSyntax
	if s.isPlural() {
		syntax = pluralSyntax
	}
	forms := newICUTarget(r.b.options.Target).cardinal
	for _, branch := range s.branches {
		if s.kind == "plural" {
			count = newMessageCount(s.name, branch.key, forms)
		}
		r.addBranch(branch.parts, syntax, count)
	}
}

// addBlock adds parts that have no selector.
func (r *messageReader) addBlock(parts []icuPart, syntax messageSyntax, count messageCount) {
	b, first := r.b, len(r.b.doc.sentences)
	defer func(e escaper, u func(string) string) { b.escape, b.unescape = e, u }(b.escape, b.unescape)
	b.escape, b.unescape = r.m.escapes.bySyntax[syntax], r.m.escapes.unescape

	shown := r.m.findCount(parts, count)
	for _, p := range parts {
		switch {
		case shown.End > 0 && p.Start <= shown.Start && shown.End <= p.End:
			r.addText(span(p.Start, shown.Start))
			b.add(r.m.inSource(shown), count.sample)
			r.addText(span(shown.End, p.End))
		case p.kind == icuText:
			r.addText(p.Span)
		default:
			b.add(r.m.inSource(p.Span), wordTag)
		}
	}
	if r.whole != nil {
		b.flushWhole(r.whole)
	} else {
		b.flush()
	}
	b.markCount(first, r.m.inSource(shown), count.sample)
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
	b.flat.Reset()
	b.pieces = b.pieces[:0]
}

// messageSpecial finds what package text does not know of. Its first group divides sentences, and its second acts as a word.
var messageSpecial = regexp.MustCompile(
	`(\||(?i:</?(?:p|div|br|hr|ul|ol|li|h[1-6]|table|tr|td|th|blockquote)(?:[ /][^<>]*)?>))|(` + // | is between the plural forms of Vue and Docusaurus.
		`''?\{\{?[^{}']*\}\}?''?|'[{}<>]+'|'<[^<>']*>'` + // quoted, which ICU reads as text and others do not
		`|<code>[^<]*</code>|<kbd>[^<]*</kbd>` +
		`|\$t\([^()]*\)|@(?:\.\w+)?:[\w.]*\w` + // another message, in i18next and in Vue
		`|%<\w+>[-+#\d.]*[a-zA-Z]` + // Ruby's
		`|[{}])|''`)

// addText adds a span of the message that has no ICU syntax but apostrophes.
func (r *messageReader) addText(s text.Span) {
	flat, end := s.Of(r.m.flat), s.Start
	if !strings.ContainsAny(flat, "|<'$@{}") {
		r.copy(s)
		return
	}
	protected := text.ProtectedSpans(flat)
	for found := range s.Matches(r.m.flat, messageSpecial) {
		for len(protected) > 0 && s.Start+protected[0].End <= found.Start {
			protected = protected[1:]
		}
		if found.End-found.Start == 1 && len(protected) > 0 && s.Start+protected[0].Start <= found.Start {
			continue // The sign is part of a placeholder or an address.
		}
		r.copy(span(end, found.Start))
		switch groups := messageSpecial.FindStringSubmatch(found.Of(r.m.flat)); {
		case groups[1] != "" && r.whole != nil:
			r.b.add(r.m.inSource(found), decorationTag)
		case groups[1] != "":
			r.b.flush()
		case groups[2] != "":
			r.b.add(r.m.inSource(found), wordTag)
		default:
			r.b.add(r.m.inSource(found), "'")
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
