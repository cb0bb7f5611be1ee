package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/scheduler"
)

// The pause before a restart doubles from the first value to the second.
const (
	firstRestartDelay = 50 * time.Millisecond
	maxRestartDelay   = 10 * time.Second
)

// A supervisor keeps one engine running.
type supervisor struct {
	pool   *Pool
	engine Engine
	state  *engineState
	log    *zap.Logger
}

// supervise runs the engine until ctx ends. It sends one value on started: nil once
// the engine is first ready, or why it was not, in which case it gives up.
func (s *supervisor) supervise(ctx context.Context, started chan<- error) {
	delay := backoff.ExponentialBackOff{InitialInterval: firstRestartDelay, Multiplier: 2, MaxInterval: maxRestartDelay}
	announce := sync.OnceFunc(func() { started <- nil })
	for first := true; ; first = false {
		run, err := s.runOnce(ctx, announce)
		if run == nil && first {
			started <- fmt.Errorf("engine %s did not start: %w", s.engine.Name(), err)
			return
		}
		if ctx.Err() != nil {
			return
		}
		if run != nil && s.recoverFrom(run) {
			delay.Reset()
		}
		s.pool.checkModels(s.pool.registry.recordFailure(s.state, err))

		pause := delay.NextBackOff()
		s.log.Warn("engine failed", zap.Error(err), zap.Duration("restart_in", pause))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// recoverFrom deals with what a failed run left unanswered, and reports whether the run made progress.
// To find a poisoned sentence is progress too, because the work behind it can now succeed.
func (s *supervisor) recoverFrom(run *engineRun) (progressed bool) {
	poisoned := s.pool.recordCrash(run.unanswered, true)
	return poisoned || run.answeredAny.Load()
}

var errStopped = errors.New("it stopped without being asked to")

// runOnce runs the engine until it fails or ctx ends, and returns why it stopped. The
// run is nil if the engine never became ready.
func (s *supervisor) runOnce(ctx context.Context, onReady func()) (*engineRun, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	offers := make(chan Offer, 1)
	var once sync.Once
	ready := func(o Offer) { once.Do(func() { offers <- o }) }

	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		err := panics.Catch(func() error { return s.engine.Run(ctx, ready) })
		fail(cmp.Or(err, errStopped))
	})

	run := &engineRun{fail: fail}
	select {
	case run.offer = <-offers:
	case <-ctx.Done():
		if len(offers) == 0 {
			return nil, context.Cause(ctx)
		}
		run.offer = <-offers // It did start, however briefly.
	}
	if err := run.offer.validate(run.offer.Translate != nil); err != nil {
		fail(err)
		return nil, err
	}

	timeout := s.pool.cfg.BatchTimeout
	onTimeout := func() { fail(fmt.Errorf("it gave no result for %v", timeout)) }
	run.watchdog = &watchdog{timeout: timeout, preempts: run.offer.ReservedSlots > 0, onTimeout: onTimeout}

	s.log.Info("engine ready", zap.Int("slots", run.offer.Slots), zap.Strings("models", modelNames(run.offer.Models)))
	fetcher := newFetcher(ctx, s.pool, s.state, run.offer)
	s.pool.registry.markUp(s.state, run.offer, fetcher, func(status *Status) { status.BusySlots = int(run.busySlots.Load()) })
	onReady()
	slotGroup{
		pool:     s.pool,
		offer:    run.offer,
		fetcher:  fetcher,
		peers:    func() int { return run.offer.Slots },
		runBatch: func(b *Batch, _ scheduler.Batch[task]) { run.translate(ctx, b) },
	}.run(ctx)
	s.pool.registry.markDown(s.state)
	return run, context.Cause(ctx)
}
