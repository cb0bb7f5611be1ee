package request

import (
	"context"
	"errors"
	"io"
	"sync"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/internal/wake"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/server/internal/failure"
	"github.com/tarry/tarry/server/internal/route"
)

// A Session is one client's stream or call. One goroutine may call Submit, Cancel,
// Reprioritize and CloseSend while another calls Next. Any goroutine may call Close.
type Session struct {
	service *Service
	// These two belong to the goroutine that submits.
	router  route.Router
	message quota.Hold // the memory of the submit that is being parsed

	goroutines sync.WaitGroup  // those that end rounds and start later ones
	ctx        context.Context // ends when the session is closed
	cancel     context.CancelFunc

	hasRoom     wake.Signal // for Submit
	hasReply    wake.Signal // for Next
	hasProgress wake.Signal // for Drain

	mu           sync.Mutex
	budget       *budget.Stream
	callContext  context.Context // of the latest Submit, for the reporter
	submits      uint64
	unfinished   index
	overlaps     map[overlapKey]*overlap.State[*request] // only the keys on which something runs
	answered     []*request                              // short ones that wait for endRound
	isProcessing bool                                    // a goroutine is working through answered
	outbox       []outgoing
	isSendClosed bool
	isClosed     bool
}

// An outgoing is a reply that counts against the window until Next takes it.
type outgoing struct {
	reply  *tarryv1.TranslateResponse
	charge budget.Charge
}

// Open starts a session. Its arguments and errors are those of [budget.Server.Open]. The caller must call Close.
func (v *Service) Open(client budget.Client, class quota.Class) (*Session, error) {
	b, err := v.cfg.Budget.Open(client, class)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Session{
		service:     v,
		router:      route.Router{Catalog: v.cfg.Catalog},
		ctx:         ctx,
		cancel:      cancel,
		hasRoom:     wake.NewSignal(),
		hasReply:    wake.NewSignal(),
		hasProgress: wake.NewSignal(),
		budget:      b,
		unfinished:  make(index),
		overlaps:    make(map[overlapKey]*overlap.State[*request]),
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sessions[s] = struct{}{}
	return s, nil
}

// Cancel fails the unfinished requests that carry the id.
func (s *Session) Cancel(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.unfinished.with(id) {
		s.finish(r, cancelled())
	}
}

// Reprioritize changes the patience of the unfinished requests that carry the id.
func (s *Session) Reprioritize(id string, asked int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.unfinished.with(id) {
		r.patience, r.isPatienceRaised = s.budget.Patience(&asked)
		if r.ticket != nil {
			r.ticket.Reprioritize(r.patience)
		}
	}
}

// CloseSend says that no more submits will come.
func (s *Session) CloseSend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isSendClosed = true
	s.hasReply.Notify()
}

// Close cancels the unfinished requests, and drops the replies that were not taken.
func (s *Session) Close() {
	s.mu.Lock()
	s.isClosed = true
	s.failAll(cancelled())
	for _, out := range s.outbox {
		s.budget.TakeReply(out.charge)
	}
	s.outbox = nil
	s.budget.SetSending(0)
	s.mu.Unlock()

	s.hasRoom.Notify()
	s.hasProgress.Notify()
	s.cancel()
	s.goroutines.Wait()
	s.service.remove(s)
}

// lockWithRoom takes the lock once the window has room for a text of the given size.
func (s *Session) lockWithRoom(ctx context.Context, bytes int) error {
	for {
		s.mu.Lock()
		if s.isClosed {
			s.mu.Unlock()
			return io.ErrClosedPipe
		}
		if s.budget.HasRoom(bytes) {
			return nil
		}
		s.mu.Unlock()
		if err := s.hasRoom.Wait(ctx); err != nil {
			return err
		}
	}
}

// takeReply returns the oldest reply, or nil if there is none yet.
func (s *Session) takeReply() (*tarryv1.TranslateResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.budget.SetSending(0)
	if len(s.outbox) == 0 {
		if s.isSendClosed && s.budget.IsEmpty() {
			return nil, io.EOF
		}
		return nil, nil
	}
	out := s.outbox[0]
	s.outbox[0] = outgoing{}
	s.outbox = s.outbox[1:]
	s.budget.TakeReply(out.charge)
	s.budget.SetSending(len(out.reply.GetText()))
	s.hasRoom.Notify()
	s.hasProgress.Notify()
	return out.reply, nil
}

func (s *Session) lockAndFinish(r *request, failed *tarryv1.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finish(r, failed)
}

// failAll fails every unfinished request. The caller holds the lock.
func (s *Session) failAll(failed *tarryv1.Error) {
	for id := range s.unfinished {
		for r := range s.unfinished.with(id) {
			s.finish(r, failed)
		}
	}
}

func cancelled() *tarryv1.Error {
	return failure.New(tarryv1.ErrorReason_ERROR_REASON_CANCELLED, "the request was cancelled")
}

// notAdmitted explains why the scheduler refused a request's sentences.
func notAdmitted(err error, sentences int) *tarryv1.Error {
	if errors.Is(err, scheduler.ErrTooMany) {
		return failure.TooLarge("the text has %d sentences: %v", sentences, err)
	}
	return cancelled() // The client went away while the sequence counter wrapped.
}
