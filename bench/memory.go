package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"

	"github.com/kballard/go-shellquote"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/internal/load"
)

// residentMemory compares a server's size after 1,000,000 requests with that after
// 100,000, on an engine that does no translating.
func (b bench) residentMemory(ctx context.Context) (row, error) {
	t, err := b.startTarry(ctx, "--engine", shellquote.Join(enginetest.Shouter()...))
	if err != nil {
		return row{}, err
	}
	defer t.stop()

	plan := b.plan()
	plan.Sentences = slices.Repeat([]string{"The committee met on Tuesday to discuss the budget."}, 100_000)
	var mebibytes []float64
	for range 10 {
		if _, err := load.RunOn(ctx, t.Client, client.Request{Target: "de"}, plan); err != nil {
			return row{}, err
		}
		out, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(t.pid)).Output()
		if err != nil {
			return row{}, fmt.Errorf("ps: %w", err)
		}
		kibibytes, err := strconv.ParseFloat(string(bytes.TrimSpace(out)), 64)
		if err != nil {
			return row{}, err
		}
		mebibytes = append(mebibytes, kibibytes/1024)
	}
	return row{measure: "resident MiB after 1,000,000 requests / after 100,000", ours: mebibytes[9], baseline: mebibytes[0]}, nil
}
