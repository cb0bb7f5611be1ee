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
	measure        string
	ours, baseline float64
	rounds         string // the range of the ratio, if each round has one
}

func printRows(rows []row) {
	fmt.Println("| measure | Tarry | baseline | ratio | by round |\n|---|---|---|---|---|")
	for _, r := range rows {
		fmt.Printf("| %s | %.2f | %.2f | %.3g | %s |\n", r.measure, r.ours, r.baseline, r.ours/r.baseline, r.rounds)
	}
}

func (r *results) rows() []row {
	offline, alone, mixed, peer := r.offlineRates(), bulkRates(r.alone), bulkRates(r.mixed), bulkRates(r.peer)
	idle, loaded := load.Summarize(r.idle), urgentLatency(r.mixed)
	return []row{
		rates("bulk sentences/s / CTranslate2 offline", alone, offline),
		{measure: "urgent ms under load / idle, median", ours: loaded.P50, baseline: idle.P50},
		{measure: "urgent ms under load / idle, p95", ours: loaded.P95, baseline: idle.P95},
		rates("bulk sentences/s meanwhile / alone", mixed, alone),
		{measure: "idle ms / CTranslate2 direct, median", ours: idle.P50, baseline: load.Summarize(r.idleDirect).P50},
		rates("bulk sentences/s meanwhile / mosec", mixed, peer),
		{measure: "urgent ms under load / mosec, median", ours: loaded.P50, baseline: urgentLatency(r.peer).P50},
	}
}

func rates(measure string, ours, baseline []float64) row {
	ratios := make([]float64, len(ours))
	for i := range ratios {
		ratios[i] = ours[i] / baseline[i]
	}
	return row{measure, mean(ours), mean(baseline), fmt.Sprintf("%.2f to %.2f", slices.Min(ratios), slices.Max(ratios))}
}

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

func urgentLatency(reports []load.Report) load.Summary {
	var all []time.Duration
	for _, report := range reports {
		all = append(all, report.Classes[0].Latencies...)
	}
	return load.Summarize(all)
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
	return row{measure: "chrF / CTranslate2 offline", ours: scores[0], baseline: scores[1]}, nil
}

func (b bench) draw(ctx context.Context, r *results, path string) error {
	type point struct{ PerSecond, UrgentSeconds float64 }
	points := func(reports []load.Report) (all []point) {
		for _, report := range reports {
			all = append(all, point{report.Bulk.PerSecond, report.Classes[0].Latency.P50 / 1000})
		}
		return all
	}
	figures, err := json.Marshal(map[string]any{
		"Offline": mean(r.offlineRates()), "IdleSeconds": load.Summarize(r.idle).P50 / 1000,
		"Tarry": points(r.mixed), "mosec": points(r.peer),
	})
	if err != nil {
		return err
	}
	cmd := b.pythonCommand(ctx, "bench/chart.py", path)
	cmd.Stdin = bytes.NewReader(figures)
	return cmd.Run()
}
