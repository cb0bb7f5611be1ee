package budget

import (
	"math"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/server/internal/failure"
)

// A stream may hold its reserve even when the queue is full, so that others' bulk work cannot lock
// a person out. It has a second reserve for urgent work, so that its own bulk work cannot either.
const (
	ReserveSentences = 16
	ReserveBytes     = 32 << 10
)

// A stream's unsent replies beyond its first FreeReplies are its backlog. Once all backlogs add up
// to MaxBacklog, streams that have one are not read. A refusal holds no text, but a thousand
// windows full of them would take gigabytes.
const (
	FreeReplies = 64
	MaxBacklog  = 1 << 16
)

// A Stream counts what one stream holds. It is not safe for concurrent use, except for Owner,
// Patience and Cost, which read only the API key.
type Stream struct {
	server  *Server
	account *access.Account // nil if there is no API key

	requests     int  // those whose replies have not been taken
	replies      int  // those of the requests that have finished
	held         size // the sum of their charges
	heldUrgent   size
	sendingBytes int
}

type size struct{ sentences, bytes int }

func (a size) plus(b size) size { return size{a.sentences + b.sentences, a.bytes + b.bytes} }

func (a size) fitsReserve() bool { return a.sentences <= ReserveSentences && a.bytes <= ReserveBytes }

// A Charge is what a request's text counts for. The zero value is nothing.
type Charge struct {
	size
	isUrgent bool
	// InReserve exempts the request from the bounds of the queue.
	InReserve bool
}

// HasRoom reports whether the stream's window has room for a request with so much text.
func (s *Stream) HasRoom(bytes int) bool {
	limits := &s.server.limits
	isBlocked := s.replies > FreeReplies && s.server.backlog.Load() >= MaxBacklog
	return s.requests < limits.Window && s.held.bytes+bytes <= limits.WindowBytes && !isBlocked
}

// IsEmpty reports whether every request's reply has been taken.
func (s *Stream) IsEmpty() bool { return s.requests == 0 }

// AddRequest counts a request against the window.
func (s *Stream) AddRequest() { s.requests++ }

// AddReply notes that a request has finished.
func (s *Stream) AddReply() {
	s.replies++
	if s.replies > FreeReplies {
		s.server.backlog.Add(1)
	}
}

// TakeReply undoes AddRequest and AddReply, and refunds the request's charge.
func (s *Stream) TakeReply(c Charge) {
	if s.replies > FreeReplies {
		s.server.backlog.Add(-1)
	}
	s.replies--
	s.requests--
	s.Refund(c)
}

// Charge counts a text against the stream, its API key and the server, or returns why it cannot.
func (s *Stream) Charge(sentences, bytes int, isUrgent bool) (Charge, *tarryv1.Error) {
	c := Charge{size: size{sentences, bytes}, isUrgent: isUrgent}
	held := s.held
	if isUrgent {
		held = s.heldUrgent
	}
	c.InReserve = held.plus(c.size).fitsReserve()

	limit := s.server.limits.MaxHeldBytes
	if bytes > limit && !c.fitsReserve() {
		return Charge{}, failure.TooLarge("the text has %d bytes; the queue holds %d", bytes, limit)
	}
	if failed := s.chargeShare(c); failed != nil {
		return Charge{}, failed
	}
	if !s.server.holdBytes(c) {
		s.releaseShare(c.amount())
		return Charge{}, failure.Overloaded(scheduler.ErrFull.Error())
	}
	s.add(c.size, isUrgent)
	return c, nil
}

// Refund undoes Charge.
func (s *Stream) Refund(c Charge) {
	s.add(size{-c.sentences, -c.bytes}, c.isUrgent)
	s.server.heldBytes.Add(-int64(c.bytes))
	s.releaseShare(c.amount())
}

func (s *Stream) add(change size, isUrgent bool) {
	s.held = s.held.plus(change)
	if isUrgent {
		s.heldUrgent = s.heldUrgent.plus(change)
	}
}

// SetSending counts the reply that is being sent, if it is long, in place of the one before it.
func (s *Stream) SetSending(bytes int) {
	// A client that does not read keeps the reply, its encoding and the previous reply's encoding in memory.
	const copies = 3
	if bytes <= ReserveBytes {
		bytes = 0
	}
	if change := copies*bytes - s.sendingBytes; change != 0 {
		s.sendingBytes += change
		s.server.heldBytes.Add(int64(change))
		s.holdShare(access.Amount{Bytes: change}, access.Amount{Bytes: math.MaxInt})
	}
}
