package server

import (
	"context"
	"strings"
	"time"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
)

const (
	// apiKeyLogField holds a key's name in the log.
	apiKeyLogField = "key.name"
	// unauthenticatedTimeout is how long a call with no valid API key may take to send its message.
	unauthenticatedTimeout = 5 * time.Second
)

var (
	errNoKey      = status.Error(codes.Unauthenticated, `this server needs an API key, as "authorization: Bearer KEY"`)
	errInvalidKey = status.Error(codes.Unauthenticated, "the API key is not valid")
	errRevoked    = status.Error(codes.Unauthenticated, "the API key is no longer valid")
	errNotAdmin   = status.Error(codes.PermissionDenied, "only an admin's API key may see or control jobs")
)

// ReloadKeys reads [Config.APIKeysFile] again, if there is one. Open streams get their keys' new
// rights, and those of a key that has gone end. After an error, the keys are as they were.
func (s *Server) ReloadKeys() error {
	if s.cfg.keys == nil {
		return nil
	}
	return s.cfg.keys.Reload()
}

// authenticatedKey is the context key under which an interceptor leaves a call's API key.
type authenticatedKey struct{}

// apiKeyOf returns the API key that an interceptor has authenticated, or nil for a caller that needs
// none and may do anything. A gRPC server that embeds Tarry lacks that interceptor, so there
// apiKeyOf checks the key itself.
func (s *Server) apiKeyOf(ctx context.Context) (*access.Key, error) {
	if key, found := ctx.Value(authenticatedKey{}).(*access.Key); found || s.cfg.keys == nil {
		return key, nil
	}
	secret, err := auth.AuthFromMD(ctx, "bearer")
	if err != nil {
		return nil, errNoKey
	}
	if key := s.cfg.keys.Find(secret); key != nil {
		return key, nil
	}
	return nil, errInvalidKey
}

// authenticate is the check on a call from outside the process.
func (s *Server) authenticate(ctx context.Context) (context.Context, error) {
	key, err := s.apiKeyOf(ctx)
	if key == nil {
		return ctx, err
	}
	logging.AddFields(ctx, logging.Fields{apiKeyLogField, key.Name()})
	method, _ := grpc.Method(ctx)
	if strings.HasPrefix(method, "/"+tarryv1.JobService_ServiceDesc.ServiceName+"/") && !key.Rights().Admin {
		return ctx, errNotAdmin
	}
	return context.WithValue(ctx, authenticatedKey{}, key), nil
}

// authenticateInside trusts a call from inside the process. If the call has an API key, it gets that key's rights.
func (s *Server) authenticateInside(ctx context.Context) (context.Context, error) {
	if metadata.ValueFromIncomingContext(ctx, "authorization") == nil {
		return context.WithValue(ctx, authenticatedKey{}, (*access.Key)(nil)), nil
	}
	return s.authenticate(ctx)
}

// untilRevoked runs a call's work, and returns early if the caller's key is taken away. The work
// must then end with the call's context.
func (s *Server) untilRevoked(key *access.Key, work func() error) error {
	if key == nil {
		return work()
	}
	select {
	case err := <-s.spawn(work):
		return err
	case <-key.Revoked():
		return errRevoked
	}
}

type unauthenticatedTimer struct{}

// limitUnauthenticated sets a time limit on a call that has no valid API key. gRPC reads a unary call's
// message before any interceptor runs, so anyone could otherwise hold megabytes by never finishing one.
func (s *Server) limitUnauthenticated(ctx context.Context, info *tap.Info) (context.Context, error) {
	if _, err := s.apiKeyOf(metadata.NewIncomingContext(ctx, info.Header)); err != nil {
		limited, cancel := context.WithCancel(ctx)
		timer := time.AfterFunc(min(unauthenticatedTimeout, s.cfg.SendTimeout), cancel)
		context.AfterFunc(limited, func() { timer.Stop() })
		ctx = context.WithValue(limited, unauthenticatedTimer{}, timer)
	}
	return ctx, nil
}

// healthService lifts that time limit from a health watch, which needs no API key and may last for ever.
type healthService struct{ grpc_health_v1.HealthServer }

func (h healthService) Watch(in *grpc_health_v1.HealthCheckRequest, stream grpc_health_v1.Health_WatchServer) error {
	if timer, ok := stream.Context().Value(unauthenticatedTimer{}).(*time.Timer); ok {
		timer.Stop()
	}
	return h.HealthServer.Watch(in, stream)
}

// rightsOf describes an API key. It returns nil for nil.
func rightsOf(key *access.Key) *tarryv1.Rights {
	if key == nil {
		return nil
	}
	r := key.Rights()
	return &tarryv1.Rights{
		Name: key.Name(), MinPatience: r.MinPatience, DefaultPatience: r.DefaultPatience,
		Rate: uint32(r.Rate), RateLeft: uint32(key.Left()), Admin: r.Admin,
	}
}
