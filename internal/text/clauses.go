package text

import (
	"iter"
	"slices"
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
	switch {
	case r >= utf8.RuneSelf:
		return runeWeight(r)
	case r == ' ' || isASCIILetter(r):
		return 1
	}
	return 3
}

// A cut is a place where a sentence could be divided.
type cut struct {
	position int
	cost     int // of everything before it
	quality  int // from 0, inside a word, to 5, between clauses
}

// units yields the position and the cost of each character, and of each group, which counts as one.
func (seg segment) units() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		groups := seg.groups()
		for i := seg.Start; i < seg.End; {
			r, size := utf8.DecodeRuneInString(seg.text[i:seg.End])
			cost := runeCost(r)
			if len(groups) > 0 && groups[0][0].Start == i {
				size, cost = groups[0].span().End-i, placeholderCost
				groups = groups[1:]
			}
			if !yield(i, cost) {
				return
			}
			i += size
		}
	}
}

// cuts yields every place to divide the segment.
func (seg segment) cuts() iter.Seq[cut] {
	return func(yield func(cut) bool) {
		total := 0
		for i, cost := range seg.units() {
			before, after := seg.text[seg.Start:i], seg.text[i:seg.End]
			mayCut := before != "" && !unicode.IsSpace(first(after)) && !unicode.IsMark(first(after))
			if mayCut && !yield(cut{position: i, cost: total, quality: cutQuality(before, after)}) {
				return
			}
			total += cost
		}
	}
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
	total, from := 0, cut{position: seg.Start}
	for _, cost := range seg.units() {
		total += cost
	}
	var ahead []cut // the cuts after from, up to the first that is past the limit
	divide := func() {
		best := bestCut(ahead, from, total-from.cost, limit)
		spans = append(spans, Span{from.position, ahead[best].position})
		from = ahead[best]
		ahead = slices.Delete(ahead, 0, best+1)
	}
	for c := range seg.cuts() {
		ahead = append(ahead, c)
		for len(ahead) > 0 && c.cost-from.cost > limit {
			divide()
		}
	}
	for len(ahead) > 0 && total-from.cost > limit {
		divide()
	}
	return append(spans, Span{from.position, seg.End})
}

// bestCut returns the index of the cut that ends the part after from. left is the cost of all that follows from.
func bestCut(cuts []cut, from cut, left, limit int) (best int) {
	ideal := from.cost + left/((left+limit-1)/limit)
	// One step of quality outweighs being a fifth of the limit further from the ideal.
	score := func(c cut) int { return c.quality*limit/5 - max(c.cost-ideal, ideal-c.cost) }
	for i, c := range cuts {
		if c.cost-from.cost > limit {
			break
		}
		if cuts[best].cost-from.cost < limit/8 || score(c) > score(cuts[best]) {
			best = i
		}
	}
	return best
}
