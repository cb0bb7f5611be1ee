package text

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A placeholderStyle is the prefix and suffix around a placeholder's number. It has one pair
// for a placeholder that replaces a word, and another for a tag or a decoration.
type placeholderStyle struct{ word, other [2]string }

// placeholderStyles are tried in order. A model that loses one often keeps the next.
var placeholderStyles = [...]placeholderStyle{
	{word: [2]string{"X", ""}, other: [2]string{"[", "]"}},
	{word: [2]string{"[", "]"}, other: [2]string{"#", "#"}},
}

// placeholderPattern matches every style, with the changes of case and spacing that a model may make.
var placeholderPattern = regexp.MustCompile(`\b[Xx]\d{1,2}\b|\[ ?\d{1,2} ?\]|# ?\d{1,2} ?#`)

// Placeholders returns what looks like a placeholder in a text that goes to a model.
func Placeholders(s string) []string { return placeholderPattern.FindAllString(s, -1) }

// A group is the protected spans that share a placeholder, because only spaces separate them.
type group []ProtectedSpan

func (g group) span() Span { return Span{g[0].Start, g[len(g)-1].End} }

func (g group) isWord() bool {
	return slices.ContainsFunc(g, func(p ProtectedSpan) bool { return p.Kind == Word })
}

// isBetweenWords reports whether a group is one decoration that stands as a word does, like the
// heart in "I do not ❤️ it". A model that takes it for a footnote garbles the grammar around it.
func (seg segment) isBetweenWords(g group) bool {
	before, hasSpaceBefore := strings.CutSuffix(seg.text[seg.Start:g[0].Start], " ")
	after, hasSpaceAfter := strings.CutPrefix(seg.text[g[0].End:seg.End], " ")
	return len(g) == 1 && g[0].Kind == Decoration && hasSpaceBefore && hasSpaceAfter && InWord(last(before)) && InWord(first(after))
}

func (seg segment) groups() (groups []group) {
	start := 0
	for i, p := range seg.protected {
		if i+1 == len(seg.protected) || !isBlank(seg.text[p.End:seg.protected[i+1].Start]) {
			groups = append(groups, seg.protected[start:i+1])
			start = i + 1
		}
	}
	return groups
}

// withLookalikes adds to the protected spans the text that would be mistaken for a placeholder, if there will be any.
func (seg segment) withLookalikes(protected []ProtectedSpan) []ProtectedSpan {
	if len(protected) == 0 {
		return nil
	}
	s := seg.text
	for prose := range between(seg.Span, protected) {
		for _, m := range placeholderPattern.FindAllStringIndex(prose.Of(s), -1) {
			protected = append(protected, ProtectedSpan{Span{prose.Start + m[0], prose.Start + m[1]}, Word})
		}
	}
	return mergeOverlapping(protected)
}

// withoutPlaceholders overwrites the placeholders in the segment's input or answer, whose digits are no numbers. It keeps the length.
func (seg segment) withoutPlaceholders(s string) string {
	if len(seg.protected) == 0 {
		return s
	}
	return placeholderPattern.ReplaceAllStringFunc(s, func(m string) string { return strings.Repeat("_", len(m)) })
}

// mergesWithPlaceholder reports whether a placeholder needs a space to keep it apart from r.
func mergesWithPlaceholder(r rune) bool { return InWord(r) || r == '_' || r == '#' }

