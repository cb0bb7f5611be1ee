package client

import (
	"context"
	"sync"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// One part in urgentShare of the window is reserved for urgent requests.
const urgentShare = 16

// A window counts a stream's unanswered requests against the server's limits.
type window struct {
	maxRequests, maxBytes int

	mu              sync.Mutex
	requests, bytes int
	released        chan struct{} // closed at the next release; nil if nobody waits
}

func newWindow(limits *tarryv1.Limits) *window {
	return &window{maxRequests: int(limits.GetStreamWindow()), maxBytes: int(limits.GetStreamWindowBytes())}
}

// acquire blocks until the request fits, or either context ends.
func (w *window) acquire(ctx, stream context.Context, req Request) error {
	for {
		released := w.tryAcquire(req)
		if released == nil {
			return nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return ctx.Err()
		case <-stream.Done():
			return context.Cause(stream)
		}
	}
}

// tryAcquire counts the request and returns nil, or else returns a channel to wait on.
func (w *window) tryAcquire(req Request) (released <-chan struct{}) {
	maxRequests, maxBytes := w.maxRequests, w.maxBytes
	if req.Patience >= 0 {
		maxRequests -= max(maxRequests/urgentShare, 1)
		maxBytes -= maxBytes / urgentShare
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.requests == 0 || w.requests < maxRequests && w.bytes+len(req.Text) <= maxBytes {
		w.requests++
		w.bytes += len(req.Text)
		return nil
	}
	if w.released == nil {
		w.released = make(chan struct{})
	}
	return w.released
}

func (w *window) release(req Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests--
	w.bytes -= len(req.Text)
	if w.released != nil {
		close(w.released)
		w.released = nil
	}
}
