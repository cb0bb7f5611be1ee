package request

import "context"

// A signal wakes one goroutine, now or when it next waits, to look at some state again.
// Unlike a [sync.Cond], it can be waited for beside a context.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) wait(ctx context.Context) error {
	select {
	case <-s:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
