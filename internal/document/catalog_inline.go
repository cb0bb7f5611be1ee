package document

import (
	"bytes"
	"encoding/xml"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/document/icu"
	"github.com/tarry/tarry/internal/text"
)

// An inlineRole is the part that an element plays inside a message.
type inlineRole uint8

const (
	wrapsProse  inlineRole = iota // as <b> does
	endsProse                     // It wraps prose that no sentence runs into or out of.
	actsAsWord                    // It stays whole, as do the rest.
	decorates                     // It is no part of the grammar.
	opensPair                     // It stands for a start tag.
	closesPair                    // It stands for an end tag.
	breaksLine                    // It stands for a line break.
	startsFixed                   // All from here to the element that [xmlDialect.fixedEnd] finds is one word.
)

// An xmlDialect is how a format writes its messages in XML.
type xmlDialect struct {
	roleOf func(xml.StartElement) inlineRole
	// fixedEnd returns the test for the element that ends the run which start begins.
	fixedEnd func(start xml.StartElement) func(xml.StartElement) bool
	// addText undoes the escapes of text that is inside CDATA, or outside it.
	addText          func(b *builder, s text.Span, inCDATA bool)
	outside, inCDATA fileEscapes
}

// An inlineReader adds the text and the inline elements of a message.
type inlineReader struct {
	b        *builder
	syntax   *messageSyntax
	messages []*message // those before the current one
	dialect  *xmlDialect
	elements []inlineElement // those that are open
	pairs    []int           // the numbers of the open pairs' tags
	lastID   int

	hidden    int                         // how many of the open elements are, or are in, one that stays whole
	endsFixed func(xml.StartElement) bool // is set during a run which stays whole
}

type inlineElement struct {
	role  inlineRole
	id    int
	start int
}

// messages undoes the escapes of an element's content, which must be well-formed. CDATA has escapes of
// its own, so each section is a message apart. Content without any is one message.
func (d *xmlDialect) messages(b *builder, content text.Span, syntax *messageSyntax) []*message {
	r := inlineReader{b: b, syntax: syntax, dialect: d}
	for t := range wellFormedTokens(b.doc.source, content) {
		r.token(t)
	}
	r.endMessage(d.outside)
	return r.messages
}

// add adds the sentences of an element's content.
func (d *xmlDialect) add(b *builder, content text.Span, syntax *messageSyntax, count messageCount) error {
	first := len(b.doc.sentences)
	for _, m := range d.messages(b, content, syntax) {
		if err := b.addMessage(m, count); err != nil {
			return err
		}
	}
	if syntax.isPrintf {
		b.ruleArguments(first, content.Of(b.doc.source), syntax.canNumber)
	}
	if !syntax.mayBeICU && icu.HasSelector(content.Of(b.doc.source)) { // See isICU.
		b.markOpaqueICU(first, content)
	}
	return b.err
}

// expand returns the edit that expands some content for which isICU holds.
func (d *xmlDialect) expand(b *builder, content text.Span, expander *icuExpander) (edit, error) {
	messages := d.messages(b, content, appSyntax)
	m := messages[len(messages)/2] // It is the only one, or the CDATA between two blank ones.
	expanded, err := expander.expand(m, content.Start)
	return edit{m.inSource(m.whole()), expanded}, err
}

// loneCDATA matches content that is one section. It has no ] in it, so moving its parts cannot end it early.
var loneCDATA = regexp.MustCompile(`^\s*<!\[CDATA\[[^\]]*\]\]>\s*$`)

// isICU reports whether some content has a selector, and no element that has a brace in its prose.
// Such an element could lie across the edge of a branch, so the braces and all in them are then left as they are.
func (d *xmlDialect) isICU(content string) bool {
	if !icu.HasSelector(content) || strings.Contains(content, cdataStart) && !loneCDATA.MatchString(content) {
		return false
	}
	var open []inlineRole
	for t := range wellFormedTokens(content, span(0, len(content))) {
		switch token := t.Token.(type) {
		case xml.StartElement:
			open = append(open, d.roleOf(token))
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if len(open) > 0 && slices.Max(open) <= endsProse && bytes.ContainsAny(token, "{}") {
				return false
			}
		}
	}
	return true
}

func (r *inlineReader) endMessage(escapes fileEscapes) {
	r.messages = append(r.messages, r.b.takeMessage(messageStyle{file: escapes, syntax: r.syntax}))
}

func (r *inlineReader) token(t xmlToken) {
	switch token := t.Token.(type) {
	case xml.StartElement:
		r.start(t.Span, token)
	case xml.EndElement:
		r.end(t.Span)
	case xml.CharData:
		r.text(t.Span)
	default:
		if r.hidden == 0 {
			r.b.add(t.Span, decorationTag)
		}
	}
}

func (r *inlineReader) start(tag text.Span, element xml.StartElement) {
	e := inlineElement{role: r.dialect.roleOf(element), start: tag.Start}
	switch {
	case r.hidden > 0:
		r.hidden++
	case r.endsFixed != nil && e.role > endsProse:
		if r.endsFixed(element) {
			r.endsFixed = nil
		}
		e.role, r.hidden = actsAsWord, 1
	case e.role == startsFixed:
		e.role, r.hidden, r.endsFixed = actsAsWord, 1, r.dialect.fixedEnd(element)
	case e.role == wrapsProse:
		r.lastID++
		e.id = r.lastID
		r.b.add(tag, openTag(e.id))
	case e.role == endsProse:
		r.b.add(tag, paragraphBreak)
	default:
		r.hidden = 1
	}
	r.elements = append(r.elements, e)
}

func (r *inlineReader) end(tag text.Span) {
	e := r.elements[len(r.elements)-1]
	r.elements = r.elements[:len(r.elements)-1]
	if r.hidden > 1 {
		r.hidden--
		return
	}
	r.hidden = 0
	whole := span(e.start, tag.End)
	switch {
	case e.role == wrapsProse:
		r.b.add(tag, closeTag(e.id))
	case e.role == endsProse:
		r.b.add(tag, paragraphBreak)
	case e.role == breaksLine:
		r.b.add(whole, paragraphBreak)
	case e.role == actsAsWord:
		r.b.add(whole, wordTag)
	case e.role == opensPair:
		r.lastID++
		r.pairs = append(r.pairs, r.lastID)
		r.b.add(whole, openTag(r.lastID))
	case e.role == closesPair && len(r.pairs) > 0:
		r.b.add(whole, closeTag(r.pairs[len(r.pairs)-1]))
		r.pairs = r.pairs[:len(r.pairs)-1]
	default:
		r.b.add(whole, decorationTag)
	}
}

func (r *inlineReader) text(s text.Span) {
	switch {
	case r.hidden > 0:
	case r.endsFixed != nil:
		r.b.add(s, wordTag)
	case strings.HasPrefix(s.Of(r.b.doc.source), cdataStart):
		r.endMessage(r.dialect.outside)
		r.dialect.addText(r.b, span(s.Start+len(cdataStart), s.End-len(cdataEnd)), true)
		r.endMessage(r.dialect.inCDATA)
	default:
		r.dialect.addText(r.b, s, false)
	}
}
