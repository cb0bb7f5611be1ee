// Package transport serves HTTP for any API. It bounds bodies and slow clients, checks API keys and
// origins, logs requests, turns errors into statuses, and holds the connection to the Tarry server.
package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/quota"
)

const (
	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second // bounds the arrival of a request's headers
	closeGrace     = 2 * time.Second  // bounds the sending of the last replies, in Close
)

// A Server answers HTTP with the routes that are mounted on it.
type Server struct {
	// These are described in web.Config. They have no defaults here.
	Logger        *zap.Logger
	AllowOrigins  []string
	MaxBodyBytes  int
	ClientTimeout time.Duration
	// Refusals has one label, for the status.
	Refusals *prometheus.CounterVec

	mux         http.ServeMux
	backend     atomic.Pointer[Backend] // nil until Attach
	resources   atomic.Pointer[quota.Resources]
	connections sync.Map // from net.Conn to *connection
	anonymous   anonymousBodies

	http     *http.Server
	abort    context.CancelFunc // ends every request
	serveErr chan error
	handlers sync.RWMutex // Each handler holds a read lock, since http.Server does not wait for WebSockets.
}

// Start answers on the listener in the background. The caller must call Close.
func (s *Server) Start(listener net.Listener) {
	ctx, abort := context.WithCancel(context.Background())
	s.abort = abort
	s.resources.Store(quota.New(quota.DefaultBytes()))
	s.serveErr = make(chan error, 1)
	s.http = &http.Server{
		Handler:           http.HandlerFunc(s.serveHTTP),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       s.onAccept,
		ConnState:         s.onStateChange,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: min(headerTimeout, s.ClientTimeout),
		ReadTimeout:       s.ClientTimeout,
		ErrorLog:          zap.NewStdLog(s.Logger),
	}
	go func() {
		defer close(s.serveErr)
		if err := s.http.Serve(quota.MeterHeaders(listener)); !errors.Is(err, http.ErrServerClosed) {
			s.Logger.Error("the HTTP port has failed", zap.Error(err))
			s.serveErr <- err
		}
	}()
}

// Close stops the server, and waits for its handlers. It returns nil unless the listener failed.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	context.AfterFunc(ctx, s.abort)
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close() // Its only error is the listener's.
	}
	s.handlers.Lock()
	defer s.handlers.Unlock()
	return <-s.serveErr
}

// A Backend is the Tarry server that requests are passed on to.
type Backend struct {
	Conn        grpc.ClientConnInterface
	Client      *client.Client
	Limits      *tarryv1.Limits
	KeyRequired bool
	isInside    bool // It runs in this process.
}

// Attach sets the backend. Until then, the routes that need it answer 503. Just before, it calls
// prepare with the resources that requests will be charged to.
func (s *Server) Attach(ctx context.Context, conn grpc.ClientConnInterface, prepare func(*quota.Resources)) error {
	c := client.New(conn)
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	b := &Backend{Conn: conn, Client: c, Limits: status.GetLimits(), KeyRequired: status.GetApiKeyRequired()}
	if inside, ok := conn.(quota.Provider); ok {
		b.isInside = true
		s.resources.Store(inside.Resources())
	}
	prepare(s.resources.Load())
	s.backend.Store(b)
	return nil
}

// Pairs returns the served language pairs. It fails if there are none, since clients cache the answer, some for a week.
func (b *Backend) Pairs(ctx context.Context) ([]*tarryv1.LanguagePair, error) {
	pairs, err := b.Client.Languages(ctx)
	if err == nil && len(pairs) == 0 {
		return nil, errNoWorker
	}
	return pairs, err
}
