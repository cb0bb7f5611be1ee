package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxLoad is the most that a model is given at once. Small models were trained on short
	// sentences, and drop the end of one that takes more than about 80 tokens.
	maxLoad = 300
	// standInLoad is what each stand-in counts for, and so also bounds their number.
	standInLoad = 12
)

// load is a guess at the tokens in r, at four to a token. Digits and signs are often a token each.
func load(r rune) int {
	if r < utf8.RuneSelf && r != ' ' && !unicode.IsLetter(r) {
		return 3
	}
	return weight(r)
}

// A cut is a place where a sentence could be divided.
type cut struct {
	position int
	load     int // of all before it
	merit    int // from 0, inside a word, to 5
}

// cuts returns every place to divide the passage, and last its end.
func (p passage) cuts() (cuts []cut) {
	total, groups := 0, p.groups()
	for i := p.Start; i < p.End; {
		r, size := utf8.DecodeRuneInString(p.text[i:p.End])
		if before := p.text[p.Start:i]; i > p.Start && !unicode.IsSpace(r) && !unicode.IsMark(r) {
			cuts = append(cuts, cut{i, total, merit(before, p.text[i:p.End])})
		}
		if len(groups) > 0 && groups[0][0].Start == i {
			i, total, groups = groups[0].span().End, total+standInLoad, groups[1:]
		} else {
			i, total = i+size, total+load(r)
		}
	}
	return append(cuts, cut{position: p.End, load: total})
}

func merit(before, after string) int {
	trimmed := strings.TrimRightFunc(before, unicode.IsSpace)
	end := last(trimmed)
	if len(trimmed) == len(before) && (!Spaceless(end) || unicode.IsPunct(first(after))) {
		return 0
	}
	word, _, _ := strings.Cut(after[:min(len(after), 10)], " ")
	switch {
	case strings.ContainsRune(";:；：–—", end) || strings.HasSuffix(trimmed, " -"), isComma(end) && opensClause(word):
		return 5
	case isComma(end):
		return 4
	case opensClause(word):
		return 3
	case len(trimmed) < len(before):
		return 2
	}
	return 1
}

func opensClause(word string) bool {
	switch word {
	case "and", "but", "or", "which", "who", "that", "because", "while", "although", "when", "where", "after", "before", "if", "so":
		return true
	}
	return false
}

func (p passage) load() (total int) {
	for prose := range between(p.Span, p.atoms) {
		for _, r := range prose.Of(p.text) {
			total += load(r)
		}
	}
	return total + standInLoad*len(p.groups())
}

// clauses divides the passage into parts of like length, each with a load of at most limit
// if it can be divided at all.
func (p passage) clauses(limit int) (spans []Span) {
	cuts := p.cuts()
	end, from := cuts[len(cuts)-1], cut{position: p.Start}
	for len(cuts) > 1 && end.load-from.load > limit {
		left := end.load - from.load
		ideal := from.load + left/((left+limit-1)/limit)
		// Each step of merit is worth a fifth of the limit in unevenness.
		score := func(c cut) int { return c.merit*limit/5 - max(c.load-ideal, ideal-c.load) }
		best := 0
		for i, c := range cuts[:len(cuts)-1] {
			if c.load-from.load > limit {
				break
			}
			if cuts[best].load-from.load < limit/8 || score(c) > score(cuts[best]) {
				best = i
			}
		}
		spans = append(spans, Span{from.position, cuts[best].position})
		from, cuts = cuts[best], cuts[best+1:]
	}
	return append(spans, Span{from.position, p.End})
}
