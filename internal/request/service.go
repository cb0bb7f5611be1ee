package request

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/worker"
)

var (
	// ErrTooManyStreams means that [Limits.MaxStreams] sessions are open.
	ErrTooManyStreams = errors.New("too many open streams and calls")
	// ErrTooManyOwnStreams means that an account has its share of those.
	ErrTooManyOwnStreams = errors.New("this API key has too many open streams and calls")
	// ErrShuttingDown means that the service has drained, and the session has no
	// reply left.
	ErrShuttingDown = errors.New("the server is shutting down")
)

// Limits bound what clients can make a service hold. All must be positive, and
// MaxTextBytes at most WindowBytes.
type Limits struct {
	// MaxTextBytes bounds one request's text.
	MaxTextBytes int
	// Window and WindowBytes bound one session's requests that await their replies.
	Window, WindowBytes int
	// MaxHeldBytes bounds the text of those requests over all sessions.
	MaxHeldBytes int
	// MaxQueued is the pool's bound on sentences, of which an account may hold a share.
	MaxQueued int
	// MaxStreams bounds the open sessions.
	MaxStreams int
	// KeyParallel bounds the requests of one key that run under the policy parallel, and
	// KeyWaiting those that wait under the policy wait.
	KeyParallel, KeyWaiting int
}

// A Service turns requests into work for a pool. It is safe for concurrent use.
type Service struct {
	pool    *worker.Pool
	catalog *Catalog
	report  Reporter
	limits  Limits
	parsers *semaphore.Weighted // of long texts

	held     atomic.Int64 // bytes of text, over all sessions
	backlog  atomic.Int64 // see maxBacklog
	draining atomic.Bool
	drained  chan struct{} // closed once draining has left no request undecided

	urgent, other tally

	mu       sync.Mutex
	sessions map[*Session]struct{}
}

// NewService returns a service for a pool whose engines the catalog describes.
func NewService(pool *worker.Pool, catalog *Catalog, report Reporter, limits Limits) *Service {
	return &Service{
		pool:     pool,
		catalog:  catalog,
		report:   report,
		limits:   limits,
		parsers:  semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		drained:  make(chan struct{}),
		sessions: make(map[*Session]struct{}),
	}
}

// Open starts a session under an account's rights, or with nil under none. It returns
// [ErrTooManyStreams] or [ErrTooManyOwnStreams], or else the caller owes the session a Close.
func (v *Service) Open(account *access.Account) (*Session, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.sessions) >= v.limits.MaxStreams {
		return nil, ErrTooManyStreams
	}
	if account != nil && !account.Hold(access.Amount{Streams: 1}, v.limits.share(false)) {
		return nil, ErrTooManyOwnStreams
	}
	s := newSession(v, account)
	v.sessions[s] = struct{}{}
	return s, nil
}

func (v *Service) forget(s *Session) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, open := v.sessions[s]; open && s.account != nil {
		s.account.Release(access.Amount{Streams: 1})
	}
	delete(v.sessions, s)
}

func (v *Service) open() []*Session {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Collect(maps.Keys(v.sessions))
}

// Translate makes one request in a session of its own, and waits for its reply.
func (v *Service) Translate(ctx context.Context, account *access.Account, submit *tarryv1.Submit) (*tarryv1.TranslateResponse, error) {
	s, err := v.Open(account)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := s.Submit(ctx, submit); err != nil {
		return nil, err
	}
	return s.Next(ctx)
}

// hold counts n bytes as held, unless that would pass the limit and they are not exempt.
func (v *Service) hold(n int, exempt bool) bool {
	for {
		held := v.held.Load()
		if !exempt && held+int64(n) > int64(v.limits.MaxHeldBytes) {
			return false
		}
		if v.held.CompareAndSwap(held, held+int64(n)) {
			return true
		}
	}
}

// Stats is a service's load.
type Stats struct {
	Streams   int
	HeldBytes int64
	Draining  bool
	// Urgent and Other add up the requests that have been translated.
	Urgent, Other *tarryv1.Tally
}

// Stats returns the current load.
func (v *Service) Stats() Stats {
	v.mu.Lock()
	defer v.mu.Unlock()
	return Stats{
		Streams: len(v.sessions), HeldBytes: v.held.Load(), Draining: v.draining.Load(),
		Urgent: v.urgent.read(), Other: v.other.read(),
	}
}
