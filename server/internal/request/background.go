package request

import (
	"go.uber.org/zap"

	"github.com/tarry/tarry/server/internal/failure"
)

// goStartRound calls startRound on a goroutine of its own, because admission can block.
func (s *Session) goStartRound(r *request) {
	s.goroutines.Go(func() {
		defer s.failOnPanic(r)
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

// failOnPanic, when it is deferred, turns a panic into r's failure.
func (s *Session) failOnPanic(r *request) {
	if cause := recover(); cause != nil {
		s.service.cfg.Logger.Error("panic in a request", zap.Any("panic", cause), zap.Stack("stack"))
		s.lockAndFinish(r, failure.TextSpecific(failure.EngineFailed("internal error")))
	}
}
