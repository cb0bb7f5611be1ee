package glossary

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

// Find returns where the glossaries' terms match in a sentence, in order.
//
// A term matches whole words, in the case in which it is written. It may also have a capital at a
// sentence's start, and any capitals in a title. It matches no part of a protected span, such as
// an address or a variable. Of two matches that overlap, the longer wins, and then the one from
// the earlier glossary.
func Find(sentence string, glossaries ...*Glossary) []text.Term {
	f := finder{sentence: sentence, glossaries: glossaries}
	for start := range tokenStarts(sentence) {
		f.addLongest(text.Span{Start: start, End: len(sentence)})
	}
	if len(f.byLength) == 0 {
		return nil
	}

	var terms []text.Term
	isTaken := make([]bool, len(sentence))
	for length := len(f.byLength) - 1; length > 0; length-- {
		candidates := f.byLength[length]
		slices.SortFunc(candidates, byStart)
		for _, t := range candidates {
			free := slices.Index(isTaken[t.Start:t.End], true)
			if free >= 0 {
				f.addLongest(text.Span{Start: t.Start, End: t.Start + free})
				continue
			}
			for i := t.Start; i < t.End; i++ {
				isTaken[i] = true
			}
			terms = append(terms, t)
		}
	}
	slices.SortFunc(terms, byStart)
	return terms
}

func byStart(a, b text.Term) int { return a.Start - b.Start }

// A finder collects the matches in a sentence.
type finder struct {
	sentence   string
	glossaries []*Glossary
	byLength   [][]text.Term // the candidates, by how many characters their terms have
	hits       []hit         // reused by addLongest

	// These are worked out at the first candidate, since most sentences have none.
	isAnalyzed bool
	protected  []text.ProtectedSpan
	starts     []int // see sentenceStarts
	isTitle    bool
}

// addLongest adds the longest match that starts where the span does and lies within it, if there is one.
func (f *finder) addLongest(within text.Span) {
	f.hits = f.hits[:0]
	for _, g := range f.glossaries {
		f.hits = g.appendHits(f.hits, f.sentence[:within.End], within.Start)
	}
	slices.SortStableFunc(f.hits, func(a, b hit) int { return b.end - a.end })
	for _, h := range f.hits {
		span := text.Span{Start: within.Start, End: h.end}
		i := f.choose(span, h.terms)
		if i < 0 {
			continue
		}
		length := utf8.RuneCountInString(h.key)
		for len(f.byLength) <= length {
			f.byLength = append(f.byLength, nil)
		}
		f.byLength[length] = append(f.byLength[length], text.Term{Span: span, Target: targetFor(span.Of(f.sentence), h.terms[i])})
		return
	}
}

// targetFor returns what a term comes out as, where the text has it as written.
func targetFor(written string, t Term) string {
	isShouted := written == strings.ToUpper(written) && normalize(written) != text.Capitalize(t.Source)
	switch {
	case t.Target == "":
		return written
	case isShouted:
		return strings.ToUpper(t.Target)
	}
	return t.Target
}

// choose returns the index of the term that matches a span with its words, or -1. One in the same case comes first.
func (f *finder) choose(span text.Span, terms []Term) int {
	if !f.isAnalyzed {
		f.isAnalyzed = true
		f.protected = text.ProtectedSpans(f.sentence)
		f.starts, f.isTitle = sentenceStarts(f.sentence, f.protected), isTitle(f.sentence, f.protected)
	}
	if f.cutsProtected(span) {
		return -1
	}
	written := normalize(span.Of(f.sentence))
	exact := slices.IndexFunc(terms, func(t Term) bool { return t.Source == written })
	_, isAtStart := slices.BinarySearch(f.starts, span.Start)
	switch {
	case exact >= 0:
		return exact
	case f.isTitle:
		return slices.IndexFunc(terms, func(t Term) bool { return onlyAddsCapitals(t.Source, written) })
	case isAtStart:
		return slices.IndexFunc(terms, func(t Term) bool { return text.Capitalize(t.Source) == written })
	}
	return -1
}

// cutsProtected reports whether a span overlaps a protected span, other than by holding a whole
// word such as "Node.js".
func (f *finder) cutsProtected(span text.Span) bool {
	i, _ := slices.BinarySearchFunc(f.protected, span.Start+1, func(p text.ProtectedSpan, at int) int { return p.End - at })
	for _, p := range f.protected[i:] {
		if p.Start >= span.End {
			break
		}
		if p.Start < span.Start || p.End > span.End || p.Kind != text.Word {
			return true
		}
	}
	return false
}

// sentenceStarts returns the offsets of the words that have a capital because of their place:
// the first, and those after a colon, a sentence's end or an opening quotation mark.
func sentenceStarts(s string, protected []text.ProtectedSpan) (starts []int) {
	isStart, previous := true, ' '
	for i, r := range s {
		for len(protected) > 0 && protected[0].End <= i {
			protected = protected[1:]
		}
		switch {
		case len(protected) > 0 && protected[0].Start <= i && protected[0].Kind != text.Word:
			continue
		case text.IsAlphanumeric(r):
			if isStart {
				starts = append(starts, i)
			}
			isStart = false
		case strings.ContainsRune(".!?:¿¡|", r), unicode.Is(unicode.Quotation_Mark, r) && unicode.IsSpace(previous):
			isStart = true
		}
		previous = r
	}
	return starts
}

// maxMinorWord is the length of the longest word that a title leaves in lower case, such as "with".
const maxMinorWord = 4

// isTitle reports whether s is in Title Case or in capitals, as headings and buttons often are.
func isTitle(s string, protected []text.ProtectedSpan) bool {
	if strings.HasSuffix(s, ".") && s != strings.ToUpper(s) {
		return false
	}
	for start := range tokenStarts(s) {
		for len(protected) > 0 && protected[0].End <= start {
			protected = protected[1:]
		}
		word := firstToken(s[start:])
		first, _ := utf8.DecodeRuneInString(word)
		isProtected := len(protected) > 0 && protected[0].Start <= start
		if !isProtected && unicode.IsLower(first) && utf8.RuneCountInString(word) > maxMinorWord {
			return false
		}
	}
	return true
}

// onlyAddsCapitals reports whether written, which differs from source only in case, keeps all its capitals.
func onlyAddsCapitals(source, written string) bool {
	for _, s := range source {
		w, size := utf8.DecodeRuneInString(written)
		if s != w && !unicode.IsLower(s) {
			return false
		}
		written = written[size:]
	}
	return true
}
