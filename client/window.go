package client

import (
	"context"
	"sync"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// urgentShare is the part of the window, one in this many, that only urgent requests use.
const urgentShare = 16

// A window counts a stream's unanswered requests against the server's limits.
type window struct {
	maxRequests, maxBytes int

	mu              sync.Mutex
	requests, bytes int
	shrunk          chan struct{} // closed at the next release; nil if nobody waits
}

func newWindow(limits *tarryv1.Limits) *window {
	return &window{maxRequests: int(limits.GetStreamWindow()), maxBytes: int(limits.GetStreamWindowBytes())}
}

// acquire blocks until the request fits, or either context ends.
func (w *window) acquire(ctx, stream context.Context, req Request) error {
	for {
		shrunk := w.tryAcquire(req)
		if shrunk == nil {
			return nil
		}
		select {
		case <-shrunk:
		case <-ctx.Done():
			return ctx.Err()
		case <-stream.Done():
			return context.Cause(stream)
		}
	}
}

func (w *window) tryAcquire(req Request) (shrunk <-chan struct{}) {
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
	if w.shrunk == nil {
		w.shrunk = make(chan struct{})
	}
	return w.shrunk
}

func (w *window) release(req Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests--
	w.bytes -= len(req.Text)
	if w.shrunk != nil {
		close(w.shrunk)
		w.shrunk = nil
	}
}
