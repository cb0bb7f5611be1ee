package text

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// project puts the tags on the words of the plain sentence's translation that come from the words
// they were on. Siblings may change places. Every element keeps its parent, and gets some text
// unless the translation has too few characters.
func (m *markup) project(translation string, links []Link) string {
	p := projection{source: m.plain, translation: translation}
	tokens := tokenizeAround(translation, m.protectedIn(translation))
	p.tokens = splitTokens(translation, tokens, m.root.leastTokens(), m.root.leastWords(m.plain))
	p.origins = findOrigins(m.plain, translation, p.tokens, links)
	p.writeChildren(&m.root, interval{0, len(p.tokens)})
	p.writeUpTo(len(translation))
	return p.out.String()
}

// protectedIn returns a translation's protected spans. They include the copies of the sentence's
// own, which their new neighbours may disguise, as a word does a path that follows it.
func (m *markup) protectedIn(translation string) []ProtectedSpan {
	protected := ProtectedSpans(translation)
	for _, p := range m.protected {
		if start := strings.Index(translation, p.Of(m.plain)); start >= 0 {
			protected = append(protected, ProtectedSpan{p.shifted(start - p.Start), p.Kind})
		}
	}
	return mergeOverlapping(protected)
}

// leastTokens returns how many tokens it takes to give text to an element and to all in it.
func (e *element) leastTokens() (n int) {
	if e.isPoint() {
		return 0
	}
	for _, child := range e.children {
		n += child.leastTokens()
	}
	return max(n, 1)
}

// leastWords returns how many words it takes to give one to each element that has any in the source.
func (e *element) leastWords(source string) (n int) {
	for _, child := range e.children {
		n += child.leastWords(source)
	}
	if n == 0 && HasContent(e.Of(source)) {
		return 1
	}
	return n
}

// splitTokens halves the longest words until there are enough tokens and words, as when two tagged
// words have become one compound. If that does not give enough tokens, it adds empty ones.
func splitTokens(s string, tokens []token, leastTokens, leastWords int) []token {
	words := len(slices.DeleteFunc(slices.Clone(tokens), func(t token) bool { return t.isPunctuation }))
	n := max(leastTokens, len(tokens)+leastWords-words)
	divisible := func(t token) int {
		if t.isProtected {
			return 0
		}
		return utf8.RuneCountInString(strings.TrimRightFunc(t.Of(s), unicode.IsMark))
	}
	for len(tokens) < n {
		i := 0
		for j, t := range tokens {
			if divisible(t) > divisible(tokens[i]) {
				i = j
			}
		}
		if len(tokens) == 0 || divisible(tokens[i]) < 2 {
			break
		}
		word := tokens[i]
		middle := word.Start + len(string([]rune(word.Of(s))[:divisible(word)/2]))
		tokens = slices.Replace(tokens, i, i+1, token{Span: Span{word.Start, middle}}, token{Span: Span{middle, word.End}})
	}
	for len(tokens) < leastTokens {
		tokens = append(tokens, token{Span: Span{len(s), len(s)}, isPunctuation: true})
	}
	return tokens
}

// A projection writes a translation with its tags.
type projection struct {
	source, translation string
	tokens              []token    // of the translation
	origins             [][]origin // by token

	out     strings.Builder
	written int // how much of the translation is in out
}

// An interval is the tokens from lo up to hi. An empty one is the gap before lo.
type interval struct{ lo, hi int }

// A placement is the tokens that an element gets.
type placement struct {
	*element
	interval
}

func (p *projection) writeUpTo(position int) {
	if position > p.written {
		p.out.WriteString(p.translation[p.written:position])
		p.written = position
	}
}

