package native

import (
	"slices"
	"strings"
	"testing"
)

// BenchmarkWarnings reports how many of NTREX's translations are flagged as doubtful, and how
// they rank by sentence chrF. With -v it lists them.
func BenchmarkWarnings(b *testing.B) {
	forEachModel(b, func(b *testing.B, m *model) {
		b.Helper()
		sources, references := ntrex(b, m.Pairs[0].Source), ntrex(b, m.Pairs[0].Target)
		var all []*outcome
		for b.Loop() {
			all = translateAll(b, m, sources, false)
		}

		var corpus ngramCounts
		scores := make([]float64, len(all))
		for i, o := range all {
			var sentence ngramCounts
			sentence.add(o.Text, references[i])
			corpus.add(o.Text, references[i])
			scores[i] = sentence.chrF()
		}
		sorted := slices.Sorted(slices.Values(scores))
		var flagged, inWorstTenth int
		for i, o := range all {
			if !slices.Contains(o.Warnings, warningLowConfidence) && !slices.Contains(o.Warnings, warningOmission) {
				continue
			}
			worse, _ := slices.BinarySearch(sorted, scores[i])
			flagged++
			if worse < len(all)/10 {
				inWorstTenth++
			}
			b.Logf("line %d, with %d worse: %s", i+1, worse, o.Text)
		}
		b.ReportMetric(corpus.chrF(), "chrF")
		b.ReportMetric(float64(flagged), "flagged")
		b.ReportMetric(float64(inWorstTenth), "flagged-in-worst-tenth")
	})
}

// ngramCounts has the statistics of chrF, for character n-grams of each length from 1 to 6.
type ngramCounts [6]struct{ translation, reference, shared float64 }

func (c *ngramCounts) add(translation, reference string) {
	for i := range c {
		theirs := ngrams(reference, i+1)
		for ngram, count := range ngrams(translation, i+1) {
			c[i].translation += count
			c[i].shared += min(count, theirs[ngram])
		}
		for _, count := range theirs {
			c[i].reference += count
		}
	}
}

func ngrams(text string, n int) map[string]float64 {
	runes := []rune(strings.Join(strings.Fields(text), ""))
	counts := make(map[string]float64)
	for i := 0; i+n <= len(runes); i++ {
		counts[string(runes[i:i+n])]++
	}
	return counts
}

// chrF returns the F-score that weighs recall twice as much as precision, from 0 to 100.
func (c *ngramCounts) chrF() float64 {
	var precision, recall, lengths float64
	for _, n := range c {
		if n.translation > 0 && n.reference > 0 {
			precision += n.shared / n.translation
			recall += n.shared / n.reference
			lengths++
		}
	}
	if precision == 0 {
		return 0
	}
	return 100 * 5 * precision * recall / (4*precision + recall) / lengths
}
