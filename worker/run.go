package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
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
	err := catchPanic(func() error { return r.offer.Translate(ctx, b) })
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

// catchPanic turns a panic in an engine's code into that engine's failure.
func catchPanic(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it panicked: %v\n%s", p, debug.Stack())
		}
	}()
	return f()
}