func (p *projection) writeChildren(parent *element, within interval) {
	spans := p.placeSpans(parent, within)
	placed := slices.Concat(spans, p.placePoints(parent, within, spans))
	slices.SortStableFunc(placed, func(a, b placement) int { return cmp.Or(a.lo-b.lo, a.hi-b.hi) })
	for _, child := range placed {
		isAfterWord := child.isPoint() && child.lo > within.lo && !unicode.IsSpace(last(p.source[:child.Start]))
		if isAfterWord || child.lo == within.hi {
			p.writeUpTo(p.tokens[child.lo-1].End)
		} else {
			p.writeUpTo(p.tokens[child.lo].Start)
		}
		p.out.WriteString(child.open)
		if !child.isPoint() {
			p.writeChildren(child.element, child.interval)
			p.writeUpTo(p.tokens[child.hi-1].End)
			p.out.WriteString(child.close)
		}
	}
}

// placeSpans gives each child that is not a point its own tokens, and returns them in the translation's order.
func (p *projection) placeSpans(parent *element, within interval) (placed []placement) {
	for _, child := range parent.children {
		if !child.isPoint() {
			placed = append(placed, placement{child, p.bestIntervals([]*element{child}, within)[0]})
		}
	}
	if len(placed) == 1 && placed[0].trimmed(p.source, unicode.IsSpace) == parent.trimmed(p.source, unicode.IsSpace) {
		return []placement{{placed[0].element, within}}
	}

	// Each has its best place now, which decides the order. Then they are placed together, so that none overlap.
	slices.SortStableFunc(placed, func(a, b placement) int {
		return cmp.Or(a.fixedSide()-b.fixedSide(), cmp.Compare(p.centre(a), p.centre(b)))
	})
	order := make([]*element, len(placed))
	for i := range placed {
		order[i] = placed[i].element
	}
	for i, best := range p.bestIntervals(order, within) {
		placed[i].interval = best
	}
	for i := range placed {
		free := within
		if i > 0 {
			free.lo = placed[i-1].hi
		}
		if i+1 < len(placed) {
			free.hi = placed[i+1].lo
		}
		placed[i].interval = p.withPunctuation(placed[i], free)
	}
	return placed
}

// centre returns the mean position of a placement's tokens, in which those that fit it best count the most.
func (p *projection) centre(placed placement) float64 {
	const leastScore = 0.01
	sum, total := 0.0, 0.0
	for i := placed.lo; i < placed.hi; i++ {
		score := max(p.score(placed.Span, i), leastScore)
		sum += float64(i) * score * score
		total += score * score
	}
	return sum / total
}

// fixedSide returns -1 for an element that must begin its parent, 1 for one that must end it, and otherwise 0.
func (e *element) fixedSide() int {
	switch {
	case e.open == "":
		return -1
	case e.close == "":
		return 1
	}
	return 0
}

// bestIntervals gives the elements intervals that follow each other, with the highest sum of scores.
func (p *projection) bestIntervals(elements []*element, within interval) []interval {
	// An interval that starts with a word has one, so this keeps an element's tags off bare punctuation.
	const punctuationStartCost = 100
	n := within.hi - within.lo
	// best[k][i] is the best choice for element k, if it and those before it use only the first i tokens.
	type choice struct {
		interval
		total float64
	}
	none := choice{total: math.Inf(-1)}
	best := make([][]choice, len(elements))
	before := make([]choice, n+1)
	for k, e := range elements {
		sums := make([]float64, n+1)
		for i := range n {
			sums[i+1] = sums[i] + p.score(e.Span, within.lo+i)
		}
		best[k] = slices.Repeat([]choice{none}, n+1)
		start, least, hasWords := none, e.leastTokens(), HasContent(e.Of(p.source))
		for hi := least; hi <= n; hi++ {
			lo := hi - least
			total := before[lo].total - sums[lo]
			if hasWords && p.tokens[within.lo+lo].isPunctuation {
				total -= punctuationStartCost
			}
			if total >= start.total && (lo == 0 || e.fixedSide() >= 0) {
				start = choice{interval{lo: lo}, total}
			}
			best[k][hi] = best[k][hi-1]
			if total := start.total + sums[hi]; total > best[k][hi].total && (hi == n || e.fixedSide() <= 0) {
				best[k][hi] = choice{interval{start.lo, hi}, total}
			}
		}
		before = best[k]
	}

	intervals := make([]interval, len(elements))
	for k := len(elements) - 1; k >= 0; k-- {
		chosen := best[k][n]
		intervals[k] = interval{within.lo + chosen.lo, within.lo + chosen.hi}
		n = chosen.lo
	}
	return intervals
}

