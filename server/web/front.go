package web

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// DefaultMaxBodyBytes is the default of [Config.MaxBodyBytes].
const DefaultMaxBodyBytes = 8 << 20

const (
	maxHeaderBytes = 64 << 10
	// headerTimeout bounds a client that has not finished its request's headers.
	headerTimeout = 10 * time.Second
	// closeGrace is how long replies have to reach their clients once the front is closing.
	closeGrace = 2 * time.Second
)

// Config describes a [Front]. Its zero value is valid.
type Config struct {
	// Logger, if set, is told of requests, never of their text.
	Logger *zap.Logger
	// Metrics, if set, answers GET /metrics: to any API key, or to anyone if there are none.
	Metrics http.Handler
	// Patience is that of a text that names none, and FilePatience that of a file.
	Patience, FilePatience int32
	// AllowOrigins are the other origins whose pages may translate, such as
	// "https://example.com". One may hold a "*". Empty means all.
	AllowOrigins []string
	// MaxBodyBytes bounds a request's body.
	MaxBodyBytes int
	// ClientTimeout is how long a client may take to send a request or a message, may leave
	// a reply unread, and may keep an idle connection. Zero means a minute.
	ClientTimeout time.Duration
}

// A Front answers HTTP for a server.
type Front struct {
	cfg       Config
	backend   atomic.Pointer[backend] // nil until Attach
	downloads *downloads
	parsing   *semaphore.Weighted

	http    *http.Server
	abort   context.CancelFunc // ends every request
	served  chan error
	handled sync.RWMutex // each handler reads it, since http.Server does not wait for WebSockets
}

// A backend is what a front has once it is attached. Its methods are the routes that need that.
type backend struct {
	*Front
	conn   grpc.ClientConnInterface
	client *client.Client
	stub   tarryv1.TranslationServiceClient
	limits *tarryv1.Limits
	keys   bool // whether the server has API keys
	bodies *bodies
}

// Start starts answering on the listener. Until [Front.Attach] it serves the page and /health,
// and answers 503 to the rest, so it can start before the engines do. For HTTPS, give it a
// [crypto/tls.NewListener]. The caller owes it a Close.
func Start(listener net.Listener, cfg Config) *Front {
	cfg.Logger = cmp.Or(cfg.Logger, zap.NewNop())
	cfg.MaxBodyBytes = cmp.Or(cfg.MaxBodyBytes, DefaultMaxBodyBytes)
	cfg.ClientTimeout = cmp.Or(cfg.ClientTimeout, time.Minute)

	ctx, abort := context.WithCancel(context.Background())
	f := &Front{cfg: cfg, downloads: newDownloads(), parsing: semaphore.NewWeighted(maxParsing), abort: abort, served: make(chan error, 1)}
	f.http = &http.Server{
		Handler:           f.supervise(f.routes()),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: min(headerTimeout, cfg.ClientTimeout),
		ReadTimeout:       cfg.ClientTimeout,
		ErrorLog:          zap.NewStdLog(cfg.Logger),
	}
	go func() {
		err := f.http.Serve(listener)
		if errors.Is(err, http.ErrServerClosed) {
			err = nil
		} else {
			cfg.Logger.Error("the HTTP port has failed", zap.Error(err))
		}
		f.served <- err
	}()
	return f
}

// Attach puts a Tarry server behind the front. The caller still owns conn. If the server has API
// keys, conn must be from its Dial, which needs none and passes on those of the front's clients.
func (f *Front) Attach(ctx context.Context, conn grpc.ClientConnInterface) error {
	c := client.New(conn)
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	b := &backend{Front: f, conn: conn, client: c, stub: tarryv1.NewTranslationServiceClient(conn), limits: status.GetLimits()}
	if b.keys, err = b.needsKeys(ctx); err != nil {
		return err
	}
	limit := int64(b.limits.GetMaxQueuedBytes())
	b.bodies = &bodies{limit: limit, share: limit, byOwner: make(map[string]int64)}
	if b.keys {
		b.bodies.share /= 2
	}
	f.backend.Store(b)
	return nil
}

// Close closes the listener, gives replies a moment to go out, and ends all that is left. Call
// it once, after the server has drained. It returns nil unless the listener failed.
func (f *Front) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	context.AfterFunc(ctx, f.abort)
	if f.http.Shutdown(ctx) != nil {
		_ = f.http.Close() // its only error is the listener's
	}
	f.handled.Lock()
	defer f.handled.Unlock()
	f.downloads.clear()
	return <-f.served
}
