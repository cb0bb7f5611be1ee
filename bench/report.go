package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/load"
)

// A row compares Tarry with a baseline.
type row struct {
	measure               string
	ours, baseline, ratio float64
	rounds                string // the range of the ratio, if each round has one
}

func newRow(measure string, ours, baseline float64) row {
	return row{measure: measure, ours: ours, baseline: baseline, ratio: ours / baseline}
}

func printRows(rows []row) {
	fmt.Println("| measure | Tarry | baseline | ratio | by round |\n|---|---|---|---|---|")
	for _, r := range rows {
		fmt.Printf("| %s | %.2f | %.2f | %.3g | %s |\n", r.measure, r.ours, r.baseline, r.ratio, r.rounds)
	}
}

func (r *results) rows() []row {
	offline, alone, mixed, peer := r.offlineRates(), bulkRates(r.alone), bulkRates(r.mixed), bulkRates(r.peer)
	urgent := underLoad(r.mixed...)
	ahead := newRow("urgent ms under load, median: mosec / Tarry", median(urgent), median(underLoad(r.peer...)))
	ahead.ratio = 1 / ahead.ratio
	return []row{
		rates("bulk sentences/s / CTranslate2 offline", alone, offline),
		paired("urgent ms under load / idle", urgent, r.idle, 50),
		paired("urgent ms under load / idle", urgent, r.idle, 95),
		rates("bulk sentences/s meanwhile / alone", mixed, alone),
		paired("idle ms / CTranslate2 direct", r.idle, r.idleDirect, 50),
		rates("bulk sentences/s meanwhile / mosec", mixed, peer),
		ahead,
	}
}

func rates(measure string, ours, baseline []float64) row {
	r, all := newRow(measure, mean(ours), mean(baseline)), ratios(ours, baseline)
	r.rounds = fmt.Sprintf("%.2f to %.2f", slices.Min(all), slices.Max(all))
	return r
}

// paired compares each sentence with itself, so that a long one cannot hide a short one's delay.
func paired(measure string, ours, baseline []time.Duration, percent int) row {
	return row{
		measure:  fmt.Sprintf("%s, p%d of %d", measure, percent, len(ours)),
		ours:     milliseconds(percentile(ours, percent)),
		baseline: milliseconds(percentile(baseline, percent)),
		ratio:    percentile(ratios(ours, baseline), percent),
	}
}

func ratios[T float64 | time.Duration](ours, baseline []T) []float64 {
	all := make([]float64, len(ours))
	for i := range all {
		all[i] = float64(ours[i]) / float64(baseline[i])
	}
	return all
}

func percentile[T float64 | time.Duration](values []T, percent int) T {
	return load.Percentile(slices.Sorted(slices.Values(values)), percent)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(durations []time.Duration) float64 { return milliseconds(percentile(durations, 50)) }

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

func (r *results) offlineRates() (rates []float64) {
	for _, result := range r.offline {
		rates = append(rates, result.perSecond())
	}
	return rates
}

func bulkRates(reports []load.Report) (rates []float64) {
	for _, report := range reports {
		rates = append(rates, report.Bulk.PerSecond)
	}
	return rates
}

func underLoad(reports ...load.Report) (all []time.Duration) {
	for _, report := range reports {
		all = append(all, report.Classes[0].UnderLoad...)
	}
	return all
}

// quality scores the translations that were made while urgent work kept pausing them.
func (b bench) quality(ctx context.Context, r *results, reference string) (row, error) {
	var scores [2]float64
	for i, translations := range [][]string{r.mixed[0].Translations, r.offline[0].Texts} {
		cmd := b.pythonCommand(ctx, "-m", "sacrebleu", reference, "--metrics=chrf", "--score-only", "--width=2")
		cmd.Stdin = strings.NewReader(b.corpus.join(translations))
		out, err := cmd.Output()
		if err == nil {
			scores[i], err = strconv.ParseFloat(string(bytes.TrimSpace(out)), 64)
		}
		if err != nil {
			return row{}, fmt.Errorf("scoring against %s: %w", reference, err)
		}
	}
	return newRow("chrF / CTranslate2 offline", scores[0], scores[1]), nil
}

func (b bench) draw(ctx context.Context, r *results, path string) error {
	type point struct{ PerSecond, UrgentSeconds float64 }
	points := func(reports []load.Report) (all []point) {
		for _, report := range reports {
			all = append(all, point{report.Bulk.PerSecond, median(underLoad(report)) / 1000})
		}
		return all
	}
	figures, err := json.Marshal(map[string]any{
		"Offline": mean(r.offlineRates()), "IdleSeconds": median(r.idle) / 1000,
		"Tarry": points(r.mixed), "mosec": points(r.peer),
	})
	if err != nil {
		return err
	}
	cmd := b.pythonCommand(ctx, "bench/chart.py", path)
	cmd.Stdin = bytes.NewReader(figures)
	return cmd.Run()
}
