package text

import (
	"slices"
	"strings"
	"unicode"
)

// tagAt returns the tag that starts at s[i], if one does.
func tagAt(s string, i int) (ProtectedSpan, bool) {
	n := strings.IndexAny(s[i+1:], "<>\n\r")
	if n < 1 || s[i+1+n] != '>' {
		return ProtectedSpan{}, false
	}
	span, inside := Span{i, i + n + 2}, s[i+1:i+1+n]
	name := tagName(span.Of(s))
	switch start := first(inside); {
	case start == '/':
		return ProtectedSpan{span, CloseTag}, name != ""
	case start == '%', start == '?', strings.ContainsAny(name, "@/"):
		return ProtectedSpan{span, Word}, true // a template's expression, or an address
	case start != '!' && !unicode.IsLetter(start) && (!unicode.IsDigit(start) || strings.Contains(inside, " ")):
		return ProtectedSpan{}, false // x <3 or y> 4
	case start == '!', unicode.IsDigit(start) && strings.Contains(name, ":"), last(inside) == '/',
		strings.EqualFold(name, "br"), strings.EqualFold(name, "hr"), strings.EqualFold(name, "img"):
		return ProtectedSpan{span, Decoration}, true
	}
	return ProtectedSpan{span, OpenTag}, true
}

func tagName(tag string) string {
	name := strings.Trim(tag, "</>")
	if n := strings.IndexAny(name, " \t."); n >= 0 { // WebVTT has <c.yellow>
		return name[:n]
	}
	return name
}

// tagStart returns enough of a tag to tell it from others. One tag may be compared with all that
// follow it, so comparing it whole would take quadratic time.
func tagStart(s string, tag ProtectedSpan) string {
	return s[tag.Start:min(tag.End, tag.Start+maxWordBytes)]
}

// MatchTags returns, for each protected span, the index of the tag that closes or opens it, or -1.
func MatchTags(s string, protected []ProtectedSpan) []int {
	partners := make([]int, len(protected))
	var open []int
	for i, p := range protected {
		partners[i] = -1
		switch n := len(open) - 1; {
		case p.Kind == OpenTag:
			open = append(open, i)
		case p.Kind == CloseTag && n >= 0 && strings.EqualFold(tagName(tagStart(s, p)), tagName(tagStart(s, protected[open[n]]))):
			partners[i], partners[open[n]] = open[n], i
			open = open[:n]
		}
	}
	return partners
}

// A tagPosition is one tag's place among the others.
type tagPosition struct {
	tag, parent string
	filled      bool // Some content comes before the next tag.
}

// tagNesting describes how the tags nest. A translation may move a pair of tags, but must keep
// their nesting. A tag with no partner counts as the parent of all that follow it.
func (seg segment) tagNesting() []tagPosition {
	var positions []tagPosition
	parents := []string{""}
	partners := MatchTags(seg.text, seg.protected)
	for i, p := range seg.protected {
		switch {
		case p.Kind == CloseTag && partners[i] >= 0:
			parents = parents[:len(parents)-1]
		case p.Kind == OpenTag || p.Kind == CloseTag:
			next := ProtectedSpan{Span{seg.End, seg.End}, CloseTag}
			if i+1 < len(seg.protected) {
				next = seg.protected[i+1]
			}
			filled := next.Kind == Word || HasContent(seg.text[p.End:next.Start])
			positions = append(positions, tagPosition{tag: p.Of(seg.text), parent: parents[len(parents)-1], filled: filled && p.Kind == OpenTag})
			parents = append(parents, tagStart(seg.text, p))
		}
	}
	slices.SortStableFunc(positions, func(a, b tagPosition) int { return strings.Compare(a.tag, b.tag) })
	return positions
}

// HasContent reports whether s has a letter or a digit.
func HasContent(s string) bool { return strings.ContainsFunc(s, IsAlphanumeric) }

// LoneTags returns the start and end tags among some protected spans of s that have no partner there.
func LoneTags(s string, protected []ProtectedSpan) (lone []Span) {
	for i, partner := range MatchTags(s, protected) {
		if p := protected[i]; partner < 0 && (p.Kind == OpenTag || p.Kind == CloseTag) {
			lone = append(lone, p.Span)
		}
	}
	return lone
}
