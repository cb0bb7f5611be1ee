package request

import (
	"context"
	"io"
	"sync"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/overlap"
)

// reserve is how many sentences a session may hold even when the queue is full, so that
// bulk work cannot lock a person out. It may hold as many urgent ones whatever else it
// holds, so that its own bulk work cannot either.
const reserve = 16

// A Session is one client's stream or call. One goroutine may call Submit, Cancel,
// Reprioritize and CloseSend while another calls Next. Any may call Close.
type Session struct {
	service *Service
	account *access.Account // nil if all is allowed
	router  router          // only the submitting goroutine uses it

	// Later rounds, and requests that have waited for their key, are started on goroutines of their own.
	starting sync.WaitGroup
	ctx      context.Context // theirs; it ends with the session
	end      context.CancelFunc

	room     signal // the window has shrunk
	replies  signal // Next may have something new to return
	progress signal // a request was decided or its reply taken; for a drain

	mu         sync.Mutex
	call       context.Context // of the latest Submit, for the reporter
	submits    uint64
	unreplied  int    // requests whose replies Next has not returned
	held       charge // the sum of their charges
	undecided  index
	keys       map[key]*overlap.State[*request] // only those on which something runs
	outbox     []outgoing
	sendClosed bool
	closed     bool
}

// A charge is what a request counts for until its reply is taken.
type charge struct{ sentences, urgent, bytes int }

func newSession(v *Service, account *access.Account) *Session {
	ctx, end := context.WithCancel(context.Background())
	return &Session{
		ctx:       ctx,
		end:       end,
		keys:      make(map[key]*overlap.State[*request]),
		service:   v,
		account:   account,
		router:    router{catalog: v.catalog},
		room:      newSignal(),
		replies:   newSignal(),
		progress:  newSignal(),
		undecided: make(index),
	}
}

// Submit starts a request. It blocks while the window is full or the sequence counter
// wraps. A request that fails gets its reply like any other: Submit itself fails only if
// ctx ends or the session is closed.
func (s *Session) Submit(ctx context.Context, submit *tarryv1.Submit) error {
	r, failed := parse(submit, &s.router, &s.service.limits)
	if s.account != nil {
		s.applyRights(r, submit)
	}
	if err := s.lockWithRoom(ctx, r.bytes); err != nil {
		return err
	}
	s.call = ctx
	mayStart := s.enter(r, failed)
	s.mu.Unlock()
	if mayStart {
		s.start(ctx, r)
	}
	return nil
}

// lockWithRoom takes the lock once the window has room for a text of the given size.
func (s *Session) lockWithRoom(ctx context.Context, bytes int) error {
	limits := &s.service.limits
	for {
		s.mu.Lock()
		if s.closed {
			s.mu.Unlock()
			return io.ErrClosedPipe
		}
		if s.unreplied < limits.Window && s.held.bytes+bytes <= limits.WindowBytes {
			return nil
		}
		s.mu.Unlock()
		if err := s.room.wait(ctx); err != nil {
			return err
		}
	}
}

// enter makes r one of the session's requests, and reports whether it may start.
func (s *Session) enter(r *request, failed *tarryv1.Error) bool {
	r.index = s.submits
	s.submits++
	s.unreplied++
	s.undecided.add(r)

	c := charge{sentences: max(r.pending(), 1), bytes: r.bytes}
	r.exempt = s.held.sentences+c.sentences <= reserve
	if r.patience < 0 {
		c.urgent = c.sentences
		r.exempt = s.held.urgent+c.urgent <= reserve
	}
	if failed == nil {
		failed = s.charge(r, c)
	}
	if failed != nil {
		s.decide(r, failed)
		return false
	}

	if r.timeout > 0 {
		r.timer = time.AfterFunc(r.timeout-time.Since(r.received), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.decide(r, timedOut(r.timeout))
		})
	}
	return r.keyed == nil || s.arrive(r)
}

// charge counts r against the session, its account and the service, or says why it may not be held.
func (s *Session) charge(r *request, c charge) *tarryv1.Error {
	v := s.service
	switch {
	case v.draining.Load():
		return shuttingDown()
	case c.bytes > v.limits.MaxHeldBytes && c.sentences > reserve:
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
	s.held.sentences += c.sentences
	s.held.urgent += c.urgent
	s.held.bytes += c.bytes
	return nil
}

func (s *Session) refund(c charge) {
	s.held.sentences -= c.sentences
	s.held.urgent -= c.urgent
	s.held.bytes -= c.bytes
	s.service.held.Add(-int64(c.bytes))
	s.releaseShare(c)
	s.room.notify()
}

// decide is the one way that a request ends, and only its first call counts.
func (s *Session) decide(r *request, failed *tarryv1.Error) {
	if r.decided {
		return
	}
	r.decided = true
	s.undecided.remove(r)
	if r.timer != nil {
		r.timer.Stop()
	}

	out := outgoing{reply: r.reply(failed), charge: r.charge}
	s.service.report(s.call, r.report(out.reply))
	if failed != nil {
		if r.ticket != nil {
			r.ticket.Cancel()
		}
		s.refund(out.charge) // the reply holds no text
		out.charge = charge{}
	} else if r.doc != nil {
		s.service.count(r, out.reply)
	}
	s.outbox = append(s.outbox, out)
	s.replies.notify()
	s.progress.notify()
	if r.keyed != nil {
		s.leave(r)
	}
}

func (s *Session) failAll(failed *tarryv1.Error) {
	for id := range s.undecided {
		for r := range s.undecided.with(id) {
			s.decide(r, failed)
		}
	}
}

// Cancel fails the undecided requests that carry the id.
func (s *Session) Cancel(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.undecided.with(id) {
		s.decide(r, cancelled())
	}
}

// Reprioritize changes the patience of the undecided requests that carry the id.
func (s *Session) Reprioritize(id string, patience int32) {
	patience, raised := s.allowed(patience)
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.undecided.with(id) {
		if r.patience, r.raised = patience, raised; r.ticket != nil {
			r.ticket.Reprioritize(patience)
		}
	}
}

// CloseSend says that no more submits will come.
func (s *Session) CloseSend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sendClosed = true
	s.replies.notify()
}

// Close abandons whatever the session still holds.
func (s *Session) Close() {
	defer s.service.forget(s)
	defer s.starting.Wait()
	defer s.end()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.failAll(cancelled())
	for _, out := range s.outbox {
		s.refund(out.charge)
	}
	s.outbox, s.unreplied = nil, 0
	s.progress.notify()
}
