package server

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/loopback"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/server/internal/request"
	"github.com/tarry/tarry/server/internal/route"
	"github.com/tarry/tarry/worker"
)

const (
	// A connection that is silent for pingAfter is pinged, and closed if it stays silent
	// for pingTimeout more. That is how the work of a vanished client leaves the queue.
	pingAfter   = 30 * time.Second
	pingTimeout = 20 * time.Second
	// minClientPing is the fastest that a client may ping. Go's cannot go below 10 s.
	minClientPing = 5 * time.Second
	// handshakeTimeout bounds a connection that never speaks HTTP/2. Stopping waits for it.
	handshakeTimeout = 5 * time.Second

	// These bound what gRPC buffers for a stream that is not being read, which it would otherwise let
	// grow to 16 MiB. A stream can receive 64 KiB, or one message, in each round trip.
	streamBufferBytes = 64 << 10
	connBufferBytes   = 16 << 20 // gRPC passes these bytes on to the streams at once.

	maxHeaderBytes = 64 << 10

	// closeGrace is how long clients have to read their last messages after a drain. Without it,
	// a health watch or a client that does not read would keep the server from stopping.
	closeGrace = 2 * time.Second
)

// A Server is a running pool of engines and the services in front of it.
type Server struct {
	cfg       Config
	catalog   *route.Catalog
	resources *quota.Resources
	budget    *budget.Server
	health    *health.Server
	metrics   *metrics
	pool      *worker.Pool
	requests  *request.Service
	glossary  atomic.Pointer[glossary.File]
	started   time.Time
	closing   sync.Once
}

// Start starts the engines and returns once all are ready, or with the error of one
// that was not. ctx bounds only the start. The caller must call [Server.Serve]
// or [Server.Shutdown].
func Start(ctx context.Context, cfg Config) (*Server, error) {
	if err := cfg.complete(); err != nil {
		return nil, err
	}
	if err := errors.Join(cfg.LoadAPIKeys(), cfg.LoadGlossary()); err != nil {
		return nil, err
	}
	s := &Server{cfg: cfg, health: health.NewServer(), metrics: newMetrics(), resources: quota.New(cfg.MaxMemoryBytes)}
	s.started = time.Now()
	s.glossary.Store(cfg.glossary)
	s.catalog = route.NewCatalog(noWorker(s.started.Add(cfg.EngineWait)))
	s.budget = budget.New(budget.Limits{
		Window:       cfg.StreamWindow,
		WindowBytes:  cfg.StreamWindowBytes,
		MaxHeldBytes: cfg.MaxQueuedBytes,
		MaxQueued:    cfg.MaxQueued,
		MaxStreams:   cfg.MaxStreams,
	}, s.resources)

	var err error
	s.pool, err = worker.Start(ctx, worker.Config{
		Engines:        cfg.Engines,
		Fleet:          cfg.Fleet,
		Queue:          scheduler.Config{MaxQueued: cfg.MaxQueued, LastSequence: cfg.lastSequence, ExactOrder: cfg.ExactOrder},
		BatchSentences: cfg.BatchSentences,
		BatchBytes:     cfg.BatchBytes,
		CacheBytes:     cfg.CacheBytes,
		BatchTimeout:   cfg.BatchTimeout,
		EngineWait:     cfg.EngineWait,
		Logger:         cfg.Logger,
		OnBatch:        s.metrics.countBatch,
		OnChange: func(engines []worker.Status) {
			s.catalog.Update(engines)
			s.setHealth(engines)
		},
	})
	if err != nil {
		return nil, err
	}
	s.requests = request.NewService(request.Config{
		Pool:         s.pool,
		Catalog:      s.catalog,
		Glossary:     s.glossary.Load,
		Budget:       s.budget,
		Report:       s.reporter(),
		Logger:       cfg.Logger,
		MaxTextBytes: cfg.MaxTextBytes,
		KeyParallel:  cfg.KeyParallel,
		KeyWaiting:   cfg.KeyWaiting,
	})
	if err := s.registerMetrics(); err != nil {
		s.Shutdown()
		return nil, err
	}
	return s, nil
}

// Register adds TranslationService, with its limits and its check of API keys, to a gRPC server of the
// caller's, whose connections and unread messages are the caller's to bound.
// Call [Server.Shutdown] before stopping that server.
func (s *Server) Register(registrar grpc.ServiceRegistrar) {
	tarryv1.RegisterTranslationServiceServer(registrar, translationService{Server: s})
}

func (s *Server) registerAll(registrar grpc.ServiceRegistrar) {
	s.Register(registrar)
	grpc_health_v1.RegisterHealthServer(registrar, s.health)
	if s.cfg.Services != nil {
		s.cfg.Services(registrar)
	}
}

// Dial connects to the server inside the process, on no port. The connection has the services
// and the limits of [Server.Serve], but its calls are not logged. A call on it needs no API key, and
// one that has a key gets that key's rights. The caller must call closeConn.
func (s *Server) Dial() (conn grpc.ClientConnInterface, closeConn func(), err error) {
	conn, closeConn, err = loopback.Dial(s.registerAll, s.interceptors(zap.NewNop(), s.authenticateInside)...)
	if err != nil {
		return nil, nil, err
	}
	return insideConn{conn, s.resources}, closeConn, nil
}

// An insideConn lets the HTTP port charge its clients' memory to the server's account.
type insideConn struct {
	grpc.ClientConnInterface
	resources *quota.Resources
}

func (c insideConn) Resources() *quota.Resources { return c.resources }

// Serve serves gRPC on the listener until ctx ends, and then shuts down. It returns nil
// unless the listener failed. For TLS, give it a [crypto/tls.NewListener] that offers "h2".
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	gate := s.newGate()
	options := append(gate.Options(), s.interceptors(s.cfg.Logger, s.authenticate)...)
	g := grpc.NewServer(append(options,
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: minClientPing, PermitWithoutStream: true}),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.StaticStreamWindowSize(streamBufferBytes),
		grpc.StaticConnWindowSize(connBufferBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.WaitForHandlers(true),
	)...)
	s.registerAll(gate.Registrar(g))
	reflection.Register(g)
	s.metrics.calls.InitializeMetrics(g)

	var wg sync.WaitGroup
	var err error
	ctx, stop := context.WithCancel(ctx)
	wg.Go(func() {
		defer stop()
		err = g.Serve(gate.Listener(listener))
	})
	<-ctx.Done()

	// The listener stays open during the drain, so that health checks are answered.
	s.Shutdown()
	hardStop := time.AfterFunc(closeGrace, g.Stop)
	defer hardStop.Stop()
	g.GracefulStop()
	wg.Wait()
	if errors.Is(err, grpc.ErrServerStopped) { // ctx ended before serving began
		return nil
	}
	return err
}

// Shutdown refuses new requests, lets admitted ones finish for at most
// [Config.DrainTimeout], ends the streams and stops the engines.
func (s *Server) Shutdown() {
	s.closing.Do(func() {
		s.cfg.Logger.Info("draining")
		s.health.Shutdown()
		ctx, cancel := context.WithTimeout(context.Background(), s.cfg.DrainTimeout)
		defer cancel()
		s.requests.Drain(ctx)
		s.pool.Close()
	})
}
