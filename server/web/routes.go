package web

import (
	"encoding/json"
	"net/http"
	"strings"
)

// A handler answers a request, or returns why not before it has written anything.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		failureOf(err).write(w)
	}
}

func (f *Front) routes() http.Handler {
	mux, origins := http.NewServeMux(), newOrigins(f.cfg.AllowOrigins)
	for pattern, h := range map[string]handler{
		"POST /translate":           f.withForm((*backend).translate),
		"POST /detect":              f.withForm((*backend).detect),
		"GET /languages":            f.attached((*backend).languages),
		"GET /frontend/settings":    f.attached((*backend).settings),
		"POST /translate_file":      f.withForm((*backend).translateFile),
		"GET /download_file/{name}": f.download,
		"POST /suggest":             suggest,
		"GET /v1/translate":         f.withKey((*backend).socket),
		"POST /v1/document":         f.withForm((*backend).streamDocument),
	} {
		_, path, _ := strings.Cut(pattern, " ")
		mux.Handle(pattern, origins.share(h))
		mux.Handle("OPTIONS "+path, origins.share(func(http.ResponseWriter, *http.Request) error { return nil }))
	}

	mux.Handle("GET /health", handler(health))
	mux.Handle("GET /ready", f.attached((*backend).ready))
	mux.Handle("GET /v1/status", f.withKey((*backend).status))
	mux.Handle("GET /v1/jobs", f.withKey((*backend).jobs))
	mux.Handle("GET /v1/jobs/{name}/runs", f.withKey((*backend).runs))
	if f.cfg.Metrics != nil {
		mux.Handle("GET /metrics", f.attached((*backend).metrics))
	}
	mux.Handle("GET /spec", handler(spec))
	mux.HandleFunc("GET /{$}", page)
	mux.HandleFunc("GET /page/{file}", page)
	mux.Handle("GET /page/sample.txt", f.attached((*backend).sampleDocument))
	return mux
}

// attached makes a handler of a route that needs the server. By itself it asks for no key, and the
// server trusts the route's calls.
func (f *Front) attached(route func(*backend, http.ResponseWriter, *http.Request) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		b := f.backend.Load()
		if b == nil {
			return unavailable("the server is starting")
		}
		return route(b, w, passTrace(r))
	}
}

func suggest(http.ResponseWriter, *http.Request) error {
	return fail(http.StatusForbidden, "this server takes no suggestions")
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = newEncoder(w).Encode(body) // nothing can be done for a client that has gone
}

func newEncoder(w http.ResponseWriter) *json.Encoder {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false) // the type and nosniff keep a browser from reading it as a page
	return e
}
