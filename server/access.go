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
	// keyField holds a key's name in the log.
	keyField = "key.name"
	// keylessTimeout bounds a call that has no valid key, until its message is in.
	keylessTimeout = 5 * time.Second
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
	if s.keys == nil {
		return nil
	}
	return s.keys.Reload()
}

// A caller is who made a call. One with no key may do all.
type caller struct{ key *access.Key }

func (c caller) account() *access.Account {
	if c.key == nil {
		return nil
	}
	return c.key.Account
}

// callerOf returns the caller that an interceptor has found. On a gRPC server of an embedder's
// there is none, so it finds the caller itself.
func (s *Server) callerOf(ctx context.Context) (caller, error) {
	if c, found := ctx.Value(caller{}).(caller); found || s.keys == nil {
		return c, nil
	}
	secret, err := auth.AuthFromMD(ctx, "bearer")
	if err != nil {
		return caller{}, errNoKey
	}
	if key := s.keys.Find(secret); key != nil {
		return caller{key}, nil
	}
	return caller{}, errInvalidKey
}

// authenticate is the check on a call from outside the process.
func (s *Server) authenticate(ctx context.Context) (context.Context, error) {
	c, err := s.callerOf(ctx)
	if c.key == nil {
		return ctx, err
	}
	logging.AddFields(ctx, logging.Fields{keyField, c.key.Name()})
	method, _ := grpc.Method(ctx)
	if strings.HasPrefix(method, "/"+tarryv1.JobService_ServiceDesc.ServiceName+"/") && !c.key.Rights().Admin {
		return ctx, errNotAdmin
	}
	return context.WithValue(ctx, caller{}, c), nil
}

// authenticateInside trusts a call from inside the process, unless it is made in a key's name.
func (s *Server) authenticateInside(ctx context.Context) (context.Context, error) {
	if metadata.ValueFromIncomingContext(ctx, "authorization") == nil {
		return context.WithValue(ctx, caller{}, caller{}), nil
	}
	return s.authenticate(ctx)
}

// untilRevoked runs a call's work, and returns early if the caller's key is taken away. The work
// must then end with the call's context.
func (s *Server) untilRevoked(c caller, work func() error) error {
	if c.key == nil {
		return work()
	}
	select {
	case err := <-s.spawn(work):
		return err
	case <-c.key.Revoked():
		return errRevoked
	}
}

type keylessTimer struct{}

// hurryKeyless sets a time limit on a call that has no valid key. gRPC reads a unary call's message
// before any interceptor runs, so anyone could else keep megabytes here by never finishing one.
func (s *Server) hurryKeyless(ctx context.Context, info *tap.Info) (context.Context, error) {
	if _, err := s.callerOf(metadata.NewIncomingContext(ctx, info.Header)); err != nil {
		limited, cancel := context.WithCancel(ctx)
		timer := time.AfterFunc(min(keylessTimeout, s.cfg.SendTimeout), cancel)
		context.AfterFunc(limited, func() { timer.Stop() })
		ctx = context.WithValue(limited, keylessTimer{}, timer)
	}
	return ctx, nil
}

// openHealth lifts that limit from a health watch, whose message is in by then.
type openHealth struct{ grpc_health_v1.HealthServer }

func (h openHealth) Watch(in *grpc_health_v1.HealthCheckRequest, stream grpc_health_v1.Health_WatchServer) error {
	if timer, ok := stream.Context().Value(keylessTimer{}).(*time.Timer); ok {
		timer.Stop()
	}
	return h.HealthServer.Watch(in, stream)
}

// rights describes the caller's key, if it has one.
func (c caller) rights() *tarryv1.Rights {
	if c.key == nil {
		return nil
	}
	r := c.key.Rights()
	return &tarryv1.Rights{
		Name: c.key.Name(), MinPatience: r.MinPatience, DefaultPatience: r.DefaultPatience,
		Rate: uint32(r.Rate), RateLeft: uint32(c.key.Left()), Admin: r.Admin,
	}
}
