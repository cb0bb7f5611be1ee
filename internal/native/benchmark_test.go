package native

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// ntrex returns the lines of the NTREX test set in a language. The variable NTREX names its folder.
func ntrex(b *testing.B, language string) []string {
	b.Helper()
	text, err := os.ReadFile(filepath.Join(os.Getenv("NTREX"), language+".txt"))
	if err != nil {
		b.Skip(err)
	}
	var lines []string
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// forEachModel runs a benchmark on the first pair of each published model.
func forEachModel(b *testing.B, benchmark func(b *testing.B, m *model)) {
	b.Helper()
	ntrex(b, "en") // Without the corpus, no model is fetched.
	b.Run("tiny-enpt", func(b *testing.B) { benchmark(b, tiny(b)) })
	b.Run("tiny-pten", func(b *testing.B) { benchmark(b, tinyToEnglish(b)) })
	b.Run("t5-small", func(b *testing.B) { benchmark(b, t5Small(b)) })
}

// translateAll translates the lines on one core, by the model's first pair.
func translateAll(b *testing.B, m *model, lines []string, align bool) (all []*outcome) {
	b.Helper()
	r, pair := newRig(b), m.Pairs[0]
	for _, line := range lines {
		all = append(all, r.submit(m, Request{Source: pair.Source, Target: pair.Target, Text: line, Patience: bulk, Align: align}))
	}
	r.await(b, all...)
	return all
}

// BenchmarkCore runs one core with no server, for profiles.
func BenchmarkCore(b *testing.B) {
	forEachModel(b, func(b *testing.B, m *model) {
		b.Helper()
		text := ntrex(b, m.Pairs[0].Source)
		var all []*outcome
		for b.Loop() {
			all = append(all, translateAll(b, m, text, false)...)
		}
		var source, output float64
		for _, o := range all {
			source += float64(o.row.tokens)
			output += float64(len(o.row.sequence.Output))
		}
		lines := float64(len(all))
		b.ReportMetric(lines/b.Elapsed().Seconds(), "lines/s")
		b.ReportMetric(source/lines, "source-tokens/line")
		b.ReportMetric(output/lines, "output-tokens/line")
	})
}
