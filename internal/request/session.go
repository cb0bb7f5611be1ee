package request

import (
	"context"
	"io"
	"sync"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/internal/wake"
)

// longTextBytes is about a quarter of a millisecond of parsing.
const longTextBytes = 4 << 10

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

	room     wake.Signal // the window has shrunk
	replies  wake.Signal // Next may have something new to return
	progress wake.Signal // a request was decided or its reply taken; for a drain

	mu         sync.Mutex
	call       context.Context // of the latest Submit, for the reporter
	submits    uint64
	unreplied  int  // requests whose replies Next has not returned
	held       load // the sum of their charges
	heldUrgent load // that of the urgent ones
	sending    int  // the bytes that the reply last taken counts for, until the next is asked for
	undecided  index
	keys       map[key]*overlap.State[*request] // only those on which something runs
	outbox     []outgoing
	sendClosed bool
	closed     bool
}

func newSession(v *Service, account *access.Account) *Session {
	ctx, end := context.WithCancel(context.Background())
	return &Session{
		ctx:       ctx,
		end:       end,
		keys:      make(map[key]*overlap.State[*request]),
		service:   v,
		account:   account,
		router:    router{catalog: v.catalog},
		room:      wake.NewSignal(),
		replies:   wake.NewSignal(),
		progress:  wake.NewSignal(),
		undecided: make(index),
	}
}

// Submit starts a request. It blocks while the window is full, the sequence counter wraps, or
// long texts are ahead of a long one. A request that fails gets its reply like any other: Submit itself fails only if
// ctx ends or the session is closed.
func (s *Session) Submit(ctx context.Context, submit *tarryv1.Submit) error {
	r, failed, err := s.parse(ctx, submit)
	if err != nil {
		return err
	}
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

// parse has long texts take turns. A thousand at once would hold the memory of all, and leave
// a short one a thousandth of the processors.
func (s *Session) parse(ctx context.Context, submit *tarryv1.Submit) (*request, *tarryv1.Error, error) {
	v, received := s.service, time.Now()
	if n := len(submit.GetText()); longTextBytes < n && n <= v.limits.MaxTextBytes {
		if err := v.parsers.Acquire(ctx, 1); err != nil {
			return nil, nil, err
		}
		defer v.parsers.Release(1)
	}
	r, failed := parse(submit, received, &s.router, &v.limits)
	return r, failed, nil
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
		if s.unreplied < limits.Window && s.held.bytes+bytes <= limits.WindowBytes && !s.choked() {
			return nil
		}
		s.mu.Unlock()
		if err := s.room.Wait(ctx); err != nil {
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

	if failed == nil {
		failed = s.charge(r)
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
	s.push(out)
	s.replies.Notify()
	s.progress.Notify()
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
	s.replies.Notify()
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
	s.service.backlog.Add(-int64(max(len(s.outbox)-freeReplies, 0)))
	s.outbox, s.unreplied = nil, 0
	s.chargeSending(0)
	s.progress.Notify()
}
