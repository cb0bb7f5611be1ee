package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"go.uber.org/zap"
)

// contentPolicy lets the page use its own files and server, and nothing else.
const contentPolicy = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// supervise adds what every request needs: safe headers, a bound on each write, and a log entry.
func (f *Front) supervise(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.handled.RLock()
		defer f.handled.RUnlock()

		h := w.Header()
		h.Set("Cache-Control", "no-store")
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")

		start, out := time.Now(), &response{ResponseWriter: w, timeout: f.cfg.ClientTimeout}
		key := zap.Skip()
		r = r.WithContext(context.WithValue(r.Context(), keyField{}, &key))
		next.ServeHTTP(out, r)

		level := zap.InfoLevel
		if r.Method != http.MethodPost && !slices.Contains(noteworthy, out.status) {
			level = zap.DebugLevel // probes and open pages ask all the time
		}
		// The pattern stands for the URL, which may hold text or a download's secret.
		f.cfg.Logger.Log(level, "finished request", zap.String("http.route", r.Pattern), zap.Int("http.status", cmp.Or(out.status, http.StatusOK)),
			zap.Duration("http.time", time.Since(start)), zap.String("peer.address", r.RemoteAddr), key)
	})
}

// noteworthy statuses are logged whatever the method: a WebSocket that opens, and a key that is refused.
var noteworthy = []int{http.StatusSwitchingProtocols, http.StatusBadRequest, http.StatusForbidden}

type keyField struct{}

// noteKey puts the name of a request's key in its log entry.
func noteKey(ctx context.Context, name string) {
	*ctx.Value(keyField{}).(*zap.Field) = zap.String("key.name", name)
}

// A response remembers its status, and gives each write its own deadline. One deadline for all
// would also run while the request waits in the queue.
type response struct {
	http.ResponseWriter
	timeout time.Duration
	status  int
}

func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *response) WriteHeader(status int) {
	r.status = status
	r.extend()
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(p []byte) (int, error) {
	r.extend()
	return r.ResponseWriter.Write(p)
}

func (r *response) extend() {
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(r.timeout)) // if it fails, so does the write
}
