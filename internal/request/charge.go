package request

import (
	"math"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
)

// The reserve is what a session may hold even when the queue is full, so that bulk work cannot
// lock a person out. It may hold as much urgent work whatever else it holds, so that its own
// bulk work cannot either.
const (
	reserveSentences = 16
	reserveBytes     = 32 << 10
)

// A load is so much text.
type load struct{ sentences, bytes int }

func (l load) plus(m load) load { return load{l.sentences + m.sentences, l.bytes + m.bytes} }

func (l load) fitsReserve() bool { return l.sentences <= reserveSentences && l.bytes <= reserveBytes }

// A charge is what a request counts for until its reply is taken.
type charge struct {
	load
	urgent bool
}

// charge counts r against the session, its account and the service, or says why it may not be held.
func (s *Session) charge(r *request) *tarryv1.Error {
	v, c := s.service, charge{load{max(r.pending(), 1), r.bytes}, r.patience < 0}
	if r.exempt = s.held.plus(c.load).fitsReserve(); c.urgent {
		r.exempt = s.heldUrgent.plus(c.load).fitsReserve()
	}
	switch {
	case v.draining.Load():
		return shuttingDown()
	case c.bytes > v.limits.MaxHeldBytes && !c.fitsReserve():
		return tooLarge("the text has %d bytes; the queue holds %d", c.bytes, v.limits.MaxHeldBytes)
	}
	if failed := s.holdShare(c, r.exempt); failed != nil {
		return failed
	}
	if !v.hold(c.bytes, r.exempt) {
		s.releaseShare(c)
		return overloaded()
	}
	r.charge = c
	s.add(c.load, c.urgent)
	return nil
}

func (s *Session) refund(c charge) {
	s.add(load{-c.sentences, -c.bytes}, c.urgent)
	s.service.held.Add(-int64(c.bytes))
	s.releaseShare(c)
	s.room.Notify()
}

// chargeSending counts a long reply that is being sent, in place of the one before. A client
// that does not read keeps three copies here: the reply, its encoding, and that of the one before.
func (s *Session) chargeSending(bytes int) {
	const copies = 3
	if bytes <= reserveBytes {
		bytes = 0
	}
	if more := copies*bytes - s.sending; more != 0 {
		s.sending += more
		s.service.held.Add(int64(more))
		if s.account != nil {
			s.account.Hold(access.Amount{Bytes: more}, access.Amount{Bytes: math.MaxInt})
		}
	}
}

func (s *Session) add(l load, urgent bool) {
	if s.held = s.held.plus(l); urgent {
		s.heldUrgent = s.heldUrgent.plus(l)
	}
}
