package budget

import "github.com/tarry/tarry/internal/quota"

// A Stream counts what one stream holds. It is not safe for concurrent use, except where a method says so.
type Stream struct {
	Client
	server *Server
	grant  quota.Grant // of streams

	streams, sentences, bytes, memory *quota.Share

	requests   int  // those whose replies have not been taken
	held       Size // the sum of their charges, with only the memory that is exempt
	heldUrgent Size
	sending    quota.Grant // of memory
	prepayment prepayment
}

// HasRoom reports whether the stream's window has room for a request with so much text. It has none
// while too many of its refusals are unsent and the server has no memory for them.
func (s *Stream) HasRoom(bytes int) bool {
	limits := &s.server.limits
	return s.requests < limits.Window && s.held.Bytes+bytes <= limits.WindowBytes && s.held.Memory < maxExemptMemory
}

// IsEmpty reports whether every request's reply has been taken.
func (s *Stream) IsEmpty() bool { return s.requests == 0 }

// AddRequest counts a request against the window.
func (s *Stream) AddRequest() { s.requests++ }

// TakeReply undoes AddRequest, and refunds the request's charge.
func (s *Stream) TakeReply(c Charge) {
	s.requests--
	s.shrink(c, Size{})
}

// SetSending counts the reply that is being sent, if it is long, in place of the one before it.
func (s *Stream) SetSending(bytes int) {
	// A client that does not read keeps the reply, its encoding and the previous reply's encoding in memory.
	const copies = 3
	s.sending = s.memory.Shrink(s.sending, 0)
	if bytes > quota.SmallMessageBytes {
		s.sending = s.memory.Force(copies * bytes)
	}
}
