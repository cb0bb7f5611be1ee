package transport

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/cors"
	"golang.org/x/net/publicsuffix"
)

// CheckPrivate guards what a server without API keys stores for its users, which any web site
// that they visit could otherwise read or change. It refuses the pages of every other origin
// that AllowOrigins does not name. On a server with keys, the key is the guard.
func (r *Request) CheckPrivate() error {
	origin, host := r.Header.Get("Origin"), (&url.URL{Host: r.Host}).Hostname()
	switch {
	case r.KeyRequired:
		return nil
	case !isSameOrigin(r.Request) && !r.server.namesOrigin(origin):
		return Errorf(http.StatusForbidden, "pages of other origins may use this route only if the server has --api-keys, or --allow-origin names them")
	case isPublicName(host) && !r.server.namesOrigin("http://"+r.Host) && !r.server.namesOrigin("https://"+r.Host):
		// A site can point its own name at this server, and its pages then count as the server's own.
		return Errorf(http.StatusForbidden, "this route answers to a public host name only if the server has --api-keys, or --allow-origin names its URL")
	}
	return nil
}

// namesOrigin reports whether an origin is allowed by its name, and not because all are.
func (s *Server) namesOrigin(origin string) bool {
	if len(s.AllowOrigins) == 0 || slices.Contains(s.AllowOrigins, "*") {
		return false
	}
	return cors.New(cors.Options{AllowedOrigins: s.AllowOrigins}).OriginAllowed(&http.Request{Header: http.Header{"Origin": {origin}}})
}

// isPublicName reports whether a host is under a top-level domain of the internet. An address is
// not, and neither are such names as localhost and tarry.internal.
func isPublicName(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	suffix, isICANN := publicsuffix.PublicSuffix(host)
	isShared := strings.Contains(suffix, ".") // A company gives out the names under it, as for github.io.
	return strings.Contains(host, ".") && net.ParseIP(host) == nil && (isICANN || isShared)
}
