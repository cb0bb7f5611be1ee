package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

var errSendClosed = errors.New("client: Submit after CloseSend")

// A Stream carries many requests at once. One goroutine calls Recv until it fails, while
// any others call the rest. Recv must run concurrently with Submit, since only Recv makes room.
type Stream struct {
	grpc         tarryv1.TranslationService_TranslateClient
	ctx          context.Context
	end          context.CancelCauseFunc
	window       *window
	maxTextBytes int

	// sendMu orders what is sent, and is taken before mu. A send may block until the
	// server reads, so Recv waits for it only when nothing is unanswered.
	sendMu     sync.Mutex
	accepted   uint64 // requests that Submit took
	sent       uint64 // submits on the wire, which counts resends too
	halfClosed bool

	mu           sync.Mutex
	inFlight     map[uint64]*call // by position on the wire
	deferred     []*call          // refused for now, and to be sent again; sorted by resendOrder
	resendTimer  *time.Timer      // nil until a call is deferred
	resendAt     time.Time        // when resendTimer fires; zero if it will not
	resendCredit int              // how many rate-limited calls may be sent again, once the first is due
	closing      bool             // CloseSend was called
}

// A call is a request that has not had its final reply.
type call struct {
	Request
	index       uint64
	submitted   time.Time
	due         time.Time // when to send it again, while it is deferred
	rateLimited bool      // It was deferred because of the API key's rate.
	cancelled   bool
}

// Stream opens a stream, which lives until ctx ends or [Stream.Recv] fails.
func (c *Client) Stream(ctx context.Context) (*Stream, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancelCause(ctx)
	stream, err := c.stub.Translate(ctx, anyReplySize())
	if err != nil {
		end(err)
		return nil, err
	}
	return &Stream{
		grpc:         stream,
		ctx:          ctx,
		end:          end,
		window:       newWindow(status.GetLimits()),
		maxTextBytes: int(status.GetLimits().GetMaxTextBytes()),
		inFlight:     make(map[uint64]*call),
	}, nil
}

// Submit sends a request, once the window has room for it. ctx bounds only that wait.
//
// If it returns nil, the request gets exactly one reply while the stream lives. An
// [*Error] means that this request cannot be sent, and the stream goes on. If the stream
// has broken, Recv tells why.
func (s *Stream) Submit(ctx context.Context, req Request) error {
	if err := req.check(); err != nil {
		return err
	}
	if len(req.Text) > s.maxTextBytes {
		return &Error{
			Reason:       tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE,
			Message:      fmt.Sprintf("the text has %d bytes; the limit is %d", len(req.Text), s.maxTextBytes),
			TextSpecific: true,
		}
	}
	if err := s.window.acquire(ctx, s.ctx, req); err != nil {
		return err
	}

	s.sendMu.Lock()
	defer s.sendMu.Unlock()
	s.mu.Lock()
	if s.closing {
		s.mu.Unlock()
		s.window.release(req)
		return errSendClosed
	}
	message := s.markInFlight(&call{Request: req, index: s.accepted, submitted: time.Now()})
	s.accepted++
	s.mu.Unlock()
	return s.send(message)
}

// markInFlight records c as in flight, and returns its message, which the caller must send next.
// Both locks are held.
func (s *Stream) markInFlight(c *call) *tarryv1.TranslateRequest {
	s.inFlight[s.sent] = c
	s.sent++
	return c.submit(time.Since(c.submitted))
}

// send writes messages to the stream. sendMu is held.
func (s *Stream) send(messages ...*tarryv1.TranslateRequest) error {
	if s.halfClosed {
		return nil // Every request has been answered, so the messages would have no effect.
	}
	for _, message := range messages {
		if err := s.grpc.Send(message); err != nil {
			return err
		}
	}
	return nil
}

// Cancel gives up on the unanswered requests that carry the id. Each still gets its
// reply, which is CANCELLED unless its translation was already on the way.
func (s *Stream) Cancel(id string) error {
	return s.updateCalls(id, cancelMessage(id), func(c *call) { c.cancelled = true })
}

// Reprioritize changes the patience of the unanswered requests that carry the id.
func (s *Stream) Reprioritize(id string, patience int32) error {
	return s.updateCalls(id, reprioritizeMessage(id, patience), func(c *call) {
		c.Patience, c.ExplicitPatience = patience, true
	})
}

// updateCalls changes the calls that carry the id, and tells the server if there are any.
// Those that were deferred are sent first, so that the server knows them.
func (s *Stream) updateCalls(id string, message *tarryv1.TranslateRequest, change func(*call)) error {
	s.sendMu.Lock()
	defer s.sendMu.Unlock()

	s.mu.Lock()
	messages := s.resendDeferred(func(c *call) bool {
		if c.ID == id {
			change(c)
		}
		return c.ID == id
	})
	found := false
	for _, c := range s.inFlight {
		if c.ID == id {
			change(c)
			found = true
		}
	}
	s.mu.Unlock()
	if !found {
		return nil
	}
	return s.send(append(messages, message)...)
}

// CloseSend says that no more requests will come. Recv returns [io.EOF] after the last
// reply. Cancel and Reprioritize still work.
func (s *Stream) CloseSend() error {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	return s.closeIfAnswered()
}

// answered reports whether the last reply is in. mu is held.
func (s *Stream) answered() bool { return s.closing && len(s.inFlight) == 0 && len(s.deferred) == 0 }

// closeIfAnswered half-closes the stream once no request can need sending again.
func (s *Stream) closeIfAnswered() error {
	s.mu.Lock()
	answered := s.answered()
	s.mu.Unlock()
	if !answered {
		return nil
	}
	s.sendMu.Lock()
	defer s.sendMu.Unlock()
	s.halfClosed = true
	return s.grpc.CloseSend()
}

// Recv returns the next reply, in completion order. A request's failure is the reply's
// Err. An error from Recv is the end of the stream, and [io.EOF] its clean end.
func (s *Stream) Recv() (Reply, error) {
	for {
		out, err := s.grpc.Recv()
		if err != nil {
			return Reply{}, s.fail(err)
		}
		reply, final, err := s.matchReply(out)
		if err != nil {
			return Reply{}, s.fail(err)
		}
		if final {
			_ = s.closeIfAnswered() // If the stream has broken, the next Recv says so.
			return reply, nil
		}
	}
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
func (s *Stream) matchReply(out *tarryv1.TranslateResponse) (reply Reply, final bool, err error) {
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
			failed = &Error{Reason: tarryv1.ErrorReason_ERROR_REASON_CANCELLED, Message: "the request was cancelled"}
		}
		if c.worthResending(failed, time.Since(c.submitted)) {
			s.deferCall(c, failed)
			return Reply{}, false, nil
		}
		reply.Err = failed
	}
	s.window.release(c.Request)
	s.grantResends()
	return reply, true, nil
}
