package transport

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/rs/cors"
)

// A Dialect holds the conventions in which one HTTP API differs from another.
type Dialect struct {
	// AuthScheme is the word before the API key in the Authorization header.
	AuthScheme string
	// ErrNoKey is the answer to a request that needs an API key and has none.
	ErrNoKey error
	// WriteError writes an error's status and body.
	WriteError func(http.ResponseWriter, *Error)
	// ExposedHeaders are the API's own response headers, which pages of other origins may read.
	ExposedHeaders []string
}

// A Handler answers a request, or returns an error before it has written anything.
// To use the backend, it must be wrapped in [WithBackend], [WithKey] or [WithBody].
type Handler func(http.ResponseWriter, *Request) error

// Routes map patterns of [http.ServeMux], each with its method, to handlers.
// Pages of the allowed origins may use the CrossOrigin routes, and cannot read the others.
type Routes struct {
	SameOrigin, CrossOrigin map[string]Handler
}

// Mount adds routes that follow a dialect.
func (s *Server) Mount(dialect Dialect, routes Routes) {
	for pattern, h := range routes.SameOrigin {
		s.mux.Handle(pattern, s.adapt(&dialect, h))
	}

	var methods []string
	paths := make(map[string]bool)
	for pattern := range routes.CrossOrigin {
		method, path, _ := strings.Cut(pattern, " ")
		methods = append(methods, method)
		paths[path] = true
	}
	origins := cors.New(cors.Options{
		AllowedOrigins: s.AllowOrigins,
		AllowedMethods: append(methods, http.MethodGet, http.MethodPost),
		AllowedHeaders: []string{"*"},
		ExposedHeaders: append([]string{"Content-Disposition", "Retry-After"}, dialect.ExposedHeaders...),
		MaxAge:         600,
	})
	handle := func(pattern string, h Handler) {
		s.mux.Handle(pattern, origins.Handler(s.adapt(&dialect, checkOrigin(origins, h))))
	}
	for pattern, h := range routes.CrossOrigin {
		handle(pattern, h)
	}
	for path := range paths {
		handle("OPTIONS "+path, func(http.ResponseWriter, *Request) error { return nil })
	}
}

// checkOrigin refuses a page whose origin is neither the server's own nor allowed. CORS alone
// would only hide the reply to a form, and does not apply to a WebSocket.
func checkOrigin(origins *cors.Cors, h Handler) Handler {
	return func(w http.ResponseWriter, r *Request) error {
		if !isSameOrigin(r.Request) && !origins.OriginAllowed(r.Request) {
			return Cause{Code: CodeOriginRefused}.Errorf(http.StatusForbidden,
				"pages of this origin may not use this server; --allow-origin names those that may")
		}
		return h(w, r)
	}
}

// isSameOrigin reports whether a request comes from the server's own page, or from no page.
func isSameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	u, err := url.Parse(origin)
	return origin == "" || err == nil && strings.EqualFold(u.Host, r.Host)
}

// WriteJSON answers with a JSON body.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = EncodeJSON(w, body) // Nothing can be done for a client that has gone.
}

// EncodeJSON writes one line of JSON. HTML needs no escaping, since nosniff keeps a browser from rendering it.
func EncodeJSON(w http.ResponseWriter, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
