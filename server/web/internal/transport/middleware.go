package transport

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/quota"
)

// contentPolicy lets the page use its own files and server, and nothing else.
const contentPolicy = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// serveHTTP adds what every request needs: security headers, a deadline on each write, and a log entry.
func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	s.handlers.RLock()
	defer s.handlers.RUnlock()
	connectionOf(r).header.Stop()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")

	start := time.Now()
	out := &response{ResponseWriter: w, timeout: s.ClientTimeout, status: http.StatusOK, keyName: zap.Skip()}
	s.mux.ServeHTTP(out, r)
	if headerBytes(r) > smallBytes && out.status != http.StatusSwitchingProtocols {
		connectionOf(r).header.Resume(s.resources.Load())
	}
	s.countRefusal(out.status)
	if out.status >= http.StatusBadRequest {
		connectionOf(r).account.NoteRefusal()
	}

	// Probes and open pages poll all the time, so a GET matters only if it opens a WebSocket or its key is refused.
	level := zap.DebugLevel
	isRefused := out.status == http.StatusBadRequest || out.status == http.StatusForbidden
	isChange := slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, r.Method)
	if isChange || out.status == http.StatusSwitchingProtocols || isRefused {
		level = zap.InfoLevel
	}
	// The pattern is logged in place of the URL, which may hold text or a download's secret.
	s.Logger.Log(level, "finished request", zap.String("http.route", r.Pattern), zap.Int("http.status", out.status),
		zap.Duration("http.time", time.Since(start)), zap.String("peer.address", r.RemoteAddr), out.keyName)
}

// countRefusal counts a status, if it is that of a refusal.
func (s *Server) countRefusal(status int) {
	if status >= http.StatusBadRequest && status != statusClientGone {
		s.Refusals.WithLabelValues(strconv.Itoa(status)).Inc()
	}
}

// run calls a handler, and turns a panic into an error. net/http would log the panic's value, which may quote a text.
func (r *Request) run(w http.ResponseWriter, h Handler) (err error) {
	defer panics.Recover(r.server.Logger, func() { err = panics.ErrInternal })
	if err := r.chargeHeader(); err != nil {
		return err
	}
	return h(w, r)
}

// adapt runs a handler, and writes its error in the dialect.
func (s *Server) adapt(dialect *Dialect, h Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		r := &Request{Request: httpRequest, Resources: s.resources.Load(), server: s, dialect: dialect, working: new(quota.Hold)}
		defer r.arriving.Release()
		defer r.connection.Release()
		defer func() { r.working.Release() }() // Detach replaces it.
		err := r.run(w, h)
		if r.Rights != nil {
			w.(*response).keyName = zap.String("key.name", r.Rights.GetName())
		}
		if err == nil {
			return
		}
		e := AsError(err)
		if e.Status == http.StatusTooManyRequests || e.Status == http.StatusServiceUnavailable {
			w.Header().Set("Retry-After", strconv.Itoa(max(int(math.Ceil(e.RetryAfter.Seconds())), 1)))
		}
		dialect.WriteError(w, e)
	}
}

// A response records what the log needs, and gives each write its own deadline. One deadline for
// all writes would also run while the request waits in the queue.
type response struct {
	http.ResponseWriter
	timeout time.Duration
	status  int
	keyName zap.Field
}

func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *response) WriteHeader(status int) {
	r.status = status
	r.extendDeadline()
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(p []byte) (int, error) {
	r.extendDeadline()
	return r.ResponseWriter.Write(p)
}

func (r *response) extendDeadline() {
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(r.timeout)) // If it fails, so does the write.
}
