package worker

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/tarry/tarry/internal/panics"
)

// An engineRun is one run of an engine, from its offer to its failure.
type engineRun struct {
	offer    Offer
	fail     context.CancelCauseFunc // ends the run; the first cause counts
	watchdog *watchdog

	busySlots   atomic.Int32
	answeredAny atomic.Bool

	mu         sync.Mutex
	unanswered []*sentence // what the engine held when it failed
}

// translate has the engine translate a batch, and ends the run if it does not.
func (r *engineRun) translate(ctx context.Context, b *Batch) {
	r.busySlots.Add(1)
	defer r.busySlots.Add(-1)

	b.deadline = r.watchdog.watch(b.Patience)
	defer b.deadline.stop()
	err := panics.Catch(func() error { return r.offer.Translate(ctx, b) })
	unanswered, answeredAny := b.takeBack()
	if answeredAny {
		r.answeredAny.Store(true)
	}
	if err == nil && len(unanswered) == 0 {
		return
	}
	r.fail(cmp.Or(err, errUnanswered))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unanswered = append(r.unanswered, unanswered...)
}

var errUnanswered = errors.New("it left items of a batch unanswered")
