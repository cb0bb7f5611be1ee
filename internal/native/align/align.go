// Package align turns a decoder's attention into word alignments, and finds the words of a
// source that a translation leaves out.
package align

import "github.com/tarry/tarry/internal/native/codec"

const (
	// minWeight is the least attention that links a token to a word. Weaker links are mostly
	// those of articles, prepositions and endings that the source has no word for.
	minWeight = 0.2
	// minCoverage is the least attention, summed over the translation, that a translated word gets.
	minCoverage = 0.2
	// minContentLetters is the length of the shortest word that can count as omitted. Shorter
	// ones are mostly function words, which other languages do without.
	minContentLetters = 4
)

// A Link says that a span of a translation comes from a span of its source.
type Link struct{ Source, Target codec.Span }

// An Aligner follows the attention of one translation, token by token.
type Aligner struct {
	source string
	tokens []codec.Span // the source's
	words  []word
	// coverage has the attention that each word has got so far.
	coverage []float32
	matches  []match // by target token
}

// A match has the source tokens that a target token looked at most, or none. Which of the two
// applies is known only once the token has its text.
type match struct{ word, punctuation int }

const none = -1

// New returns an aligner for a source whose tokens have these spans.
func New(source string, tokens []codec.Span) *Aligner {
	words := splitWords(source, tokens)
	return &Aligner{
		source:   source,
		tokens:   tokens,
		words:    words,
		coverage: make([]float32, len(words)),
		matches:  make([]match, 0, len(tokens)),
	}
}

// Reset forgets the translation so far.
func (a *Aligner) Reset() {
	clear(a.coverage)
	a.matches = a.matches[:0]
}

// Add records the next target token's attention, which is a weight for each source token.
// The weights may sum to less than 1, where the rest went to a prefix or to the end.
func (a *Aligner) Add(weights []float32) {
	m := match{word: none, punctuation: none}
	var wordWeight, punctuationWeight float32 = minWeight, minWeight
	for i, w := range a.words {
		var sum float32
		for _, weight := range weights[w.from:w.to] {
			sum += weight
		}
		a.coverage[i] += sum
		switch {
		case w.isPunctuation && sum > punctuationWeight:
			m.punctuation, punctuationWeight = a.heaviest(w, weights), sum
		case !w.isPunctuation && sum > wordWeight:
			m.word, wordWeight = a.heaviest(w, weights), sum
		}
	}
	a.matches = append(a.matches, m)
}

// heaviest returns the word's token with the largest weight, among those that have text.
func (a *Aligner) heaviest(w word, weights []float32) int {
	best := w.firstText
	for i := best + 1; i < w.to; i++ {
		if weights[i] > weights[best] && a.tokens[i].Start < a.tokens[i].End {
			best = i
		}
	}
	return best
}

// Links returns, in order, a link for each of the target's tokens that aligns to something.
// Words align only to words, and punctuation only to punctuation, because a head that has
// nothing to look at rests on a comma or a full stop.
func (a *Aligner) Links(target codec.Target) []Link {
	var links []Link
	copies := a.copies(target)
	for i, span := range target.Spans[:min(len(target.Spans), len(a.matches))] {
		kind, m := kindOf(target.Text[span.Start:span.End]), a.matches[i]
		original, isCopy := copies[i]
		switch {
		case kind == wordToken && isCopy:
			links = append(links, Link{Source: original, Target: span})
		case kind == wordToken && m.word != none:
			links = append(links, Link{Source: a.tokens[m.word], Target: span})
		case kind == punctuationToken && m.punctuation != none:
			links = append(links, Link{Source: a.tokens[m.punctuation], Target: span})
		}
	}
	return links
}

// Omitted returns how many of the source's letters are in words that nothing aligns to, and
// how many letters it has. Digits count as letters.
func (a *Aligner) Omitted() (omitted, total int) {
	for i, w := range a.words {
		total += w.letters
		if w.letters >= minContentLetters && a.coverage[i] < minCoverage {
			omitted += w.letters
		}
	}
	return omitted, total
}
