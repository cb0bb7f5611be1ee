package lang

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tarry/tarry/internal/lang/langid"
)

// maxSampleBytes bounds the cost of a detection. More text would hardly ever change the answer.
const maxSampleBytes = 4096

var notLanguage, _ = Parse(langid.NotLanguage)

// detectable returns the tags of langid's labels, in their order.
var detectable = sync.OnceValue(func() []Tag {
	tags := make([]Tag, len(langid.Labels()))
	for i, label := range langid.Labels() {
		tags[i], _ = Parse(label) // A test parses them all.
	}
	return tags
})

// A candidate is a language that a text may be in.
type candidate struct {
	tag Tag
	// score is the logarithm of its probability, plus a constant that a text's candidates share.
	score float64
}

// score returns a candidate for each detectable language. The prose must be normalized.
func score(prose string) []candidate {
	tags := detectable()
	candidates := make([]candidate, len(tags))
	// The spaces let the first and the last word match the n-grams of a word's start and end.
	for i, s := range langid.Scores(" " + prose + " ") {
		candidates[i] = candidate{tags[i], s}
		if tags[i] == simplifiedChinese && isTraditional(prose) {
			candidates[i].tag = traditionalChinese
		}
	}
	return candidates
}

func likeliest(candidates []candidate) candidate {
	return slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
}

// probabilities yields each candidate's language and probability.
func probabilities(candidates []candidate) iter.Seq2[Tag, float64] {
	top := likeliest(candidates).score
	var sum float64
	for _, c := range candidates {
		sum += math.Exp(c.score - top)
	}
	return func(yield func(Tag, float64) bool) {
		for _, c := range candidates {
			if !yield(c.tag, math.Exp(c.score-top)/sum) {
				return
			}
		}
	}
}

// normalize returns the start of the prose, in the form that the model was trained on.
func normalize(prose string) string {
	prose = prefix(prose, maxSampleBytes)
	if !strings.ContainsFunc(prose, unicode.IsLower) {
		prose = strings.ToLower(prose)
	}
	return norm.NFC.String(prose)
}

// prefix returns the whole characters in the first n bytes of s.
func prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}
