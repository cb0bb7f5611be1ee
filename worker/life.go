package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/scheduler"
)

// A life is one run of an engine, from its offer to its failure, or one stay of a member.
type life struct {
	pool  *Pool
	offer Offer
	fail  context.CancelCauseFunc // ends the life; the first cause counts. Nil for a member
	peers func() int              // how many slots a member shares the queue with. Nil for a local engine

	watchdog *watchdog // nil for a member

	// engine has a unit for each slot. A batch holds one while it runs, or all of
	// them if it must be the engine's sole work.
	engine *semaphore.Weighted
	busy   atomic.Int32
	worked atomic.Bool // some item was answered

	mu         sync.Mutex
	unanswered []*sentence // what the engine held when it failed
}

func (l *life) slots() int64 { return int64(l.offer.allSlots()) }

// serve runs the slots until ctx ends. Each passes its batches to run.
func (l *life) serve(ctx context.Context, run func(scheduler.Batch[task])) {
	l.engine = semaphore.NewWeighted(l.slots())
	slot := scheduler.Slot{
		Models:         modelNames(l.offer.Models),
		BatchSentences: cmp.Or(l.pool.cfg.BatchSentences, l.offer.BatchSentences, defaultBatchSentences),
		BatchBytes:     cmp.Or(l.pool.cfg.BatchBytes, l.offer.BatchBytes, defaultBatchBytes),
	}
	if l.pool.cfg.BatchSentences == 0 {
		slot.PatientSentences, slot.Peers = l.offer.PatientBatchSentences, l.offer.Slots
	}
	express, reserved := slot, slot
	express.Express, reserved.Reserved = true, true

	var wg sync.WaitGroup
	for range l.offer.ExpressSlots {
		wg.Go(func() { l.pull(ctx, express, run) })
	}
	for range l.offer.ReservedSlots {
		wg.Go(func() { l.pull(ctx, reserved, run) })
	}
	for range l.offer.Slots {
		wg.Go(func() { l.pull(ctx, slot, run) })
	}
	wg.Wait()
}

// pull is one slot: it runs batch after batch until ctx ends.
func (l *life) pull(ctx context.Context, slot scheduler.Slot, run func(scheduler.Batch[task])) {
	for {
		if l.peers != nil {
			slot.Peers = l.peers()
		}
		taken, err := l.pool.queue.Take(ctx, slot)
		if err != nil {
			return
		}
		units := int64(1)
		if taken.Sentences[0].Alone {
			units = l.slots()
		}
		if l.engine.Acquire(ctx, units) != nil {
			l.pool.queue.Retry(taken.Sentences) // the engine never saw them
			return
		}
		run(taken)
		l.engine.Release(units)
	}
}

// run has the engine translate a batch, and ends the life if it does not.
func (l *life) run(ctx context.Context, taken scheduler.Batch[task]) {
	l.busy.Add(1)
	defer l.busy.Add(-1)

	b := l.pool.newBatch(taken)
	if len(b.Items) == 0 {
		return
	}
	b.deadline = l.watchdog.watch(b.Patience)
	defer b.deadline.stop()
	err := guard(func() error { return l.offer.Translate(ctx, b) })
	back, answered := b.takeBack()
	if answered {
		l.worked.Store(true)
	}
	if err == nil && len(back) == 0 {
		return
	}
	l.fail(cmp.Or(err, errUnanswered))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unanswered = append(l.unanswered, back...)
}

var errUnanswered = errors.New("it left items of a batch unanswered")

// guard turns a panic in an engine's code into that engine's failure.
func guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it panicked: %v\n%s", p, debug.Stack())
		}
	}()
	return f()
}

func modelNames(models []Model) []string {
	names := make([]string, len(models))
	for i, m := range models {
		names[i] = m.Name
	}
	return names
}
