package text

import (
	"strings"
	"unicode"
)

// A passage is a part of a text, with the atoms in it.
type passage struct {
	text string // the whole, which the spans refer to
	Span
	atoms []Atom
}

func (p passage) String() string { return p.Of(p.text) }

func (p passage) part(span Span) passage { return passage{p.text, span, within(p.atoms, span)} }

// hasProse reports whether there is anything to translate.
func (p passage) hasProse() bool {
	for prose := range between(p.Span, p.atoms) {
		if strings.ContainsFunc(prose.Of(p.text), unicode.IsLetter) {
			return true
		}
	}
	return false
}

// trimmed leaves out what a model need not see at either end: spaces, ornaments, tags around
// the whole, and tags whose partners are elsewhere. Each stand-in is a chance to lose one.
func (p passage) trimmed() passage {
	p.Span = p.withoutSeparators(p.atoms)
	if len(p.atoms) == 0 {
		return p
	}
	partners := Partners(p.text, p.atoms)
	i, j := 0, len(p.atoms)-1
	for i <= j {
		leads, trails := p.atoms[i].Start == p.Start, p.atoms[j].End == p.End
		switch {
		case leads && p.isLoose(i, partners[i]):
			p.Start, i = p.atoms[i].End, i+1
		case trails && p.isLoose(j, partners[j]):
			p.End, j = p.atoms[j].Start, j-1
		case leads && trails && partners[i] == j:
			p.Start, p.End, i, j = p.atoms[i].End, p.atoms[j].Start, i+1, j-1
		default:
			p.atoms = p.atoms[i : j+1]
			return p
		}
		p.Span = p.withoutSeparators(p.atoms[i : j+1])
	}
	p.atoms = nil
	return p
}

// withoutSeparators trims the span, but not into the atoms: a URL may end with a bar.
func (p passage) withoutSeparators(atoms []Atom) Span {
	span := p.Span.trimmed(p.text, isSeparator)
	if len(atoms) == 0 {
		return span
	}
	return Span{min(span.Start, atoms[0].Start), max(span.End, atoms[len(atoms)-1].End)}
}

func (p passage) isLoose(i, partner int) bool {
	a := p.atoms[i]
	if rest := p.text[a.End:p.End]; a.Kind == Open && strings.HasPrefix(rest, " ") && unicode.IsLower(first(rest[1:])) {
		return false // <name> has left.
	}
	return a.Kind != Word && partner < 0
}

// isSeparator reports whether r parts things, as in a menu or a table, and says nothing itself.
func isSeparator(r rune) bool { return unicode.IsSpace(r) || r == '|' || r == '·' }
