package request

import (
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/server/internal/failure"
)

// goStartRound calls startRound on a goroutine of its own, because admission can block.
func (s *Session) goStartRound(r *request) {
	s.goroutines.Go(func() {
		defer panics.Recover(s.service.cfg.Logger, func() { s.failInternally(r) })
		s.startRound(s.ctx, r)
	})
}

// enqueueAnswered has endRound called for r, after the requests that are queued already.
// The caller holds the lock.
func (s *Session) enqueueAnswered(r *request) {
	s.answered = append(s.answered, r)
	if !s.isProcessing {
		s.isProcessing = true
		s.goroutines.Go(s.processAnswered)
	}
}

func (s *Session) processAnswered() {
	for {
		s.mu.Lock()
		answered := s.answered
		s.answered = nil
		s.isProcessing = len(answered) > 0
		s.mu.Unlock()
		if len(answered) == 0 {
			return
		}
		for _, r := range answered {
			s.endRound(r)
		}
	}
}

// failInternally fails a request whose processing has panicked.
func (s *Session) failInternally(r *request) {
	s.lockAndFinish(r, failure.TextSpecific(failure.EngineFailed("%v", panics.ErrInternal)))
}
