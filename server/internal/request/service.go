package request

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/server/internal/route"
	"github.com/tarry/tarry/worker"
)

// A translation may be maxGrowth times as long as the longest text, and in any case minReplyLimit.
// That keeps replies, by default, under the 4 MiB at which gRPC clients end a stream.
const (
	maxGrowth     = 8
	minReplyLimit = 3 << 20
)

// Config describes a [Service]. Every field is required.
type Config struct {
	Pool *worker.Pool
	// Catalog describes the pool's engines.
	Catalog *route.Catalog
	// Glossary returns the server's own glossary, or nil.
	Glossary func() *glossary.File
	Budget   *budget.Server
	Report   Reporter
	Logger   *zap.Logger
	// MaxTextBytes bounds one request's text. It must fit a stream's window.
	MaxTextBytes int
	// KeyParallel bounds the requests of one overlap key that run under the policy parallel, and
	// KeyWaiting those that wait under the policy wait.
	KeyParallel, KeyWaiting int
}

// A Service turns requests into work for a pool. It is safe for concurrent use.
type Service struct {
	cfg           Config
	maxReplyBytes int

	isDraining atomic.Bool
	drained    chan struct{} // closed once a drain has finished every request

	mu       sync.Mutex
	sessions map[*Session]struct{}
}

// NewService returns a service with no sessions.
func NewService(cfg Config) *Service {
	return &Service{
		cfg:           cfg,
		maxReplyBytes: max(maxGrowth*cfg.MaxTextBytes, minReplyLimit),
		drained:       make(chan struct{}),
		sessions:      make(map[*Session]struct{}),
	}
}

func (v *Service) remove(s *Session) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, isOpen := v.sessions[s]; isOpen {
		delete(v.sessions, s)
		s.budget.Close()
	}
}

func (v *Service) openSessions() []*Session {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Collect(maps.Keys(v.sessions))
}
