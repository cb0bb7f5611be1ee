// Package langid scores a text against 118 languages, with a naive Bayes model of byte n-grams.
//
// The model is py3langid's, under the licence in this folder. convert.py makes it sparse and
// rounds its weights to a byte, so that it is read where it lies in the binary.
package langid

import (
	"math"
	"slices"
)

// NotLanguage is the label of text that is in no language, such as digits and markup.
const NotLanguage = "zxx"

// Labels returns the BCP 47 tags of the languages, in the order of [Scores]. The caller must not change it.
func Labels() []string { return embedded().labels }

// Scores returns the text's log-likelihood in each language, plus some constant. The text should be in
// Unicode's normal form C, and not in capitals. The cost grows with its length.
func Scores(text string) []float64 {
	m := embedded()
	scores := make([]float64, len(m.labels))
	rows := m.match(text)
	slices.Sort(rows)

	// A repeated n-gram counts as the logarithm of its repeats, as it did in training.
	var total float64
	for len(rows) > 0 {
		repeats := 1
		for repeats < len(rows) && rows[repeats] == rows[0] {
			repeats++
		}
		count := math.Log1p(float64(repeats))
		addWeights(scores, rows[0].weights(), count)
		total += count
		rows = rows[repeats:]
	}

	// Naive Bayes takes overlapping n-grams for independent evidence, and so is too sure.
	// Dividing by the root of the length makes up for that.
	temperature := math.Sqrt(float64(max(len(text), 1)))
	for i, sum := range scores {
		scores[i] = (sum*weightStep + total*m.floors[i]) / temperature
	}
	return scores
}

// match returns the row of the longest known n-gram that ends at each byte, where there is one.
func (m *model) match(text string) []row {
	rows := make([]row, 0, len(text))
	var window uint64
	for i := range len(text) {
		window = window<<8 | uint64(text[i])
		longest := maxCommonBytes
		if text[i] >= 0x80 {
			longest = maxBytes
		}
		for n := min(i+1, longest); n >= minBytes; n-- {
			if r, ok := m.rows[keyOf(window, n)]; ok {
				rows = append(rows, r)
				break
			}
		}
	}
	return rows
}

func addWeights(scores []float64, weights string, count float64) {
	for i := 0; i+1 < len(weights); i += 2 {
		scores[weights[i]] += count * float64(weights[i+1])
	}
}
