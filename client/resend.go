package client

import (
	"cmp"
	"slices"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// resendBurst is how many rate-limited calls are sent again together.
//
// A rate's retry_after holds for one request. If a whole window were sent again after it, nearly
// all would be refused again, so rate-limited calls wait in a queue. When the first is due, it is
// sent with the second, whose refusal tells when to try next. If the rate has room for both,
// each reply lets two more go, until one is refused.
const resendBurst = 2

// resendOrder puts urgent calls first, and then the oldest.
func resendOrder(a, b *call) int {
	return cmp.Or(cmp.Compare(min(a.Patience, 0), min(b.Patience, 0)), cmp.Compare(a.index, b.index))
}

// deferCall queues c to be sent again later. It keeps its place in the window. mu is held.
func (s *Stream) deferCall(c *call, failed *Error) {
	c.due = time.Now().Add(failed.RetryAfter)
	c.rateLimited = failed.Reason == tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED
	i, _ := slices.BinarySearchFunc(s.deferred, c, resendOrder)
	s.deferred = slices.Insert(s.deferred, i, c)
	s.scheduleResend(c.resendDeadline())
	if c.rateLimited {
		s.resendCredit = resendBurst
		s.scheduleResend(s.nextRateLimited().due)
	}
}

// resendDeadline returns when a deferred call is sent even if it is not first in the queue.
// Zero means never.
func (c *call) resendDeadline() time.Time {
	switch {
	case !c.rateLimited:
		return c.due
	case c.Timeout > 0:
		return c.submitted.Add(c.Timeout) // The server then gives it its final reply.
	}
	return time.Time{}
}

// nextRateLimited returns the first rate-limited call of the queue, or nil. mu is held.
func (s *Stream) nextRateLimited() *call {
	if i := slices.IndexFunc(s.deferred, func(c *call) bool { return c.rateLimited }); i >= 0 {
		return s.deferred[i]
	}
	return nil
}

// grantResends lets more rate-limited calls go, after a final reply. mu is held.
func (s *Stream) grantResends() {
	first := s.nextRateLimited()
	if first == nil {
		return
	}
	if first.due.After(time.Now()) {
		s.resendCredit = 0 // Replies from before its refusal say nothing of the room that the rate has now.
	}
	s.resendCredit += resendBurst
	s.scheduleResend(first.due)
}

// scheduleResend has resendDue run at t or before, unless t is zero. mu is held.
func (s *Stream) scheduleResend(t time.Time) {
	if t.IsZero() || !s.resendAt.IsZero() && !t.Before(s.resendAt) || s.ctx.Err() != nil {
		return
	}
	s.resendAt = t
	if s.resendTimer == nil {
		s.resendTimer = time.AfterFunc(time.Until(t), s.resendDue)
	} else {
		s.resendTimer.Reset(time.Until(t))
	}
}

// resendDue sends the deferred calls whose time has come, and sets the timer for the rest.
func (s *Stream) resendDue() {
	s.sendMu.Lock()
	defer s.sendMu.Unlock()

	s.mu.Lock()
	now := time.Now()
	first := s.nextRateLimited()
	messages := s.resendDeferred(func(c *call) bool {
		if c.rateLimited && s.resendCredit > 0 && !first.due.After(now) {
			s.resendCredit--
			return true
		}
		return !c.resendDeadline().IsZero() && !c.resendDeadline().After(now)
	})
	s.resendAt = time.Time{}
	for _, c := range s.deferred {
		s.scheduleResend(c.resendDeadline())
	}
	if next := s.nextRateLimited(); next != nil && s.resendCredit > 0 {
		s.scheduleResend(next.due)
	}
	s.mu.Unlock()
	_ = s.send(messages...) // If the stream has broken, Recv says so.
}

// resendDeferred moves the chosen deferred calls in flight, and returns their messages, which the
// caller must send next. Both locks are held.
func (s *Stream) resendDeferred(chosen func(*call) bool) []*tarryv1.TranslateRequest {
	var messages []*tarryv1.TranslateRequest
	s.deferred = slices.DeleteFunc(s.deferred, func(c *call) bool {
		if !chosen(c) {
			return false
		}
		messages = append(messages, s.markInFlight(c))
		return true
	})
	return messages
}

// cancelDeferred takes the calls that carry the id out of the queue, and has Recv answer them. The
// server has refused them, so it need not be told. mu is held.
func (s *Stream) cancelDeferred(id string) {
	s.deferred = slices.DeleteFunc(s.deferred, func(c *call) bool {
		if c.ID == id {
			s.cancelled = append(s.cancelled, c)
		}
		return c.ID == id
	})
	select {
	case s.wakeRecv <- struct{}{}:
	default:
	}
}
