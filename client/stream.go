package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

var errSendClosed = errors.New("client: Submit after CloseSend")

// A Stream carries many requests at once. One goroutine calls Recv until it fails, while
// any others call the rest. Recv must run concurrently with Submit, since only Recv makes room.
type Stream struct {
	grpc   tarryv1.TranslationService_TranslateClient
	ctx    context.Context
	end    context.CancelCauseFunc
	window *window
	limits *tarryv1.Limits

	// sendMu orders what is sent, and is taken before mu. A send may block until the
	// server reads, so Recv waits for it only when nothing is unanswered.
	sendMu     sync.Mutex
	accepted   uint64 // requests that Submit took
	sent       uint64 // submits on the wire, which counts resends too
	halfClosed bool

	// received gets the result of a read that runs in the background. It is nil if there is
	// none. Only Recv touches it.
	received chan received
	// wakeRecv tells Recv that cancelled has grown. It has room for one value.
	wakeRecv chan struct{}

	mu           sync.Mutex
	inFlight     map[uint64]*call // by position on the wire
	deferred     []*call          // refused for now, and to be sent again; sorted by resendOrder
	cancelled    []*call          // cancelled while they were deferred, so Recv makes their replies
	resendTimer  *time.Timer      // nil until a call is deferred
	resendAt     time.Time        // when resendTimer fires; zero if it will not
	resendCredit int              // how many rate-limited calls may be sent again, once the first is due
	closing      bool             // CloseSend was called
}

// A call is a request that has not had its final reply.
type call struct {
	Request
	terms       []*tarryv1.Term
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
		grpc:     stream,
		ctx:      ctx,
		end:      end,
		window:   newWindow(status.GetLimits()),
		limits:   status.GetLimits(),
		wakeRecv: make(chan struct{}, 1),
		inFlight: make(map[uint64]*call),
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
	terms, err := req.terms()
	if err != nil {
		return err
	}
	if err := s.checkSize(req.Text, terms); err != nil {
		return err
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
	message := s.markInFlight(&call{Request: req, terms: terms, index: s.accepted, submitted: time.Now()})
	s.accepted++
	s.mu.Unlock()
	return s.send(message)
}

// checkSize refuses what is past the server's limits, since too large a message would end the whole stream.
func (s *Stream) checkSize(text string, terms []*tarryv1.Term) error {
	termsBytes := 0
	for _, t := range terms {
		termsBytes += len(t.GetSource()) + len(t.GetTarget()) + len(t.GetLanguage())
	}
	tooLarge := &Error{Reason: tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE, TextSpecific: true}
	maxTerms, maxTermsBytes := int(s.limits.GetMaxTerms()), int(s.limits.GetMaxTermsBytes())
	switch {
	case len(text) > int(s.limits.GetMaxTextBytes()):
		tooLarge.Message = fmt.Sprintf("the text has %d bytes; the limit is %d", len(text), s.limits.GetMaxTextBytes())
	case len(terms) > 0 && maxTerms == 0:
		return termsIgnoredError()
	case len(terms) > maxTerms || termsBytes > maxTermsBytes:
		tooLarge.Message = fmt.Sprintf("the text has %d terms of %d bytes in all; the limits are %d and %d", len(terms), termsBytes, maxTerms, maxTermsBytes)
	default:
		return nil
	}
	return tooLarge
}

// markInFlight records c as in flight, and returns its message, which the caller must send next.
// Both locks are held.
func (s *Stream) markInFlight(c *call) *tarryv1.TranslateRequest {
	s.inFlight[s.sent] = c
	s.sent++
	return c.submit(time.Since(c.submitted), c.terms)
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
	s.sendMu.Lock()
	defer s.sendMu.Unlock()

	s.mu.Lock()
	s.cancelDeferred(id)
	found := s.updateInFlight(id, func(c *call) { c.cancelled = true })
	s.mu.Unlock()
	if !found {
		return nil
	}
	return s.send(cancelMessage(id))
}

// Reprioritize changes the patience of the unanswered requests that carry the id.
func (s *Stream) Reprioritize(id string, patience int32) error {
	change := func(c *call) { c.Patience, c.ExplicitPatience = patience, true }
	s.sendMu.Lock()
	defer s.sendMu.Unlock()

	// Deferred calls are sent again at once, because the server may have room for their new patience.
	s.mu.Lock()
	found := s.updateInFlight(id, change)
	messages := s.resendDeferred(func(c *call) bool {
		if c.ID == id {
			change(c)
		}
		return c.ID == id
	})
	s.mu.Unlock()
	if found {
		messages = append(messages, reprioritizeMessage(id, patience))
	}
	return s.send(messages...)
}

// updateInFlight changes the calls in flight that carry the id, and reports whether there are any. mu is held.
func (s *Stream) updateInFlight(id string, change func(*call)) (found bool) {
	for _, c := range s.inFlight {
		if c.ID == id {
			change(c)
			found = true
		}
	}
	return found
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
func (s *Stream) answered() bool {
	return s.closing && len(s.inFlight) == 0 && len(s.deferred) == 0 && len(s.cancelled) == 0
}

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
