package text

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A ProtectedSpan is a part of a text that must come back as it is.
type ProtectedSpan struct {
	Span
	Kind Kind
}

// A Kind is the part that a protected span plays in its sentence.
type Kind uint8

const (
	// Word acts as a word of the sentence, as a URL or a variable does.
	Word Kind = iota
	// Decoration is no part of the grammar: an emoji, a bullet, an image or a footnote's number.
	Decoration
	// OpenTag comes before some words, as <b> does.
	OpenTag
	// CloseTag comes after them.
	CloseTag
)

// ProtectedSpans returns the protected spans of s, in order.
func ProtectedSpans(s string) []ProtectedSpan {
	if isPlain(s) {
		return nil
	}
	return findProtected(s)
}

func findProtected(s string) []ProtectedSpan {
	protected := findEnclosed(s)
	protected = findSymbols(s, protected)
	protected = findPatterns(s, protected)
	return mergeOverlapping(protected)
}

// isPlain reports whether s is short, and has only ASCII letters, spaces and commas, apart from
// a final . ? or !. Many sentences are plain, and need no search for protected spans or sentence ends.
func isPlain(s string) bool {
	if len(s) > maxWordBytes {
		return false
	}
	for i := range len(s) {
		c := s[i]
		if !isASCIILetter(rune(c)) && c != ' ' && c != ',' {
			return i == len(s)-1 && (c == '.' || c == '?' || c == '!')
		}
	}
	return true
}

// Prose yields the parts of s around its protected spans.
func Prose(s string) iter.Seq[Span] {
	// With the search inside the iterator, Prose is inlined, and a loop over it allocates nothing.
	return func(yield func(Span) bool) { between(Span{0, len(s)}, ProtectedSpans(s))(yield) }
}

// between yields the parts of a span around the protected spans in it.
func between(span Span, protected []ProtectedSpan) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start := span.Start
		for _, p := range protected {
			if !yield(Span{start, p.Start}) {
				return
			}
			start = p.End
		}
		yield(Span{start, span.End})
	}
}

// mergeOverlapping sorts the spans, and joins those that overlap.
func mergeOverlapping(protected []ProtectedSpan) []ProtectedSpan {
	slices.SortStableFunc(protected, func(a, b ProtectedSpan) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	all := protected[:0]
	for _, p := range protected {
		switch n := len(all) - 1; {
		case n < 0 || p.Start >= all[n].End:
			all = append(all, p)
		case p.End > all[n].End:
			all[n].End, all[n].Kind = p.End, Word
		}
	}
	return all
}

// Within returns the protected spans that start in the span.
func Within(protected []ProtectedSpan, span Span) []ProtectedSpan {
	at := func(position int) int {
		i, _ := slices.BinarySearchFunc(protected, position, func(p ProtectedSpan, at int) int { return p.Start - at })
		return i
	}
	return protected[at(span.Start):at(span.End)]
}

// findEnclosed returns the protected spans that may hold spaces: tags, `code`, [[page names]],
// $(commands), $formulas$, and braces, which nest in ICU messages and templates.
func findEnclosed(s string) (protected []ProtectedSpan) {
	var braces []int
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '<':
			if tag, ok := tagAt(s, i); ok {
				protected = append(protected, tag)
			}
		case '`':
			if n := strings.IndexAny(s[i+1:], "`\n\r"); n > 0 && s[i+1+n] == '`' && !InWord(last(s[:i])) {
				protected = append(protected, ProtectedSpan{Span{i, i + n + 2}, Word})
				i += n + 1
			}
		case '[', '$':
			if n := enclosedAt(s[i:min(i+maxWordBytes, len(s))]); n > 0 && (s[i] == '[' || !InWord(last(s[:i]))) {
				protected = append(protected, ProtectedSpan{Span{i, i + n}, Word})
				i += n - 1
			}
		case '{':
			braces = append(braces, i)
		case '}':
			if n := len(braces) - 1; n >= 0 {
				protected = append(protected, bracedSpan(s, Span{braces[n], i + 1}))
				braces = braces[:n]
			}
		case '\n':
			if rest := strings.TrimLeft(s[i+1:], " \t\r"); strings.HasPrefix(rest, "\n") {
				braces = braces[:0] // A stray brace must not hide whole paragraphs.
			}
		}
	}
	return protected
}

// enclosedAt returns the length of the page name, command or formula that s starts with, or 0.
func enclosedAt(s string) int {
	n := 0
	switch {
	case strings.HasPrefix(s, "[["):
		if end := 2 + strings.IndexAny(s[2:], "[]"); end > 2 && strings.HasPrefix(s[end:], "]]") {
			n = end + 2
		}
	case strings.HasPrefix(s, "$("):
		n = commandLength(s)
	case s[0] == '$' && (unicode.IsLetter(first(s[1:])) || first(s[1:]) == '\\'): // $5 is an amount.
		end := 1 + strings.IndexByte(s[1:], '$')
		next := first(s[end+1:])
		if end > 0 && s[end-1] != ' ' && !InWord(next) && next != '{' && next != '(' {
			n = end + 1
		}
	}
	if strings.ContainsAny(s[:n], "\r\n") {
		return 0
	}
	return n
}

// commandLength returns the length of the $(command) that s starts with, or 0 if it has no end.
func commandLength(s string) int {
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

func bracedSpan(s string, span Span) ProtectedSpan {
	if strings.IndexByte(`#:.%\`, s[span.Start+1]) >= 0 { // {#anchor}, {% if %}, {\an8}
		return ProtectedSpan{span, Decoration}
	}
	if span.Start > 0 && strings.IndexByte("$%#", s[span.Start-1]) >= 0 {
		span.Start--
	}
	return ProtectedSpan{span, Word}
}

// findSymbols adds emoji, bullets, arrows and control characters.
func findSymbols(s string, protected []ProtectedSpan) []ProtectedSpan {
	end := -1 // the end of the latest symbol
	for i, r := range s {
		if r >= ' ' && r < 0x7f || !isSymbol(r) && (i != end || !isSymbolModifier(r)) {
			continue
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case i == end:
			protected[len(protected)-1].End += size
		case r == emojiStyle && i > 0 && !unicode.IsSpace(last(s[:i])): // It makes an emoji of a digit or the like.
			_, before := utf8.DecodeLastRuneInString(s[:i])
			protected = append(protected, ProtectedSpan{Span{i - before, i + size}, Decoration})
		default:
			protected = append(protected, ProtectedSpan{Span{i, i + size}, Decoration})
		}
		end = i + size
	}
	return protected
}

const emojiStyle = '\uFE0F'

func isSymbol(r rune) bool {
	switch {
	case r == '•', r == '‣', r == '⁃', r == '⁇', r == emojiStyle, r == '\uFEFF', r >= '\uFFF9' && r <= '\uFFFF':
		return true
	case r >= '🀀' && r <= 0x1FAFF: // The range includes emoji that are newer than Go's tables.
		return true
	case r >= '←':
		return unicode.In(r, unicode.So, unicode.Sk, unicode.Sm, unicode.Co)
	}
	return unicode.IsControl(r) && !unicode.IsSpace(r)
}

// isSymbolModifier reports whether r belongs to the symbol before it, as a joiner or a flag's tag does.
func isSymbolModifier(r rune) bool { return unicode.In(r, unicode.Cf, unicode.M) }
