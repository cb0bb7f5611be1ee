package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/kballard/go-shellquote"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/enginetest"
)

// measureGrowth compares a server's size after 1,000,000 requests with that after
// 100,000, all on one stream, with an engine that does no translating.
func (b bench) measureGrowth(ctx context.Context) error {
	request := client.Request{Source: "en", Target: "de", Text: "The committee met on Tuesday to discuss the budget."}
	s, err := startService(ctx, request, b.serveCommand("--engine", shellquote.Join(enginetest.UppercaseEngine()...))...)
	if err != nil {
		return err
	}
	defer s.stop()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.client.Stream(ctx)
	if err != nil {
		return err
	}

	var sizes []float64
	for i := range 1_000_000 + outstanding {
		request.ID = strconv.Itoa(i)
		if err := stream.Submit(ctx, request); err != nil {
			return err
		}
		if i < outstanding {
			continue
		}
		if reply, err := stream.Recv(); err != nil || reply.Err != nil {
			return errors.Join(err, reply.Err)
		}
		if answered := i + 1 - outstanding; answered == 100_000 || answered == 1_000_000 {
			size, err := residentMebibytes(s.pid)
			if err != nil {
				return err
			}
			sizes = append(sizes, size)
		}
	}
	fmt.Println(roundsRow("no model: resident MiB after 1,000,000 requests / after 100,000", sizes[1:], sizes[:1], atMost(1.1)))
	return nil
}
