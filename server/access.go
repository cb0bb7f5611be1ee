package server

import (
	"context"
	"strings"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/server/internal/budget"
)

// apiKeyLogField holds a key's name in the log.
const apiKeyLogField = "key.name"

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
	return context.WithValue(ctx, authenticatedKey{}, key), nil
}

// insideKey is the context key that marks a call from inside the process.
type insideKey struct{}

func isInside(ctx context.Context) bool { return ctx.Value(insideKey{}) != nil }

// authenticateInside trusts a call from inside the process. If the call has an API key, it gets that key's rights.
func (s *Server) authenticateInside(ctx context.Context) (context.Context, error) {
	ctx = context.WithValue(ctx, insideKey{}, true)
	if metadata.ValueFromIncomingContext(ctx, "authorization") == nil {
		return context.WithValue(ctx, authenticatedKey{}, (*access.Key)(nil)), nil
	}
	return s.authenticate(ctx)
}

// whileAllowed runs a call's work if the caller's key allows it, and returns early if the key loses
// that right. The work must then end with the call's context.
func (s *Server) whileAllowed(ctx context.Context, key *access.Key, work func() error) error {
	if key == nil {
		return work()
	}
	var demoted <-chan struct{}
	method, _ := grpc.Method(ctx)
	if isMethodOf(method, &tarryv1.JobService_ServiceDesc) || isMethodOf(method, &tarryv1.JobMemoryService_ServiceDesc) {
		var isAdmin bool
		demoted, isAdmin = key.AsAdmin()
		if !isAdmin {
			return errNotAdmin
		}
	}
	select {
	case err := <-s.spawn(work):
		return err
	case <-key.Revoked():
		return errRevoked
	case <-demoted:
		return errNotAdmin
	}
}

func isMethodOf(method string, service *grpc.ServiceDesc) bool {
	return strings.HasPrefix(method, "/"+service.ServiceName+"/")
}

// clientOf returns whom a call serves. The key may be nil.
func clientOf(key *access.Key) budget.Client {
	if key == nil {
		return budget.Client{}
	}
	return budget.Client{Account: key.Account}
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
