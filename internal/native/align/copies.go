package align

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/native/codec"
)

// copies returns the source's span for each target token of a name or a number that is once on each side.
//
// Those need no attention to align. Bergamot's misses about 3% of them, because it looks before
// the model has settled the order of, say, "the Washington campaign".
func (a *Aligner) copies(target codec.Target) map[int]codec.Span {
	originals := singleNames(a.source, a.tokens, a.words)
	copies := make(map[int]codec.Span)
	for name, w := range singleNames(target.Text, target.Spans, splitWords(target.Text, target.Spans)) {
		original, isCopy := originals[name]
		// Any word has a capital at the start, so there two may be alike by chance.
		if !isCopy || w.from == 0 && original.from == 0 {
			continue
		}
		for token := w.from; token < w.to; token++ {
			copies[token] = original.span(a.tokens)
		}
	}
	return copies
}

// singleNames returns the words that a text has once, and that start with a digit or are a
// capital and more.
func singleNames(text string, tokens []codec.Span, words []word) map[string]word {
	names, counts := make(map[string]word), make(map[string]int)
	for _, w := range words {
		span := w.span(tokens)
		name := strings.TrimFunc(text[span.Start:span.End], func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })
		first, _ := utf8.DecodeRuneInString(name)
		counts[name]++
		switch {
		case counts[name] > 1:
			delete(names, name)
		case unicode.IsDigit(first), unicode.IsUpper(first) && w.letters > 1:
			names[name] = w
		}
	}
	return names
}
