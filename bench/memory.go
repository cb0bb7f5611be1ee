package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"

	"github.com/kballard/go-shellquote"

	"github.com/tarry/tarry/internal/enginetest"
)

// residentMemory compares a server's size after 1,000,000 requests with that after
// 100,000, all on one stream, with an engine that does no translating.
func (b bench) residentMemory(ctx context.Context) (row, error) {
	t, err := b.startTarry(ctx, "--engine", shellquote.Join(enginetest.Shouter()...))
	if err != nil {
		return row{}, err
	}
	defer t.stop()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := t.Stream(ctx)
	if err != nil {
		return row{}, err
	}

	request := german()
	request.Text = "The committee met on Tuesday to discuss the budget."
	var sizes []float64
	for i := range 1_000_000 + outstanding {
		request.ID = strconv.Itoa(i)
		if err := stream.Submit(ctx, request); err != nil {
			return row{}, err
		}
		if i < outstanding {
			continue
		}
		if reply, err := stream.Recv(); err != nil || reply.Err != nil {
			return row{}, errors.Join(err, reply.Err)
		}
		if answered := i + 1 - outstanding; answered == 100_000 || answered == 1_000_000 {
			size, err := residentMebibytes(ctx, t.pid)
			if err != nil {
				return row{}, err
			}
			sizes = append(sizes, size)
		}
	}
	return newRow("resident MiB after 1,000,000 requests / after 100,000", sizes[1], sizes[0]), nil
}

func residentMebibytes(ctx context.Context, pid int) (float64, error) {
	out, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("ps: %w", err)
	}
	kibibytes, err := strconv.ParseFloat(string(bytes.TrimSpace(out)), 64)
	return kibibytes / 1024, err
}
