package text

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A spelling is how a numbered stand-in is written: one way where it takes the place of a
// word, and another where it takes that of a tag or an ornament.
type spelling struct{ word, other [2]string }

// spellings are tried in order. A model that loses one often keeps the next.
var spellings = [...]spelling{
	{word: [2]string{"X", ""}, other: [2]string{"[", "]"}},
	{word: [2]string{"[", "]"}, other: [2]string{"#", "#"}},
}

// standIns finds every spelling, as loosely as a model may give it back.
var standIns = regexp.MustCompile(`\b[Xx]\d{1,2}\b|\[ ?\d{1,2} ?\]|# ?\d{1,2} ?#`)

// A group is the atoms that share a stand-in, since only spaces part them.
type group []Atom

func (g group) span() Span { return Span{g[0].Start, g[len(g)-1].End} }

func (g group) isWord() bool {
	return slices.ContainsFunc(g, func(a Atom) bool { return a.Kind == Word })
}

func (p passage) groups() (groups []group) {
	start := 0
	for i, a := range p.atoms {
		if i+1 == len(p.atoms) || !isBlank(p.text[a.End:p.atoms[i+1].Start]) {
			groups, start = append(groups, p.atoms[start:i+1]), i+1
		}
	}
	return groups
}

// findLookalikes adds what would be taken for a stand-in, if there are to be any.
func findLookalikes(s string, atoms []Atom) []Atom {
	if len(atoms) == 0 {
		return nil
	}
	for prose := range between(Span{0, len(s)}, atoms) {
		for _, m := range standIns.FindAllStringIndex(prose.Of(s), -1) {
			atoms = append(atoms, Atom{Span{prose.Start + m[0], prose.Start + m[1]}, Word})
		}
	}
	return united(atoms)
}

// touches reports whether a stand-in needs a space to keep it apart from r.
func touches(r rune) bool { return inWord(r) || r == '_' || r == '#' }

// protected returns the passage as a model is to see it, with stand-ins for its atoms.
func (p passage) protected(sp spelling) string {
	if len(p.atoms) == 0 {
		return p.String()
	}
	var b strings.Builder
	end := p.Start
	for i, g := range p.groups() {
		span, form := g.span(), sp.other
		if g.isWord() {
			form = sp.word
		}
		b.WriteString(p.text[end:span.Start])
		if touches(last(p.text[p.Start:span.Start])) {
			b.WriteByte(' ')
		}
		b.WriteString(form[0] + strconv.Itoa(i+1) + form[1])
		if touches(first(p.text[span.End:p.End])) {
			b.WriteByte(' ')
		}
		end = span.End
	}
	b.WriteString(p.text[end:p.End])
	return b.String()
}

// restored puts the atoms back into a translation of the protected passage. It fails unless
// each stand-in is there once, and the tags still nest as they did.
func (p passage) restored(translation string) (_ string, ok bool) {
	if len(p.atoms) == 0 {
		return translation, true
	}
	groups, matches := p.groups(), standIns.FindAllStringIndex(translation, -1)
	if len(matches) != len(groups) {
		return "", false
	}

	var b strings.Builder
	var atoms []Atom
	seen := make([]bool, len(groups))
	end, before := 0, side{}
	for _, m := range matches {
		n, _ := strconv.Atoi(strings.Trim(translation[m[0]:m[1]], "Xx[]# "))
		if n < 1 || n > len(groups) || seen[n-1] {
			return "", false
		}
		seen[n-1] = true
		g, span := groups[n-1], groups[n-1].span()
		left, right := p.sides(g)
		b.WriteString(fitted(translation[end:m[0]], before, left))
		for _, a := range g {
			shift := b.Len() - span.Start
			atoms = append(atoms, Atom{Span{a.Start + shift, a.End + shift}, a.Kind})
		}
		b.WriteString(span.Of(p.text))
		end, before = m[1], right
	}
	b.WriteString(fitted(translation[end:], before, side{}))
	result := passage{b.String(), Span{0, b.Len()}, atoms}
	return result.text, slices.Equal(result.outline(), p.outline())
}

// A side says how a group met the text beside it. The zero value leaves that to the model.
type side struct{ tight, spaced bool }

func (p passage) sides(g group) (left, right side) {
	span := g.span()
	of := func(neighbour rune, inside bool) side {
		space := unicode.IsSpace(neighbour)
		return side{tight: !space && (inside || touches(neighbour)), spaced: space}
	}
	return of(last(p.text[p.Start:span.Start]), g[0].Kind == Close), of(first(p.text[span.End:p.End]), g[len(g)-1].Kind == Open)
}

// fitted gives the prose between two stand-ins the spacing that their atoms had.
func fitted(prose string, after, before side) string {
	if prose != "" && isBlank(prose) && (!after.tight || !before.tight) {
		return prose
	}
	if after.tight {
		prose = strings.TrimLeft(prose, " ")
	} else if after.spaced && inWord(first(prose)) {
		prose = " " + prose
	}
	if before.tight {
		prose = strings.TrimRight(prose, " ")
	} else if before.spaced && inWord(last(prose)) {
		prose += " "
	}
	return prose
}
