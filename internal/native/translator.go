package native

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// A translator turns requests into rows, and spreads those over its cores.
type translator struct {
	models *modelCache
	cores  []*core

	mu sync.Mutex
	// arrivals counts the rows that were not urgent, as the scheduler's sequence does.
	arrivals int64
}

// newTranslator loads the models that are not on demand.
func newTranslator(cfg Config) (*translator, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	models, err := newModelCache(cfg, loadModel)
	if err != nil {
		return nil, err
	}
	t := &translator{models: models}
	for range cfg.cores() {
		t.cores = append(t.cores, newCore())
	}
	return t, nil
}

// run computes until ctx ends or a core fails, and returns the cause.
func (t *translator) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range t.cores {
		group.Go(func() error { return c.run(ctx) })
	}
	return group.Wait()
}

// translate answers each of one or more requests as it finishes, from any goroutine, and
// returns when all are answered or ctx ends. It stops working on each request that cancelled yields.
func (t *translator) translate(ctx context.Context, name string, requests []request, cancelled <-chan int, answer func(int, result)) error {
	m, release, err := t.models.acquire(ctx, name, requests[0].patience < 0)
	if err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for i := range requests {
			answer(i, failure(fmt.Errorf("the model %s cannot be loaded: %w", name, err)))
		}
		return nil
	}
	defer release()

	var answered atomic.Int64
	done := make(chan struct{})
	rows := make([]*row, len(requests))
	for i, req := range requests {
		rows[i] = newRow(m, req, func(r result) {
			answer(i, r)
			if answered.Add(1) == int64(len(requests)) {
				close(done)
			}
		})
	}
	t.place(rows)
	for {
		select {
		case <-done:
			return nil
		case i := <-cancelled:
			if rows[i] != nil {
				rows[i].cancelled.Store(true)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// place ranks each row that is not nil, and gives it to the core where it has the least
// work ahead of it.
func (t *translator) place(rows []*row) {
	t.mu.Lock()
	defer t.mu.Unlock()
	placed := make([][]*row, len(t.cores))
	for _, r := range rows {
		if r == nil {
			continue
		}
		r.rank = int64(r.patience)
		if r.patience >= 0 {
			r.rank += t.arrivals
			t.arrivals++
		}
		best := 0
		for i, c := range t.cores {
			if c.load.at(r.level()).less(t.cores[best].load.at(r.level())) {
				best = i
			}
		}
		t.cores[best].load.add(r)
		placed[best] = append(placed[best], r)
	}
	// A core gets its rows together, so that it encodes them together.
	for i, rows := range placed {
		t.cores[i].submit(rows)
	}
}
