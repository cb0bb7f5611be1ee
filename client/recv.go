package client

import (
	"fmt"
	"io"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// Recv returns the next reply, in completion order. A request's failure is the reply's
// Err. An error from Recv is the end of the stream, and [io.EOF] its clean end.
func (s *Stream) Recv() (Reply, error) {
	for {
		reply, final, err := s.next()
		if err != nil {
			return Reply{}, s.fail(err)
		}
		if final {
			_ = s.closeIfAnswered() // If the stream has broken, the next Recv says so.
			return reply, nil
		}
	}
}

// received is the result of one read of the gRPC stream.
type received struct {
	out *tarryv1.TranslateResponse
	err error
}

// next waits for one event: a response, or the cancel of a deferred call. final says whether that
// gave a request its reply.
func (s *Stream) next() (reply Reply, final bool, err error) {
	s.mu.Lock()
	cancelled := s.popCancelled()
	anyDeferred := len(s.deferred) > 0
	s.mu.Unlock()
	if cancelled != nil {
		s.window.release(cancelled.Request)
		return Reply{ID: cancelled.ID, Index: cancelled.index, Err: cancelledError()}, true, nil
	}

	// A read cannot be interrupted, so it runs in the background while a deferred call may be
	// cancelled. Only Recv defers calls, so none can appear during the read.
	if anyDeferred && s.received == nil {
		s.received = make(chan received, 1)
		go func(result chan<- received) { result <- s.read() }(s.received) // It ends with the stream at the latest.
	}
	if s.received == nil {
		return s.matchReply(s.read())
	}
	select {
	case r := <-s.received:
		s.received = nil
		return s.matchReply(r)
	case <-s.wakeRecv:
		return Reply{}, false, nil
	}
}

func (s *Stream) read() received {
	out, err := s.grpc.Recv()
	return received{out, err}
}

// popCancelled removes and returns the first call of s.cancelled, or nil. mu is held.
func (s *Stream) popCancelled() *call {
	if len(s.cancelled) == 0 {
		return nil
	}
	c := s.cancelled[0]
	s.cancelled[0] = nil
	s.cancelled = s.cancelled[1:]
	return c
}

func cancelledError() *Error {
	return &Error{Reason: tarryv1.ErrorReason_ERROR_REASON_CANCELLED, Message: "the request was cancelled"}
}

// fail ends the stream, and returns why.
func (s *Stream) fail(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.answered() {
		err = io.EOF // A draining server may end the stream before the half-close reaches it.
	}
	s.end(err)
	if s.resendTimer != nil {
		s.resendTimer.Stop()
	}
	return err
}

// matchReply matches a response with its call. It is not final if the call was deferred.
func (s *Stream) matchReply(r received) (reply Reply, final bool, err error) {
	if r.err != nil {
		return Reply{}, false, r.err
	}
	out := r.out
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.inFlight[out.GetIndex()]
	if c == nil {
		return Reply{}, false, fmt.Errorf("client: a reply to submit %d, which awaits none", out.GetIndex())
	}
	delete(s.inFlight, out.GetIndex())

	reply = replyOf(out)
	reply.ID, reply.Index = c.ID, c.index
	if out.GetError() != nil {
		failed := errorOf(out.GetError())
		if c.cancelled && failed.RetryAfter > 0 {
			failed = cancelledError()
		}
		if c.worthResending(failed, time.Since(c.submitted)) {
			s.deferCall(c, failed)
			return Reply{}, false, nil
		}
		reply.Err = failed
	} else if err := checkTermsRead(c.terms, out); err != nil {
		reply.Text, reply.Err = "", err
	}
	s.window.release(c.Request)
	s.grantResends()
	return reply, true, nil
}
