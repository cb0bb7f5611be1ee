package load

import (
	"math"
	"slices"
	"time"
)

// A Summary describes some durations, in milliseconds.
type Summary struct {
	Count int     `json:"count"`
	Mean  float64 `json:"mean_ms"`
	P50   float64 `json:"p50_ms"`
	P95   float64 `json:"p95_ms"`
	P99   float64 `json:"p99_ms"`
	Max   float64 `json:"max_ms"`
}

// Percentile returns a percentile of sorted values, by the nearest-rank method.
func Percentile[T any](sorted []T, percent int) T { return sorted[(len(sorted)*percent+99)/100-1] }

// Summarize sorts the durations and describes them.
func Summarize(durations []time.Duration) Summary {
	n := len(durations)
	if n == 0 {
		return Summary{}
	}
	slices.Sort(durations)
	var sum float64
	for _, d := range durations {
		sum += float64(d)
	}
	ms := func(ns float64) float64 { return math.Round(ns/1e3) / 1e3 }
	at := func(percent int) float64 { return ms(float64(Percentile(durations, percent))) }
	return Summary{Count: n, Mean: ms(sum / float64(n)), P50: at(50), P95: at(95), P99: at(99), Max: at(100)}
}
