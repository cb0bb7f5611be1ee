package text

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Term is a span of a sentence that must be translated as Target.
type Term struct {
	Span
	Target string
}

// Capitalize returns s with a capital first letter.
func Capitalize(s string) string {
	r, size := utf8.DecodeRuneInString(s)
	if !unicode.IsLower(r) {
		return s
	}
	return string(unicode.ToTitle(r)) + s[size:]
}

// substitute puts each term's target in its span of s. It returns where they are then, and how the
// rest has moved. The terms are in order, and do not overlap.
func substitute(s string, terms []Term) (_ string, placed []Term, moved offsetMap) {
	var b strings.Builder
	write := func(s string, from Span) Span {
		if InWord(last(b.String())) && InWord(first(s)) { // Words that touched in a script without spaces need one now.
			b.WriteByte(' ')
		}
		to := Span{b.Len(), b.Len() + len(s)}
		moved.add(from, to)
		b.WriteString(s)
		return to
	}
	end := 0
	for _, t := range terms {
		write(s[end:t.Start], Span{end, t.Start})
		placed = append(placed, Term{write(t.Target, t.Span), t.Target})
		end = t.End
	}
	write(s[end:], Span{end, len(s)})
	return b.String(), placed, moved
}

// A termSearch finds where terms belong in a translation that has no markup.
type termSearch struct {
	translation string
	tokens      []token
	// found has each term's span of the translation, or else an empty one.
	found []Term
}

// findTargets looks for a different occurrence of each term's target, as whole words. It prefers long
// targets, which may hold short ones, and then the right case.
func findTargets(translation string, terms []Term) *termSearch {
	s := &termSearch{translation: translation, tokens: tokenize(translation), found: make([]Term, len(terms))}
	longestFirst := make([]int, len(terms))
	for i, t := range terms {
		longestFirst[i], s.found[i].Target = i, t.Target
	}
	slices.SortStableFunc(longestFirst, func(a, b int) int { return len(terms[b].Target) - len(terms[a].Target) })
	for _, i := range longestFirst {
		exact := s.find(terms[i].Target, func(a, b string) bool { return a == b })
		s.found[i].Span = cmp.Or(exact, s.find(terms[i].Target, strings.EqualFold))
	}
	return s
}

func (s *termSearch) find(target string, equal func(a, b string) bool) Span {
	for _, t := range s.tokens {
		span := Span{t.Start, t.Start + len(target)}
		if span.End > len(s.translation) || !equal(span.Of(s.translation), target) || s.isTaken(span) {
			continue
		}
		if _, endsWord := slices.BinarySearchFunc(s.tokens, span.End, func(t token, end int) int { return t.End - end }); endsWord {
			return span
		}
	}
	return Span{}
}

func (s *termSearch) isTaken(span Span) bool {
	return slices.ContainsFunc(s.found, func(t Term) bool { return t.overlap(span) > 0 })
}

// missing returns those of the terms that have no place yet.
func (s *termSearch) missing(terms []Term) (missing []Term) {
	for i, t := range terms {
		if s.found[i].len() == 0 {
			missing = append(missing, t)
		}
	}
	return missing
}

// findAligned gives each missing term the words that come from it alone, if there are such.
func (s *termSearch) findAligned(source string, terms []Term, links []Link) {
	origins := findOrigins(source, s.translation, s.tokens, links)
	for i, term := range terms {
		if s.found[i].len() > 0 {
			continue
		}
		span := s.wordsFrom(term.Span, origins)
		if !s.isTaken(span) && !isCompound(span.Of(s.translation), term.Target) {
			s.found[i].Span = span
		}
	}
}

// wordsFrom returns the run of words that come from a span of the source. It is empty if there
// are none, or if something else is among them.
func (s *termSearch) wordsFrom(source Span, origins [][]origin) Span {
	const leastWeight = 0.5
	var words []int
	isForeign := make([]bool, len(s.tokens))
	for i, t := range s.tokens {
		inside, outside := 0.0, 0.0
		for _, from := range origins[i] {
			if from.overlap(source) > 0 {
				inside += from.weight
			} else {
				outside += from.weight
			}
		}
		isForeign[i] = t.isProtected || 2*outside > inside || t.isPunctuation && t.Of(s.translation) != "-"
		if !isForeign[i] && inside >= leastWeight {
			words = append(words, i)
		}
	}
	// An article or a preposition often aligns to the noun after it, and must stay.
	isLong := func(i int) bool { return utf8.RuneCountInString(s.tokens[i].Of(s.translation)) > maxArticleLetters }
	words = words[max(slices.IndexFunc(words, isLong), 0):]
	if len(words) == 0 || slices.Contains(isForeign[words[0]:words[len(words)-1]], true) {
		return Span{}
	}
	return Span{s.tokens[words[0]].Start, s.tokens[words[len(words)-1]].End}
}

// maxArticleLetters is the length of most articles and prepositions, and of most endings.
const maxArticleLetters = 3

// replacesAfterArticle reports whether a term takes the place of other words that follow a short one, such as an article.
func (s *termSearch) replacesAfterArticle() bool {
	return slices.ContainsFunc(s.found, func(t Term) bool {
		before := strings.TrimRight(s.translation[:t.Start], " '’")
		word := before[len(strings.TrimRightFunc(before, unicode.IsLetter)):]
		const mostLetters = 5 // as in "einem"
		return !strings.EqualFold(t.Of(s.translation), t.Target) && word != "" && utf8.RuneCountInString(word) <= mostLetters
	})
}

// isCompound reports whether a word has a target in it and more than an ending, which replacing the word would lose.
func isCompound(word, target string) bool {
	rest := strings.Replace(strings.ToLower(word), strings.ToLower(target), "", 1)
	return len(rest) < len(word) && utf8.RuneCountInString(rest) > maxArticleLetters
}

// write returns the translation with each term that has a place spelled as its target, and the links
// moved to suit. A target in lower case gets a capital at the start if mayCapitalize says so.
func (s *termSearch) write(links []Link, mayCapitalize func(term int) bool) (string, []Link) {
	var edits []Term
	for i, t := range s.found {
		if !HasContent(s.translation[:t.Start]) && mayCapitalize(i) {
			t.Target = Capitalize(t.Target)
		}
		if t.len() > 0 && t.Of(s.translation) != t.Target {
			edits = append(edits, t)
		}
	}
	if edits == nil {
		return s.translation, links
	}
	slices.SortFunc(edits, func(a, b Term) int { return a.Start - b.Start })
	translation, _, moved := substitute(s.translation, edits)
	return translation, followLinks(links, nil, moved)
}
