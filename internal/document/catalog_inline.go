package document

import (
	"encoding/xml"
	"strings"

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
	startsFixed                   // All from here to the element that [xmlDialect.endsFixed] finds is one word.
)

// An xmlDialect is how a format writes its messages in XML.
type xmlDialect struct {
	roleOf    func(xml.StartElement) inlineRole
	endsFixed func(start, element xml.StartElement) bool
	// setEscapes and addProse are for text that is inside CDATA, or outside it.
	setEscapes func(m *catalogMessage, inCDATA bool)
	addProse   func(m *catalogMessage, s text.Span, inCDATA bool)
}

// An inlineReader adds the text and the inline elements of a message.
type inlineReader struct {
	*catalogMessage
	dialect  *xmlDialect
	elements []inlineElement // those that are open
	pairs    []int           // the numbers of the open pairs' tags
	lastID   int

	hidden int               // how many of the open elements are, or are in, one that stays whole
	fixed  *xml.StartElement // the element that started a run which stays whole
}

type inlineElement struct {
	role  inlineRole
	id    int
	start int
}

// addXML adds the whole of a message, which must be well-formed.
func (m *catalogMessage) addXML(dialect *xmlDialect) {
	r := inlineReader{catalogMessage: m, dialect: dialect}
	dialect.setEscapes(m, false)
	for t := range wellFormedTokens(m.b.doc.source, m.Span) {
		r.token(t)
	}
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
	case r.fixed != nil && e.role > endsProse:
		if r.dialect.endsFixed(*r.fixed, element) {
			r.fixed = nil
		}
		e.role, r.hidden = actsAsWord, 1
	case e.role == startsFixed:
		e.role, r.hidden, r.fixed = actsAsWord, 1, &element
	case e.role == wrapsProse:
		r.lastID++
		e.id = r.lastID
		r.b.add(tag, openTag(e.id))
	case e.role == endsProse:
		r.endSentence(tag)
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
		r.endSentence(tag)
	case e.role == breaksLine:
		r.endSentence(whole)
	case e.role == actsAsWord:
		r.addWord(whole)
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
	inCDATA := strings.HasPrefix(s.Of(r.b.doc.source), cdataStart)
	addProse := func(prose text.Span) { r.dialect.addProse(r.catalogMessage, prose, inCDATA) }
	switch {
	case r.hidden > 0:
	case r.fixed != nil:
		r.b.add(s, wordTag)
	case inCDATA: // Its escapes differ, so no sentence runs into or out of it.
		r.b.flush()
		r.dialect.setEscapes(r.catalogMessage, true)
		r.addText(span(s.Start+len(cdataStart), s.End-len(cdataEnd)), addProse)
		r.b.flush()
		r.dialect.setEscapes(r.catalogMessage, false)
	default:
		r.addText(s, addProse)
	}
}
