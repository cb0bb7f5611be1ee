// Package wake tells a goroutine to look at some state again.
package wake

import "context"

// A Signal wakes one goroutine, now or when it next waits.
// Unlike a [sync.Cond], it can be waited for beside a context.
type Signal chan struct{}

// NewSignal returns one that has not been notified.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait blocks until a Notify, or returns ctx's error.
func (s Signal) Wait(ctx context.Context) error {
	select {
	case <-s:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