// score says how well token i fits a span of the source. It is positive if the token belongs there.
func (p *projection) score(span Span, i int) (score float64) {
	const (
		// A word from elsewhere costs less than one from the span gains, so that a compound or a verb that has moved stays in.
		outsideCost = 0.6
		// The following decide only where origins do not.
		punctuationCost = 0.05
		distanceCost    = 0.02
	)
	t := p.tokens[i]
	for _, from := range p.origins[i] {
		if span.overlap(from.Span) > 0 {
			score += from.weight
		} else {
			score -= from.weight * outsideCost
		}
	}
	if t.isPunctuation && strings.TrimSpace(span.Of(p.source)) == t.Of(p.translation) {
		score += punctuationCost
	} else if t.isPunctuation {
		score -= punctuationCost
	}
	// With no origins at all, a span gets the tokens that are as far through the translation as it is through the source.
	position := float64(t.Start+t.End) / 2 / float64(max(len(p.translation), 1))
	start, end := float64(span.Start)/float64(len(p.source)), float64(span.End)/float64(len(p.source))
	return score - distanceCost*max(start-position, position-end)
}

// withPunctuation widens a placement over as many punctuation marks as its source has at each end.
func (p *projection) withPunctuation(placed placement, free interval) interval {
	tokens := tokenize(placed.Of(p.source))
	isWord := func(t token) bool { return !t.isPunctuation }
	leading := slices.IndexFunc(tokens, isWord)
	slices.Reverse(tokens)
	trailing := slices.IndexFunc(tokens, isWord)

	widened := placed.interval
	for ; trailing > 0 && widened.hi < free.hi && p.isClosing(widened.hi); trailing-- {
		widened.hi++
	}
	for ; leading > 0 && widened.lo > free.lo && p.isOpening(widened.lo-1); leading-- {
		widened.lo--
	}
	return widened
}

// isClosing reports whether token i is punctuation that does not open what follows it.
func (p *projection) isClosing(i int) bool {
	t := p.tokens[i]
	return t.isPunctuation && !InWord(first(p.translation[t.End:]))
}

// isOpening reports whether token i is punctuation that does not close what precedes it.
func (p *projection) isOpening(i int) bool {
	t := p.tokens[i]
	return t.isPunctuation && !InWord(last(p.translation[:t.Start]))
}

// placePoints puts each point beside the translation of the word that it was attached to. The points
// keep their order, and stay out of their siblings.
func (p *projection) placePoints(parent *element, within interval, spans []placement) (placed []placement) {
	gap := within.lo
	for _, point := range parent.children {
		if !point.isPoint() {
			continue
		}
		gap = max(gap, p.gapFor(point, parent, within))
		for _, sibling := range spans {
			if sibling.lo < gap && gap < sibling.hi {
				gap = sibling.hi
			}
		}
		placed = append(placed, placement{point, interval{gap, gap}})
	}
	return placed
}

func (p *projection) gapFor(point, parent *element, within interval) int {
	before, after := p.source[parent.Start:point.Start], p.source[point.Start:parent.End]
	switch {
	case isBlank(before):
		return within.lo
	case isBlank(after):
		return within.hi
	}
	place := func(word Span) interval {
		e := &element{Span: word, open: point.open, close: point.open}
		return p.withPunctuation(placement{e, p.bestIntervals([]*element{e}, within)[0]}, within)
	}
	isNotSpace := func(r rune) bool { return !unicode.IsSpace(r) }
	if unicode.IsSpace(last(before)) {
		rest := strings.TrimLeftFunc(strings.TrimLeftFunc(after, unicode.IsSpace), isNotSpace)
		return place(Span{point.Start, parent.End - len(rest)}).lo
	}
	return place(Span{parent.Start + len(strings.TrimRightFunc(before, isNotSpace)), point.Start}).hi
}