// withPlaceholders returns the segment as a model will see it, with placeholders for its protected spans.
// It records in back, unless that is nil, where each part of the result came from.
func (seg segment) withPlaceholders(style placeholderStyle, back *offsetMap) string {
	if len(seg.protected) == 0 {
		back.add(Span{0, seg.len()}, seg.Span)
		return seg.String()
	}
	var b strings.Builder
	write := func(s string, from Span) {
		back.add(Span{b.Len(), b.Len() + len(s)}, from)
		b.WriteString(s)
	}
	end := seg.Start
	for i, g := range seg.groups() {
		span, affixes := g.span(), style.other
		if g.isWord() || seg.isBetweenWords(g) {
			affixes = style.word
		}
		write(seg.text[end:span.Start], Span{end, span.Start})
		if mergesWithPlaceholder(last(seg.text[seg.Start:span.Start])) {
			b.WriteByte(' ')
		}
		write(affixes[0]+strconv.Itoa(i+1)+affixes[1], span)
		if mergesWithPlaceholder(first(seg.text[span.End:seg.End])) {
			b.WriteByte(' ')
		}
		end = span.End
	}
	write(seg.text[end:seg.End], Span{end, seg.End})
	return b.String()
}

// restore puts the protected spans back into a translation that has placeholders. It fails unless
// each placeholder is there once, and the tags still nest as they did. It records in moved, unless
// that is nil, where each part of the translation went.
func (seg segment) restore(translation string, moved *offsetMap) (_ string, ok bool) {
	if len(seg.protected) == 0 {
		moved.add(Span{0, len(translation)}, Span{0, len(translation)})
		return translation, true
	}
	groups := seg.groups()
	matches := placeholderPattern.FindAllStringIndex(translation, -1)
	if len(matches) != len(groups) {
		return "", false
	}

	var b strings.Builder
	writeProse := func(prose Span, after, before spacing) {
		spaced := respace(prose.Of(translation), after, before)
		isSpace := func(r rune) bool { return r == ' ' }
		moved.add(prose.trimmed(translation, isSpace), Span{0, len(spaced)}.trimmed(spaced, isSpace).shifted(b.Len()))
		b.WriteString(spaced)
	}
	var protected []ProtectedSpan
	seen := make([]bool, len(groups))
	end, before := 0, spacing{}
	for _, m := range matches {
		n, _ := strconv.Atoi(strings.Trim(translation[m[0]:m[1]], "Xx[]# "))
		if n < 1 || n > len(groups) || seen[n-1] {
			return "", false
		}
		seen[n-1] = true
		g := groups[n-1]
		span := g.span()
		left, right := seg.spacingAround(g)
		writeProse(Span{end, m[0]}, before, left)
		moved.add(Span{m[0], m[1]}, span.shifted(b.Len()-span.Start))
		for _, p := range g {
			protected = append(protected, ProtectedSpan{p.shifted(b.Len() - span.Start), p.Kind})
		}
		b.WriteString(span.Of(seg.text))
		end, before = m[1], right
	}
	writeProse(Span{end, len(translation)}, before, spacing{})
	result := segment{text: b.String(), Span: Span{0, b.Len()}, protected: protected}
	return result.text, slices.Equal(result.tagNesting(), seg.tagNesting())
}

// A spacing says whether a group touched the text on one side of it, or had a space there.
// The zero value leaves the choice to the model.
type spacing struct{ tight, spaced bool }

func (seg segment) spacingAround(g group) (left, right spacing) {
	span := g.span()
	of := func(neighbour rune, inside bool) spacing {
		space := unicode.IsSpace(neighbour)
		return spacing{tight: !space && (inside || mergesWithPlaceholder(neighbour)), spaced: space}
	}
	left = of(last(seg.text[seg.Start:span.Start]), g[0].Kind == CloseTag)
	right = of(first(seg.text[span.End:seg.End]), g[len(g)-1].Kind == OpenTag)
	return left, right
}

// respace gives the prose between two placeholders the spacing that their protected spans had.
func respace(prose string, after, before spacing) string {
	if prose != "" && isBlank(prose) && (!after.tight || !before.tight) {
		return prose
	}
	if after.tight {
		prose = strings.TrimLeft(prose, " ")
	} else if after.spaced && InWord(first(prose)) {
		prose = " " + prose
	}
	if before.tight {
		prose = strings.TrimRight(prose, " ")
	} else if before.spaced && InWord(last(prose)) {
		prose += " "
	}
	return prose
}
