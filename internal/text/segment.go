package text

import (
	"strings"
	"unicode"
)

// A segment is a part of a text, with the protected spans in it.
type segment struct {
	text string // the whole text, which the spans refer to
	Span
	protected []ProtectedSpan
}

func wholeSegment(s string) segment {
	return segment{text: s, Span: Span{0, len(s)}, protected: ProtectedSpans(s)}
}

func (seg segment) String() string { return seg.Of(seg.text) }

func (seg segment) part(span Span) segment {
	return segment{text: seg.text, Span: span, protected: Within(seg.protected, span)}
}

// hasProse reports whether there is anything to translate.
func (seg segment) hasProse() bool {
	for prose := range between(seg.Span, seg.protected) {
		if strings.ContainsFunc(prose.Of(seg.text), unicode.IsLetter) {
			return true
		}
	}
	return false
}

// trimmed leaves out what a model need not see at either end: spaces, decorations, tags around
// the whole, and tags whose partners are elsewhere. A model may lose any placeholder, so fewer is safer.
func (seg segment) trimmed() segment {
	seg.Span = seg.withoutSeparators(seg.protected)
	if len(seg.protected) == 0 {
		return seg
	}
	partners := MatchTags(seg.text, seg.protected)
	i, j := 0, len(seg.protected)-1
	for i <= j {
		leads, trails := seg.protected[i].Start == seg.Start, seg.protected[j].End == seg.End
		switch {
		case leads && seg.isDetachable(i, partners[i]):
			seg.Start = seg.protected[i].End
			i++
		case trails && seg.isDetachable(j, partners[j]):
			seg.End = seg.protected[j].Start
			j--
		case leads && trails && partners[i] == j:
			seg.Span = Span{seg.protected[i].End, seg.protected[j].Start}
			i, j = i+1, j-1
		default:
			seg.protected = seg.protected[i : j+1]
			return seg
		}
		seg.Span = seg.withoutSeparators(seg.protected[i : j+1])
	}
	seg.protected = nil
	return seg
}

// withoutSeparators trims the span, but not into the protected spans: a URL may end with a bar.
func (seg segment) withoutSeparators(protected []ProtectedSpan) Span {
	span := seg.Span.trimmed(seg.text, isSeparator)
	if len(protected) == 0 {
		return span
	}
	return Span{min(span.Start, protected[0].Start), max(span.End, protected[len(protected)-1].End)}
}

// isDetachable reports whether protected span i can be trimmed without changing the grammar.
func (seg segment) isDetachable(i, partner int) bool {
	p := seg.protected[i]
	if rest := seg.text[p.End:seg.End]; p.Kind == OpenTag && strings.HasPrefix(rest, " ") && unicode.IsLower(first(rest[1:])) {
		return false // The tag is the subject, as in "<name> has left."
	}
	return p.Kind != Word && partner < 0
}

// isSeparator reports whether r only separates items, as in a menu or a table.
func isSeparator(r rune) bool { return unicode.IsSpace(r) || r == '|' || r == '·' }
