package text

import (
	"slices"
	"strings"
	"unicode"
)

// tagAt returns the tag that starts at s[i], if one does.
func tagAt(s string, i int) (Atom, bool) {
	n := strings.IndexAny(s[i+1:], "<>\n\r")
	if n < 1 || s[i+1+n] != '>' {
		return Atom{}, false
	}
	span, inside := Span{i, i + n + 2}, s[i+1:i+1+n]
	name := strings.ToLower(tagName(span.Of(s)))
	switch start := first(inside); {
	case start == '/':
		return Atom{span, Close}, name != ""
	case start == '%', start == '?', strings.ContainsAny(name, "@/"):
		return Atom{span, Word}, true // a template's expression, or an address
	case start != '!' && !unicode.IsLetter(start) && (!unicode.IsDigit(start) || strings.Contains(inside, " ")):
		return Atom{}, false // x <3 or y> 4
	case start == '!', unicode.IsDigit(start) && strings.Contains(name, ":"), last(inside) == '/', name == "br", name == "hr", name == "img":
		return Atom{span, Ornament}, true
	}
	return Atom{span, Open}, true
}

func tagName(tag string) string {
	name := strings.Trim(tag, "</>")
	if n := strings.IndexAny(name, " \t."); n >= 0 { // WebVTT has <c.yellow>
		return name[:n]
	}
	return name
}

// Partners returns, for each atom, the index of the tag that closes or opens it, or -1.
func Partners(s string, atoms []Atom) []int {
	partners := make([]int, len(atoms))
	var open []int
	for i, a := range atoms {
		partners[i] = -1
		switch n := len(open) - 1; {
		case a.Kind == Open:
			open = append(open, i)
		case a.Kind == Close && n >= 0 && strings.EqualFold(tagName(a.Of(s)), tagName(atoms[open[n]].Of(s))):
			partners[i], partners[open[n]], open = open[n], i, open[:n]
		}
	}
	return partners
}

// A branch is one tag's place among the others.
type branch struct {
	tag, parent string
	filled      bool // something comes before the next tag
}

// outline describes how the tags nest. A translation may move a pair of tags, but must keep
// the outline. A tag with no partner counts as the parent of all that follow it.
func (p passage) outline() []branch {
	var branches []branch
	parents := []string{""}
	partners := Partners(p.text, p.atoms)
	for i, a := range p.atoms {
		switch {
		case a.Kind == Close && partners[i] >= 0:
			parents = parents[:len(parents)-1]
		case a.Kind == Open || a.Kind == Close:
			next := Atom{Span{p.End, p.End}, Close}
			if i+1 < len(p.atoms) {
				next = p.atoms[i+1]
			}
			filled := next.Kind == Word || hasContent(p.text[a.End:next.Start])
			branches = append(branches, branch{a.Of(p.text), parents[len(parents)-1], filled && a.Kind == Open})
			parents = append(parents, a.Of(p.text))
		}
	}
	slices.SortStableFunc(branches, func(a, b branch) int { return strings.Compare(a.tag, b.tag) })
	return branches
}

func hasContent(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
