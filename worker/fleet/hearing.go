package fleet

import (
	"sync"
	"time"
)

// A hearing follows the messages that a dispatcher sends itself through the broker. While those
// do not come, because either has stalled, a worker's silence says nothing of the worker.
type hearing struct {
	gap time.Duration // the longest pause between two that is no fault

	mu            sync.Mutex
	last, resumed time.Time
}

func (h *hearing) echo() {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if !h.last.IsZero() && now.Sub(h.last) > h.gap {
		h.resumed = now
	}
	h.last = now
}

// soundSince reports whether the echoes have kept coming since t.
func (h *hearing) soundSince(t time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Since(h.last) <= h.gap && h.resumed.Before(t)
}
