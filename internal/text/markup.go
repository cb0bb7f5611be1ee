package text

import (
	"slices"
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
	plain     string
	protected []ProtectedSpan // of plain
	root      element
	nodes     int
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

// linkBytesPerByte allows an answer a link for each token, of about three bytes, in the engine's form and in ours.
const linkBytesPerByte = 2 * int(unsafe.Sizeof(Link{})) / 3

func (m *markup) bytes() int {
	const pointerBytes = 16 // with the spare room of its slice
	protectedBytes := cap(m.protected) * int(unsafe.Sizeof(ProtectedSpan{}))
	return int(unsafe.Sizeof(*m)) + protectedBytes + len(m.plain)*(1+linkBytesPerByte) + m.nodes*(int(unsafe.Sizeof(element{}))+pointerBytes)
}

// without returns the sentence without its markup, which may be nil.
func (m *markup) without(sentence string) string {
	if m == nil {
		return sentence
	}
	return m.plain
}

// restore puts the sentence's markup, which may be nil, into a translation of the rest.
func (m *markup) restore(sentence, translation string, links []Link) string {
	switch {
	case m == nil:
		return translation
	case translation == m.plain:
		return sentence
	}
	return m.project(translation, links)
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
	s.markup.plain, s.markup.protected = s.plain.String(), slices.Clone(s.kept)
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
	written, before, after := p.Of(s.seg.text), last(s.plain.String()), first(s.textAfter(i))
	switch {
	case p.Kind == Decoration && at > 0 && !unicode.IsSpace(before) && !InWord(after):
		s.adopt(&element{Span: Span{at, at}, open: written})
	case p.Kind == Word, p.Kind == Decoration:
		s.plain.WriteString(written)
		s.kept = append(s.kept, ProtectedSpan{Span{at, s.plain.Len()}, p.Kind})
	case InWord(before) && InWord(after) && !s.stylesPartOfWord(i):
		return false // The tag separates two words, or marks a subscript or a footnote.
	case p.Kind == OpenTag && s.isEmpty(i) && unicode.IsSpace(before) && !startsContent(after):
		return false // The element stands apart, as an icon does.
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
	default: // The element began in an earlier sentence, so it holds all that has come so far.
		root := &s.markup.root
		e := &element{children: root.children}
		root.children = nil
		s.adopt(e)
		s.stack = append(s.stack, e)
		s.pop(written)
	}
	return true
}

// stylesPartOfWord reports whether tag i, which has letters or digits on both sides, is within one word, as in "<b>H</b>ello".
func (s *stripper) stylesPartOfWord(i int) bool {
	const leastWordLetters = 3
	plain, rest := s.plain.String(), s.textAfter(i)
	head, tail := plain[len(strings.TrimRightFunc(plain, InWord)):], rest[:wordLength(rest)]
	p := s.seg.protected[i]
	// Two elements that touch, such as a menu's items, hold a word each.
	meetsNext := p.Kind == CloseTag && i+1 < len(s.seg.protected) && s.seg.protected[i+1].Kind == OpenTag && s.seg.protected[i+1].Start == p.End
	isTwoWords := meetsNext && min(len(head), len(tail)) >= leastWordLetters
	// A subscript ends a word after a short symbol, as in "x<sub>n</sub>".
	isSubscript := p.Kind == OpenTag && len(head) < leastWordLetters && s.partners[i] >= 0 && !InWord(first(s.textAfter(s.partners[i])))
	return unicode.IsLetter(last(head)) && unicode.IsLower(first(tail)) && !isTwoWords && !isSubscript
}

// isEmpty reports whether open tag i has only spaces before its partner.
func (s *stripper) isEmpty(i int) bool {
	return s.partners[i] == i+1 && isBlank(s.seg.text[s.seg.protected[i].End:s.seg.protected[i+1].Start])
}

func startsContent(r rune) bool {
	return IsAlphanumeric(r) || unicode.In(r, unicode.Ps, unicode.Pi, unicode.Sc) || strings.ContainsRune(`"'¿¡`, r)
}

// textAfter returns what follows protected span i and any tags that touch it.
func (s *stripper) textAfter(i int) string {
	end := s.seg.protected[i].End
	for _, p := range s.seg.protected[i+1:] {
		if p.Start > end || p.Kind != OpenTag && p.Kind != CloseTag {
			break
		}
		end = p.End
	}
	return s.seg.text[end:]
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
