package request

import (
	"context"
	"errors"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server/internal/failure"
)

// ErrShuttingDown means that the service has drained, and the session has no reply left.
var ErrShuttingDown = errors.New("the server is shutting down")

func shuttingDown() *tarryv1.Error {
	return failure.New(tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN, "%v", ErrShuttingDown)
}

// Drain refuses new requests, and waits for the others to finish and for their replies to be read.
// When ctx ends, it fails those that are left and stops waiting. It may be called only once.
func (v *Service) Drain(ctx context.Context) {
	v.isDraining.Store(true)
	for _, s := range v.openSessions() {
		s.waitUntil(ctx, func() bool { return len(s.unfinished) == 0 })
		s.mu.Lock()
		s.failAll(shuttingDown())
		s.mu.Unlock()
	}
	close(v.drained)
	for _, s := range v.openSessions() {
		s.waitUntil(ctx, s.budget.IsEmpty)
	}
}

// IsDraining reports whether Drain has been called.
func (v *Service) IsDraining() bool { return v.isDraining.Load() }

// waitUntil blocks until the condition holds or ctx ends. It calls the condition under the lock.
func (s *Session) waitUntil(ctx context.Context, condition func() bool) {
	for {
		s.mu.Lock()
		holds := condition()
		s.mu.Unlock()
		if holds || s.hasProgress.Wait(ctx) != nil {
			return
		}
	}
}
