package client

import (
	"slices"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// postpone has c sent again after the delay. It keeps its place in the window. mu is held.
func (s *Stream) postpone(c *call, delay time.Duration) {
	c.due = time.Now().Add(delay)
	s.deferred = append(s.deferred, c)
	if s.resend == nil {
		s.resend = time.AfterFunc(delay, s.resendDue)
	}
}

// resendDue sends the deferred calls whose time has come, and sets the timer for the rest.
func (s *Stream) resendDue() {
	s.sendMu.Lock()
	defer s.sendMu.Unlock()

	s.mu.Lock()
	now := time.Now()
	messages := s.relaunch(func(c *call) bool { return !c.due.After(now) })
	s.resend = nil
	if len(s.deferred) > 0 && s.ctx.Err() == nil {
		next := slices.MinFunc(s.deferred, func(a, b *call) int { return a.due.Compare(b.due) })
		s.resend = time.AfterFunc(next.due.Sub(now), s.resendDue)
	}
	s.mu.Unlock()
	_ = s.send(messages...) // if the stream has broken, Recv says so
}

// relaunch returns the messages that must be sent next, for the chosen deferred calls.
// Both locks are held.
func (s *Stream) relaunch(chosen func(*call) bool) []*tarryv1.TranslateRequest {
	var messages []*tarryv1.TranslateRequest
	s.deferred = slices.DeleteFunc(s.deferred, func(c *call) bool {
		if !chosen(c) {
			return false
		}
		messages = append(messages, s.launch(c))
		return true
	})
	return messages
}
