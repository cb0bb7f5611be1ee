package text

import (
	"strings"
	"unicode"
	"unsafe"
)

// Placing tags takes time in proportion to their number times the sentence's length. A sentence
// beyond either limit keeps its tags as placeholders.
const (
	maxMarkupSpans = 128
	maxMarkupBytes = 8 << 10
)

// A markup is a sentence without its tags, and the tags as a tree.
type markup struct {
	plain string
	root  element
	nodes int
}

// An element is some tags, and the span of the plain sentence between them. One that began in an
// earlier sentence has no open, and one that goes on has no close. A point, such as a footnote's
// number, has an empty span, and all its text is in open.
type element struct {
	Span
	open, close string
	children    []*element
}

func (e *element) isPoint() bool { return e.Start == e.End }

func (m *markup) bytes() int {
	const pointerBytes = 16 // with the spare room of its slice
	return int(unsafe.Sizeof(*m)) + len(m.plain) + m.nodes*(int(unsafe.Sizeof(element{}))+pointerBytes)
}

// stripMarkup takes the tags out of a whole sentence, and the decorations that are attached to a
// word. It returns nil if there are none, or if the sentence would be misread without them.
func stripMarkup(seg segment) (*markup, segment) {
	if len(seg.protected) > maxMarkupSpans || len(seg.text) > maxMarkupBytes || len(seg.trimmed().protected) == 0 {
		return nil, seg
	}
	s := stripper{seg: seg, partners: MatchTags(seg.text, seg.protected), markup: new(markup)}
	s.stack = []*element{&s.markup.root}
	end := 0
	for i, p := range seg.protected {
		s.plain.WriteString(seg.text[end:p.Start])
		end = p.End
		if !s.add(i) {
			return nil, seg
		}
	}
	s.plain.WriteString(seg.text[end:])
	if s.markup.nodes == 0 {
		return nil, seg
	}
	for len(s.stack) > 1 {
		s.pop("")
	}
	s.markup.plain = s.plain.String()
	s.markup.root.End = s.plain.Len()
	return s.markup, segment{text: s.markup.plain, Span: s.markup.root.Span, protected: s.kept}
}

// A stripper builds a markup from left to right.
type stripper struct {
	seg      segment
	partners []int

	markup *markup
	plain  strings.Builder
	kept   []ProtectedSpan // of the plain sentence
	stack  []*element      // the root, and the elements that are open
}

// add takes in protected span i, and reports whether the sentence can still do without its tags.
func (s *stripper) add(i int) bool {
	p, at := s.seg.protected[i], s.plain.Len()
	written, before, after := p.Of(s.seg.text), last(s.plain.String()), s.runeAfter(i)
	isInWord := inWord(before) && inWord(after)
	switch {
	case p.Kind == Decoration && at > 0 && !unicode.IsSpace(before) && !inWord(after):
		s.adopt(&element{Span: Span{at, at}, open: written})
	case p.Kind == Word, p.Kind == Decoration:
		s.plain.WriteString(written)
		s.kept = append(s.kept, ProtectedSpan{Span{at, s.plain.Len()}, p.Kind})
	case isInWord && !(unicode.IsLetter(before) && unicode.IsLower(after)):
		return false // The tag separates two words, or marks a subscript or a footnote.
	case p.Kind == OpenTag && s.partners[i] < 0 && !startsContent(after):
		return false // The tag may stand for a word, as in "<name> has left."
	case p.Kind == OpenTag:
		e := &element{Span: Span{Start: at}, open: written}
		s.adopt(e)
		s.stack = append(s.stack, e)
	case s.partners[i] >= 0:
		s.pop(written)
	case len(s.stack) > 1:
		return false // The tags do not nest.
	default:
		root := &s.markup.root
		e := &element{children: root.children}
		root.children = nil
		s.adopt(e)
		s.stack = append(s.stack, e)
		s.pop(written)
	}
	return true
}

func startsContent(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.In(r, unicode.Ps, unicode.Pi, unicode.Sc) || strings.ContainsRune(`"'¿¡`, r)
}

// runeAfter returns the first character after protected span i that is not in a tag.
func (s *stripper) runeAfter(i int) rune {
	end := s.seg.protected[i].End
	for _, p := range s.seg.protected[i+1:] {
		if p.Start > end || p.Kind != OpenTag && p.Kind != CloseTag {
			break
		}
		end = p.End
	}
	return first(s.seg.text[end:])
}

func (s *stripper) adopt(e *element) {
	parent := s.stack[len(s.stack)-1]
	parent.children = append(parent.children, e)
	s.markup.nodes++
}

// pop ends the innermost element. One with nothing but spaces in it becomes a point.
func (s *stripper) pop(closeTag string) {
	e := s.stack[len(s.stack)-1]
	s.stack = s.stack[:len(s.stack)-1]
	e.End, e.close = s.plain.Len(), closeTag
	if !isBlank(e.Of(s.plain.String())) {
		return
	}
	for _, child := range e.children {
		e.open += child.open
	}
	*e = element{Span: Span{e.Start, e.Start}, open: e.open + closeTag}
}
