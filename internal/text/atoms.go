package text

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Atom is a part of a text that must come back as it is.
type Atom struct {
	Span
	Kind Kind
}

// A Kind is the part that an atom plays in its sentence.
type Kind uint8

// A Word takes the place of one, as a URL or a placeholder does. An Ornament, such as an
// emoji, is no part of the grammar. Open and Close are tags around some words.
const (
	Word Kind = iota
	Ornament
	Open
	Close
)

// Atoms returns the atoms of s, in order.
func Atoms(s string) []Atom {
	if isPlain(s) {
		return nil
	}
	return findAtoms(s)
}

func findAtoms(s string) []Atom { return united(findPatterns(s, findSymbols(s, findEnclosed(s, nil)))) }

// isPlain reports whether s is short, and has only ASCII letters, spaces and commas, but for
// one mark at its end. Many sentences are, and they need no search for atoms or for other ends.
func isPlain(s string) bool {
	if len(s) > maxWordBytes {
		return false
	}
	for i := range len(s) {
		c := s[i]
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && c != ' ' && c != ',' {
			return i == len(s)-1 && (c == '.' || c == '?' || c == '!')
		}
	}
	return true
}

// Prose yields the parts of s around its atoms.
func Prose(s string) iter.Seq[Span] { return between(Span{0, len(s)}, Atoms(s)) }

func between(span Span, atoms []Atom) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start := span.Start
		for _, a := range atoms {
			if !yield(Span{start, a.Start}) {
				return
			}
			start = a.End
		}
		yield(Span{start, span.End})
	}
}

// united sorts atoms, and makes one of those that overlap.
func united(atoms []Atom) []Atom {
	slices.SortStableFunc(atoms, func(a, b Atom) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	all := atoms[:0]
	for _, a := range atoms {
		switch n := len(all) - 1; {
		case n < 0 || a.Start >= all[n].End:
			all = append(all, a)
		case a.End > all[n].End:
			all[n].End, all[n].Kind = a.End, Word
		}
	}
	return all
}

// within returns the atoms that start in the span.
func within(atoms []Atom, span Span) []Atom {
	at := func(position int) int {
		i, _ := slices.BinarySearchFunc(atoms, position, func(a Atom, p int) int { return a.Start - p })
		return i
	}
	return atoms[at(span.Start):at(span.End)]
}

// findEnclosed adds the atoms that may hold spaces: tags, `code`, [[page names]], $(commands),
// $formulas$, and braces, which nest in ICU messages and templates.
func findEnclosed(s string, atoms []Atom) []Atom {
	var braces []int
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '<':
			if a, ok := tagAt(s, i); ok {
				atoms = append(atoms, a)
			}
		case '`':
			if n := strings.IndexAny(s[i+1:], "`\n\r"); n > 0 && s[i+1+n] == '`' && !inWord(last(s[:i])) {
				atoms = append(atoms, Atom{Span{i, i + n + 2}, Word})
				i += n + 1
			}
		case '[', '$':
			if n := enclosedAt(s[i:min(i+maxWordBytes, len(s))]); n > 0 && (s[i] == '[' || !inWord(last(s[:i]))) {
				atoms = append(atoms, Atom{Span{i, i + n}, Word})
				i += n - 1
			}
		case '{':
			braces = append(braces, i)
		case '}':
			if n := len(braces) - 1; n >= 0 {
				atoms, braces = append(atoms, braced(s, Span{braces[n], i + 1})), braces[:n]
			}
		case '\n':
			if rest := strings.TrimLeft(s[i+1:], " \t\r"); strings.HasPrefix(rest, "\n") {
				braces = braces[:0] // a stray brace must not hide whole paragraphs
			}
		}
	}
	return atoms
}

// enclosedAt returns the length of the page name, command or formula that s starts with, or 0.
func enclosedAt(s string) int {
	if n := strings.IndexAny(s, "\r\n"); n >= 0 {
		s = s[:n]
	}
	switch {
	case strings.HasPrefix(s, "[["):
		if n := 2 + strings.IndexAny(s[2:], "[]"); n > 2 && strings.HasPrefix(s[n:], "]]") {
			return n + 2
		}
	case strings.HasPrefix(s, "$("):
		for i, depth := 1, 0; i < len(s); i++ {
			if depth += strings.Count(s[i:i+1], "(") - strings.Count(s[i:i+1], ")"); depth == 0 {
				return i + 1
			}
		}
	case s[0] == '$' && (unicode.IsLetter(first(s[1:])) || first(s[1:]) == '\\'): // not an amount
		if n := 1 + strings.IndexByte(s[1:], '$'); n > 0 && s[n-1] != ' ' && !inWord(first(s[n+1:])) && !strings.ContainsAny(s[n+1:min(n+2, len(s))], "{(") {
			return n + 1
		}
	}
	return 0
}

func braced(s string, span Span) Atom {
	if strings.IndexByte(`#:.%\`, s[span.Start+1]) >= 0 { // {#anchor}, {% if %}, {\an8}
		return Atom{span, Ornament}
	}
	if span.Start > 0 && strings.IndexByte("$%#", s[span.Start-1]) >= 0 {
		span.Start--
	}
	return Atom{span, Word}
}

// findSymbols adds emoji, bullets, arrows and control characters.
func findSymbols(s string, atoms []Atom) []Atom {
	end := -1 // of the latest
	for i, r := range s {
		if r >= ' ' && r < 0x7f || !isSymbol(r) && (i != end || !modifies(r)) {
			continue
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case i == end:
			atoms[len(atoms)-1].End += size
		case r == emojiStyle && i > 0 && !unicode.IsSpace(last(s[:i])): // it makes an emoji of a plain character, such as a digit
			_, before := utf8.DecodeLastRuneInString(s[:i])
			atoms = append(atoms, Atom{Span{i - before, i + size}, Ornament})
		default:
			atoms = append(atoms, Atom{Span{i, i + size}, Ornament})
		}
		end = i + size
	}
	return atoms
}

const emojiStyle = '\uFE0F'

func isSymbol(r rune) bool {
	switch {
	case r == '•', r == '‣', r == '⁃', r == '⁇', r == emojiStyle, r == '\uFEFF', r >= '\uFFF9' && r <= '\uFFFF':
		return true
	case r >= '🀀' && r <= 0x1FAFF: // also the emoji that are newer than Go's tables
		return true
	case r >= '←':
		return unicode.In(r, unicode.So, unicode.Sk, unicode.Sm, unicode.Co)
	}
	return unicode.IsControl(r) && !unicode.IsSpace(r)
}

// modifies reports whether r belongs to the symbol before it, as a joiner or a flag's tag does.
func modifies(r rune) bool { return unicode.In(r, unicode.Cf, unicode.M) }
