package web

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/deepl"
	"github.com/tarry/tarry/server/web/internal/libretranslate"
	"github.com/tarry/tarry/server/web/internal/page"
	"github.com/tarry/tarry/server/web/internal/tarryapi"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// DefaultMaxBodyBytes is the default of [Config.MaxBodyBytes].
const DefaultMaxBodyBytes = 8 << 20

// Config describes a [Front]. Its zero value is valid.
type Config struct {
	// Logger, if set, gets an entry for each request. No entry holds a request's text.
	Logger *zap.Logger
	// Metrics, if set, answers GET /metrics: to any API key, or to anyone if there are none.
	Metrics http.Handler
	// Registry, if set, is given the port's own metrics.
	Registry prometheus.Registerer
	// Patience is the default for a text, and FilePatience the default for a file.
	Patience, FilePatience int32
	// AllowOrigins are the other origins whose pages may translate, such as
	// "https://example.com". One may hold a "*". Empty means all.
	AllowOrigins []string
	// MaxBodyBytes bounds a request's body.
	MaxBodyBytes int
	// ClientTimeout is how long a client may take to send a request or a message, may leave
	// a reply unread, and may keep an idle connection. Zero means a minute.
	ClientTimeout time.Duration
	// StateDir is a folder in which the glossaries of DeepL's API are kept. If it is empty, they last until Close.
	StateDir string
}

// A Front answers HTTP for a server.
type Front struct {
	server     *transport.Server
	service    *translate.Service
	glossaries *deepl.Glossaries
}

// Start starts answering on the listener. Until [Front.Attach] it serves the page and /health,
// and answers 503 to the rest, so it can start before the engines do. For HTTPS, give it a
// [crypto/tls.NewListener]. The caller must call Close.
func Start(listener net.Listener, cfg Config) *Front {
	service := translate.NewService(cfg.Patience, cfg.FilePatience)
	server := &transport.Server{
		Logger:        cmp.Or(cfg.Logger, zap.NewNop()),
		AllowOrigins:  cfg.AllowOrigins,
		MaxBodyBytes:  cmp.Or(cfg.MaxBodyBytes, DefaultMaxBodyBytes),
		ClientTimeout: cmp.Or(cfg.ClientTimeout, time.Minute),
		Refusals:      newRefusalCounter(cfg.Registry),
	}
	glossaries := deepl.NewGlossaries(cfg.StateDir, server.Logger)
	server.Mount(libretranslate.Dialect(), libretranslate.Routes(service))
	server.Mount(deepl.Dialect(), deepl.Routes(service, glossaries))
	server.Mount(tarryapi.Dialect(), tarryapi.Routes(cfg.Metrics))
	server.Mount(tarryapi.Dialect(), page.Routes(service, server.MaxBodyBytes))
	server.Start(listener)
	return &Front{server: server, service: service, glossaries: glossaries}
}

// newRefusalCounter starts the usual codes at 0, so that a rate over time sees their first increase.
func newRefusalCounter(registry prometheus.Registerer) *prometheus.CounterVec {
	opts := prometheus.CounterOpts{Name: "tarry_http_refusals_total", Help: "HTTP requests and WebSockets that were refused."}
	counter := promauto.With(registry).NewCounterVec(opts, []string{"code"})
	for _, code := range []string{"400", "403", "408", "413", "429", "500", "503"} {
		counter.WithLabelValues(code)
	}
	return counter
}

// Attach puts a Tarry server behind the front. The caller still owns conn. If the server has API
// keys, conn must be from its Dial, which needs none and passes on those of the front's clients.
func (f *Front) Attach(ctx context.Context, conn grpc.ClientConnInterface) error {
	return f.server.Attach(ctx, conn, func(r *quota.Resources) { f.glossaries.Load(r.Downloads) })
}

// Drain ends the documents that are being translated in the background. Call it as the server's drain
// begins, which would otherwise wait for translations that no client could then download.
func (f *Front) Drain() { f.service.Documents.Cancel() }

// Close closes the listener, gives replies a moment to go out, and ends all that is left. Call
// it once, after the server has drained. It returns nil unless the listener failed.
func (f *Front) Close() error {
	defer f.glossaries.Close()
	defer f.service.Close()
	return f.server.Close()
}
