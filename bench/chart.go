package main

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/tarry/tarry/internal/load"
)

// draw has chart.py plot each round's urgent latency against its bulk throughput.
func (b bench) draw(ctx context.Context, tarry, mosec []load.Report, idleMilliseconds float64) error {
	point := func(r load.Report) map[string]float64 {
		return map[string]float64{"PerSecond": bulkRate(r), "UrgentSeconds": urgentMedian(r) / 1000}
	}
	figures, err := json.Marshal(map[string]any{
		"IdleSeconds": idleMilliseconds / 1000,
		"Tarry":       collect(tarry, point),
		"mosec":       collect(mosec, point),
	})
	if err != nil {
		return err
	}
	cmd := b.pythonCommand(ctx, "bench/chart.py", b.chart)
	cmd.Stdin = bytes.NewReader(figures)
	return cmd.Run()
}
