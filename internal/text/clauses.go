package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxCost is the largest cost that a model is given at once. Small models were trained on short
	// sentences, and drop the end of one that takes more than about 80 tokens.
	maxCost = 300
	// placeholderCost is the cost of each placeholder, and so also bounds their number.
	placeholderCost = 12
)

// runeCost estimates the size of r in quarters of a token. Digits and signs are often a token each.
func runeCost(r rune) int {
	if r < utf8.RuneSelf && r != ' ' && !unicode.IsLetter(r) {
		return 3
	}
	return runeWeight(r)
}

// A cut is a place where a sentence could be divided.
type cut struct {
	position int
	cost     int // of everything before it
	quality  int // from 0, inside a word, to 5, between clauses
}

// cuts returns every place to divide the segment, followed by its end.
func (seg segment) cuts() (cuts []cut) {
	total, groups := 0, seg.groups()
	for i := seg.Start; i < seg.End; {
		r, size := utf8.DecodeRuneInString(seg.text[i:seg.End])
		if before := seg.text[seg.Start:i]; i > seg.Start && !unicode.IsSpace(r) && !unicode.IsMark(r) {
			cuts = append(cuts, cut{position: i, cost: total, quality: cutQuality(before, seg.text[i:seg.End])})
		}
		if len(groups) > 0 && groups[0][0].Start == i {
			i = groups[0].span().End
			total += placeholderCost
			groups = groups[1:]
		} else {
			i += size
			total += runeCost(r)
		}
	}
	return append(cuts, cut{position: seg.End, cost: total})
}

func cutQuality(before, after string) int {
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

func (seg segment) cost() (total int) {
	for prose := range between(seg.Span, seg.protected) {
		for _, r := range prose.Of(seg.text) {
			total += runeCost(r)
		}
	}
	return total + placeholderCost*len(seg.groups())
}

// clauses divides the segment into parts of similar length, each with a cost of at most limit
// if it can be divided at all.
func (seg segment) clauses(limit int) (spans []Span) {
	cuts := seg.cuts()
	end, from := cuts[len(cuts)-1], cut{position: seg.Start}
	for len(cuts) > 1 && end.cost-from.cost > limit {
		left := end.cost - from.cost
		ideal := from.cost + left/((left+limit-1)/limit)
		// One step of quality outweighs being a fifth of the limit further from the ideal.
		score := func(c cut) int { return c.quality*limit/5 - max(c.cost-ideal, ideal-c.cost) }
		best := 0
		for i, c := range cuts[:len(cuts)-1] {
			if c.cost-from.cost > limit {
				break
			}
			if cuts[best].cost-from.cost < limit/8 || score(c) > score(cuts[best]) {
				best = i
			}
		}
		spans = append(spans, Span{from.position, cuts[best].position})
		from, cuts = cuts[best], cuts[best+1:]
	}
	return append(spans, Span{from.position, seg.End})
}
