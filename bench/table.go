package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tarry/tarry/internal/load"
)

const tableHeader = "| measure | Tarry | baseline | ratio | by round | target |\n|---|---|---|---|---|---|"

// A row compares Tarry with a baseline, in the text of its cells.
type row struct{ measure, ours, baseline, ratio, byRound, target string }

func (r row) String() string {
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s |", r.measure, r.ours, r.baseline, r.ratio, r.byRound, r.target)
}

// A target is the range that a figure should be in. The zero value sets none.
type target struct {
	text     string
	min, max float64
}

func atLeast(x float64) target {
	return target{text: fmt.Sprint("at least ", x), min: x, max: math.Inf(1)}
}

func atMost(x float64) target {
	return target{text: fmt.Sprint("at most ", x), min: math.Inf(-1), max: x}
}

func (t target) verdict(x float64) string {
	if t.text == "" || (x >= t.min && x <= t.max) {
		return t.text
	}
	return t.text + ", **missed**"
}

// ratioRow compares samples that are in pairs, by round. It gives the percentile of each side
// and that of the pairs' ratios, so that a slow round or a long sentence affects both sides alike.
func ratioRow(measure string, ours, baseline [][]float64, percent int, t target) row {
	var all, byRound []float64
	for round := range ours {
		ratios := make([]float64, len(ours[round]))
		for i := range ratios {
			ratios[i] = ours[round][i] / baseline[round][i]
		}
		all = append(all, ratios...)
		byRound = append(byRound, percentile(ratios, percent))
	}
	ratio := percentile(all, percent)
	return row{
		measure:  measure,
		ours:     figure(percentile(slices.Concat(ours...), percent)),
		baseline: figure(percentile(slices.Concat(baseline...), percent)),
		ratio:    figure(ratio),
		byRound:  figure(slices.Min(byRound)) + " to " + figure(slices.Max(byRound)),
		target:   t.verdict(ratio),
	}
}

// roundsRow compares one figure from each round.
func roundsRow(measure string, ours, baseline []float64, t target) row {
	alone := func(x float64) []float64 { return []float64{x} }
	return ratioRow(measure, collect(ours, alone), collect(baseline, alone), 50, t)
}

func rateRow(measure string, ours, baseline []pass, t target) row {
	perSecond := func(p pass) float64 { return p.perSecond }
	return roundsRow(measure, collect(ours, perSecond), collect(baseline, perSecond), t)
}

func latencyRow(measure string, ours, baseline [][]float64, t target) row {
	return ratioRow(measure, ours, baseline, 50, t)
}

// scoreRow has the difference of two scores in place of their ratio.
func scoreRow(measure string, ours, baseline float64, t target) row {
	return row{
		measure:  measure,
		ours:     fmt.Sprintf("%.2f", ours),
		baseline: fmt.Sprintf("%.2f", baseline),
		ratio:    fmt.Sprintf("%+.2f", ours-baseline),
		target:   t.verdict(ours - baseline),
	}
}

// figureRow has a figure with no baseline.
func figureRow(measure string, ours float64, t target) row {
	return row{measure: measure, ours: figure(ours), target: t.verdict(ours)}
}

// figure rounds a number to about the digits that a benchmark can tell.
func figure(x float64) string {
	switch {
	case x >= 100 || x == 0:
		return strconv.FormatFloat(x, 'f', 0, 64)
	case x >= 10:
		return strconv.FormatFloat(x, 'f', 1, 64)
	case x >= 0.1:
		return strconv.FormatFloat(x, 'f', 2, 64)
	default:
		return strconv.FormatFloat(x, 'g', 2, 64)
	}
}

func median(values []float64) float64 { return percentile(values, 50) }

// percentile takes the mean of the middle two for the median of an even number of values.
func percentile(values []float64, percent int) float64 {
	sorted := slices.Sorted(slices.Values(values))
	if n := len(sorted); percent == 50 && n%2 == 0 {
		return (sorted[n/2-1] + sorted[n/2]) / 2
	}
	return load.Percentile(sorted, percent)
}
