package native

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkCore runs one core with no server, for profiles. NTREX names the folder of en.txt.
func BenchmarkCore(b *testing.B) {
	text, err := os.ReadFile(filepath.Join(os.Getenv("NTREX"), "en.txt"))
	if err != nil {
		b.Skip(err)
	}
	for name, load := range map[string]func(testing.TB) *model{"tiny": tiny, "t5-small": t5Small} {
		b.Run(name, func(b *testing.B) {
			m, r := load(b), newRig(b)
			var all []*outcome
			for b.Loop() {
				for line := range strings.Lines(string(text)) {
					all = append(all, r.submit(m, english(m, line, bulk)))
				}
				r.await(b, all...)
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
}
