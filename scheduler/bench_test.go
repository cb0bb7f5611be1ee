package scheduler

import (
	"math/rand/v2"
	"testing"
	"time"
)

// BenchmarkDepth reports the cost of a sentence's admission, hand-out and finish with
// 1,000,000 waiting, as a ratio to that with 10,000.
func BenchmarkDepth(b *testing.B) {
	for _, mix := range []struct {
		name     string
		patience func(*rand.Rand) int32
	}{
		{"ordinary", func(*rand.Rand) int32 { return 0 }},
		{"grouped", func(*rand.Rand) int32 { return 1_000_000 }},
		{"random", func(r *rand.Rand) int32 { return r.Int32N(2_000_000) }},
	} {
		b.Run(mix.name, func(b *testing.B) {
			churnShallow, churnDeep := fill(b, 10_000, mix.patience), fill(b, 1_000_000, mix.patience)
			const each = 200_000
			var shallow, deep time.Duration
			for b.Loop() {
				shallow += churnShallow(each)
				deep += churnDeep(each)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(shallow)/each/float64(b.N), "ns/shallow")
			b.ReportMetric(float64(deep)/each/float64(b.N), "ns/deep")
			b.ReportMetric(float64(deep)/float64(shallow), "ratio")
		})
	}
}

// fill makes a scheduler in which depth sentences wait, and have been turned over once. It
// returns a function that times passing n more through it.
func fill(b *testing.B, depth int, patience func(*rand.Rand) int32) (churn func(n int) time.Duration) {
	b.Helper()
	s, _ := New[struct{}](Config{MaxQueued: depth})
	random := rand.New(rand.NewPCG(1, 1))
	admit := func() {
		group := []Sentence[struct{}]{{Bytes: 10 + random.IntN(240)}}
		if err := s.Admit(b.Context(), Terms{Model: "m", Patience: patience(random)}, group); err != nil {
			b.Fatal(err)
		}
	}
	for range depth {
		admit()
	}
	slot := Slot{Models: []string{"m"}, BatchSentences: 32, BatchBytes: 16 << 10}
	churn = func(n int) time.Duration {
		start := time.Now()
		for n > 0 {
			batch, _ := s.Take(b.Context(), slot)
			for _, sentence := range batch.Sentences {
				s.Finish(sentence)
				admit()
				n--
			}
		}
		return time.Since(start)
	}
	churn(depth)
	return churn
}
