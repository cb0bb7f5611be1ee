package transport

import (
	"encoding/base64"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/propagation"
	"go.uber.org/zap"
	"google.golang.org/grpc/metadata"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/quota"
)

// A Request is an HTTP request, and the backend that serves it. Calls to the backend that are
// made with its Context carry its trace and, once it is authenticated, its API key.
type Request struct {
	*http.Request
	*Backend
	// Rights are those of the API key. They are nil if the server has no keys, or none was checked.
	Rights *tarryv1.Rights

	// Resources are the backend's, or until there is one, the port's own.
	Resources *quota.Resources

	server     *Server
	dialect    *Dialect
	arriving   quota.Hold  // its header and body, until it is admitted
	working    *quota.Hold // from then on
	connection quota.Hold  // keeps its connection open while it works
	// anonymous is set if the body is read before its API key is known.
	anonymous *anonymousBody
}

// Logger returns the port's log.
func (r *Request) Logger() *zap.Logger { return r.server.Logger }

// WithBackend wraps a handler that needs the backend but no API key. The backend trusts its calls.
func WithBackend(h Handler) Handler {
	return func(w http.ResponseWriter, r *Request) error {
		r.Backend = r.server.backend.Load()
		if r.Backend == nil {
			return Cause{Code: CodeStarting}.Errorf(http.StatusServiceUnavailable, "the server is starting")
		}
		r.forwardTrace()
		return h(w, r)
	}
}

// WithKey wraps a handler that needs the backend, and an API key in the headers.
func WithKey(h Handler) Handler {
	return WithBackend(func(w http.ResponseWriter, r *Request) error {
		if err := r.Authenticate(); err != nil {
			return err
		}
		return h(w, r)
	})
}

// Authenticate checks the API key in the headers, if the server has keys.
func (r *Request) Authenticate() error { return r.authenticate(r.headerKey()) }

func (r *Request) authenticate(apiKey string) error {
	switch {
	case !r.KeyRequired:
		return nil
	case apiKey == "":
		return r.dialect.ErrNoKey
	case access.CheckSecret(apiKey) != nil: // gRPC might refuse to send such a key.
		return Cause{Code: CodeKeyInvalid}.Errorf(http.StatusForbidden, "the API key is not valid")
	}
	r.addMetadata("authorization", "Bearer "+apiKey)
	status, err := r.Client.Status(r.Context())
	r.Rights = status.GetRights()
	return err
}

// headerKey returns the API key in the Authorization header or a WebSocket's subprotocols, if any.
func (r *Request) headerKey() string {
	if scheme, apiKey, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, r.dialect.AuthScheme) {
		return strings.TrimSpace(apiKey)
	}
	for protocol := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if encoded, ok := strings.CutPrefix(strings.TrimSpace(protocol), keyProtocolPrefix); ok {
			if apiKey, err := base64.RawURLEncoding.DecodeString(encoded); err == nil {
				return string(apiKey)
			}
		}
	}
	return ""
}

// forwardTrace passes the W3C trace context on to the backend. The headers are parsed and
// written anew, since gRPC fails a call whose metadata is not ASCII.
func (r *Request) forwardTrace() {
	var w3c propagation.TraceContext
	fields := propagation.MapCarrier{}
	w3c.Inject(w3c.Extract(r.Context(), propagation.HeaderCarrier(r.Header)), fields)
	for name, value := range fields {
		r.addMetadata(name, value)
	}
}

func (r *Request) addMetadata(name, value string) {
	r.Request = r.WithContext(metadata.AppendToOutgoingContext(r.Context(), name, value))
}
