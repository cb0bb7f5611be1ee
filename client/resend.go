package client

import (
	"cmp"
	"slices"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// pace is how many limited calls are sent again together.
//
// A rate's retry_after holds for one request, so a whole window that came back after it would
// nearly all be refused again. Limited calls therefore stand in line. When the first is due, it
// goes with the second, whose refusal tells when the next turn is. If the rate has room for
// both, each reply lets two more go, until one is refused.
const pace = 2

// byTurn puts urgent calls first, and then the oldest.
func byTurn(a, b *call) int {
	return cmp.Or(cmp.Compare(min(a.Patience, 0), min(b.Patience, 0)), cmp.Compare(a.index, b.index))
}

// postpone has c sent again later. It keeps its place in the window. mu is held.
func (s *Stream) postpone(c *call, failed *Error) {
	c.due = time.Now().Add(failed.RetryAfter)
	c.limited = failed.Reason == tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED
	i, _ := slices.BinarySearchFunc(s.deferred, c, byTurn)
	s.deferred = slices.Insert(s.deferred, i, c)
	s.wakeAt(c.latest())
	if c.limited {
		s.turns = pace
		s.wakeAt(s.firstInLine().due)
	}
}

// latest returns when a deferred call is sent even if it is not its turn, or zero for never.
func (c *call) latest() time.Time {
	switch {
	case !c.limited:
		return c.due
	case c.Timeout > 0:
		return c.submitted.Add(c.Timeout) // for its final reply
	}
	return time.Time{}
}

// firstInLine returns the limited call whose turn is next, or nil. mu is held.
func (s *Stream) firstInLine() *call {
	if i := slices.IndexFunc(s.deferred, func(c *call) bool { return c.limited }); i >= 0 {
		return s.deferred[i]
	}
	return nil
}

// quicken moves the line on after a final reply. mu is held.
func (s *Stream) quicken() {
	first := s.firstInLine()
	if first == nil {
		return
	}
	if first.due.After(time.Now()) {
		s.turns = 0 // replies from before its refusal say nothing of the room that there is now
	}
	s.turns += pace
	s.wakeAt(first.due)
}

// wakeAt has resendDue run at t or before, unless t is zero. mu is held.
func (s *Stream) wakeAt(t time.Time) {
	if t.IsZero() || !s.wake.IsZero() && !t.Before(s.wake) || s.ctx.Err() != nil {
		return
	}
	if s.wake = t; s.resend == nil {
		s.resend = time.AfterFunc(time.Until(t), s.resendDue)
	} else {
		s.resend.Reset(time.Until(t))
	}
}

// resendDue sends the deferred calls whose time has come, and sets the timer for the rest.
func (s *Stream) resendDue() {
	s.sendMu.Lock()
	defer s.sendMu.Unlock()

	s.mu.Lock()
	now, first := time.Now(), s.firstInLine()
	messages := s.relaunch(func(c *call) bool {
		if c.limited && s.turns > 0 && !first.due.After(now) {
			s.turns--
			return true
		}
		return !c.latest().IsZero() && !c.latest().After(now)
	})
	s.wake = time.Time{}
	for _, c := range s.deferred {
		s.wakeAt(c.latest())
	}
	if first = s.firstInLine(); first != nil && s.turns > 0 {
		s.wakeAt(first.due)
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
