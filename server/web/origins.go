package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/rs/cors"
)

// origins decide which pages a browser may let use a route.
type origins struct{ cors *cors.Cors }

func newOrigins(allowed []string) origins {
	return origins{cors.New(cors.Options{
		AllowedOrigins: allowed,
		AllowedMethods: []string{http.MethodGet, http.MethodPost},
		AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{"Content-Disposition", "Retry-After", warningHeader},
		MaxAge:         600,
	})}
}

// share opens a route to the allowed origins. It refuses the others outright: CORS only hides
// the reply to a form, and does not apply to a WebSocket.
func (o origins) share(h handler) http.Handler {
	return o.cors.Handler(handler(func(w http.ResponseWriter, r *http.Request) error {
		if !sameOrigin(r) && !o.cors.OriginAllowed(r) {
			return fail(http.StatusForbidden, "pages of this origin may not use this server; --allow-origin names those that may")
		}
		return h(w, r)
	}))
}

// sameOrigin reports whether a request comes from the server's own page, or from no page at all.
func sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	u, err := url.Parse(origin)
	return origin == "" || err == nil && strings.EqualFold(u.Host, r.Host)
}
