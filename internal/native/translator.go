package native

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/native/kernel"
)

// A Translator turns requests into rows, and spreads those over its cores. It is safe for
// concurrent use.
type Translator struct {
	kernel string
	models *modelCache
	cores  []*core

	mu sync.Mutex
	// arrivals counts the rows that were not urgent, as the scheduler's sequence does.
	arrivals int64
}

// A ModelInfo describes one of a translator's models.
type ModelInfo struct {
	Name string
	checkpoint.Info
}

// NewTranslator loads the models that are not on demand. The caller must call [Translator.Run].
func NewTranslator(cfg Config) (*Translator, error) {
	cfg, err := cfg.Complete()
	if err != nil {
		return nil, err
	}
	kernelName, err := Kernel()
	if err != nil {
		return nil, err
	}
	models, err := newModelCache(cfg, loadModel)
	if err != nil {
		return nil, err
	}
	t := &Translator{kernel: kernelName, models: models}
	for range cfg.Cores {
		t.cores = append(t.cores, newCore())
	}
	return t, nil
}

// Models describes the models that are not unlisted, in the order of [Config.Models].
func (t *Translator) Models() []ModelInfo { return t.models.infos }

// Cores returns how many cores compute.
func (t *Translator) Cores() int { return len(t.cores) }

// Kernel names the instructions that they compute with.
func (t *Translator) Kernel() string { return t.kernel }

const (
	// BatchesPerCore is how many calls of [Translator.Translate] at once keep a core busy. A call
	// returns only when its whole batch is answered, so it takes several small ones to fill a lane.
	BatchesPerCore = 4
	// BatchBytes is the most text that a batch should hold. When sentences are long, it keeps
	// a core's batches near a lane's maxSourceTokens.
	BatchBytes = 2560
)

// BatchSentences returns the most sentences that a batch should hold.
func (t *Translator) BatchSentences() int {
	if t.kernel == kernel.PlainGo {
		// Plain Go takes seconds for a sentence, so in a full lane a batch would outlast the caller's timeout.
		return 2
	}
	return maxRows / BatchesPerCore
}

// Run computes until ctx ends or a core fails, and returns the cause. Under load its goroutines
// never block, which delays the process's others.
func (t *Translator) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range t.cores {
		group.Go(func() error { return c.run(ctx) })
	}
	return group.Wait()
}

// Translate answers each of one or more requests as it finishes, from any goroutine, and
// returns when all are answered or ctx ends. It stops working on each request that cancelled yields.
func (t *Translator) Translate(
	ctx context.Context, name string, requests []Request, cancelled <-chan int, answer func(int, Result),
) error {
	m, release, err := t.models.acquire(ctx, name, requests[0].Patience < 0)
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
		isUnreadable := t.models.byName[name].Unlisted && !m.canRead(req.Text)
		rows[i] = newRow(m, req, func(r Result) {
			if isUnreadable && r.Err == nil {
				r.Warnings = append(r.Warnings, unreadableWarning)
			}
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

// urgentRank is the rank of every urgent row, so those start in the order in which the scheduler
// sent them. Ranked by patience, one client's urgent rows could keep another's waiting for ever.
const urgentRank = -1

// place ranks each row that is not nil, and gives it to the core where it has the least
// work ahead of it.
func (t *Translator) place(rows []*row) {
	t.mu.Lock()
	defer t.mu.Unlock()
	placed := make([][]*row, len(t.cores))
	for _, r := range rows {
		if r == nil {
			continue
		}
		r.rank = urgentRank
		if r.Patience >= 0 {
			r.rank = int64(r.Patience) + t.arrivals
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
