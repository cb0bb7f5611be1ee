package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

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
	seat   *seat
	log    *zap.Logger
}

// supervise runs the engine until ctx ends. It sends one value on started: nil once
// the engine is first ready, or why it was not, in which case it gives up.
func (s *supervisor) supervise(ctx context.Context, started chan<- error) {
	delay := backoff.ExponentialBackOff{InitialInterval: firstRestartDelay, Multiplier: 2, MaxInterval: maxRestartDelay}
	announce := sync.OnceFunc(func() { started <- nil })
	for first := true; ; first = false {
		l, err := s.runOnce(ctx, announce)
		if l == nil && first {
			started <- fmt.Errorf("engine %s did not start: %w", s.engine.Name(), err)
			return
		}
		if ctx.Err() != nil {
			return
		}
		if l != nil {
			// Catching the culprit is progress too: what waits behind it is innocent.
			if convicted := s.pool.blame(l.unanswered, true); convicted || l.worked.Load() {
				delay.Reset()
			}
			for _, m := range l.offer.Models {
				s.pool.failIfExpired(m.Name)
			}
		}

		pause := delay.NextBackOff()
		s.log.Warn("engine failed", zap.Error(err), zap.Duration("restart_in", pause))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

var errStopped = errors.New("it stopped without being asked to")

// runOnce runs the engine until it fails or ctx ends, and returns why it stopped. The
// life is nil if the engine never became ready.
func (s *supervisor) runOnce(ctx context.Context, onReady func()) (*life, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	offers := make(chan Offer, 1)
	var once sync.Once
	ready := func(o Offer) { once.Do(func() { offers <- o }) }

	var run sync.WaitGroup
	defer run.Wait()
	run.Go(func() {
		if err := guard(func() error { return s.engine.Run(ctx, ready) }); err != nil {
			fail(err)
		}
		fail(errStopped)
	})

	l := &life{pool: s.pool, fail: fail}
	select {
	case l.offer = <-offers:
	case <-ctx.Done():
		if len(offers) == 0 {
			return nil, context.Cause(ctx)
		}
		l.offer = <-offers // it did start, however briefly
	}
	if err := l.offer.validate(l.offer.Translate != nil); err != nil {
		fail(err)
		return nil, err
	}

	timeout := s.pool.cfg.BatchTimeout
	l.watchdog = newWatchdog(timeout, l.offer.ReservedSlots > 0, func() { fail(fmt.Errorf("it gave no result for %v", timeout)) })

	s.log.Info("engine ready", zap.Int("slots", l.offer.Slots), zap.Strings("models", modelNames(l.offer.Models)))
	s.pool.roster.up(s.seat, l)
	onReady()
	l.serve(ctx, func(taken scheduler.Batch[task]) { l.run(ctx, taken) })
	s.pool.roster.down(s.seat)
	return l, context.Cause(ctx)
}
