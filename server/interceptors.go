package server

import (
	"context"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/selector"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/server/internal/request"
)

// interceptors returns the options that install, outermost first: metrics, logging, the check
// of keys, their rights and the stream limit, and recovery.
func (s *Server) interceptors(calls *zap.Logger, check auth.AuthFunc) []grpc.ServerOption {
	logger := zapLogger(calls)
	// Only the end of a call is logged. Logging its start would race with a stream's two goroutines.
	onFinish := logging.WithLogOnEvents(logging.FinishCall)
	notHealth := selector.MatchFunc(func(_ context.Context, call interceptors.CallMeta) bool {
		return call.Service != grpc_health_v1.Health_ServiceDesc.ServiceName
	})
	// TranslationService counts its own calls, so that the limit also holds on a gRPC server that
	// has none of these interceptors.
	otherServices := selector.MatchFunc(func(ctx context.Context, call interceptors.CallMeta) bool {
		return notHealth.Match(ctx, call) && call.Service != tarryv1.TranslationService_ServiceDesc.ServiceName
	})

	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(
			s.metrics.calls.UnaryServerInterceptor(),
			selector.UnaryServerInterceptor(logging.UnaryServerInterceptor(logger, onFinish), notHealth),
			selector.UnaryServerInterceptor(auth.UnaryServerInterceptor(check), notHealth),
			selector.UnaryServerInterceptor(s.guardCall, otherServices),
			s.recoverCall,
		),
		grpc.ChainStreamInterceptor(
			s.metrics.calls.StreamServerInterceptor(),
			selector.StreamServerInterceptor(logging.StreamServerInterceptor(logger, onFinish), notHealth),
			selector.StreamServerInterceptor(auth.StreamServerInterceptor(check), notHealth),
			selector.StreamServerInterceptor(s.guardStream, otherServices),
			s.recoverStream,
		),
	}
}

// open counts a call as one of MaxStreams, until its session is closed.
func (s *Server) open(client budget.Client, class quota.Class) (*request.Session, error) {
	session, err := s.requests.Open(client, class)
	return session, statusOf(err)
}

// guard runs the handler of another service's call, within the stream limit and the rights of its API key.
func (s *Server) guard(ctx context.Context, class quota.Class, handler func() error) error {
	key, err := s.apiKeyOf(ctx)
	if err != nil {
		return err
	}
	session, err := s.open(clientOf(key), class)
	if err != nil {
		return err
	}
	defer session.Close()
	return s.whileAllowed(ctx, key, handler)
}

func (s *Server) guardStream(srv any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return s.guard(stream.Context(), quota.Stream, func() error { return handler(srv, stream) })
}

func (s *Server) guardCall(ctx context.Context, in any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	var reply any
	err := s.guard(ctx, quota.Call, func() (err error) {
		reply, err = handler(ctx, in)
		return err
	})
	if err != nil {
		return nil, err // The handler may still be running.
	}
	return reply, nil
}

// recovering calls f, and turns a panic into what the client is told of it.
func (s *Server) recovering(f func() error) (err error) {
	defer panics.Recover(s.cfg.Logger, func() { err = status.Error(codes.Internal, panics.ErrInternal.Error()) })
	return f()
}

func (s *Server) recoverStream(srv any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return s.recovering(func() error { return handler(srv, stream) })
}

func (s *Server) recoverCall(ctx context.Context, in any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (reply any, err error) {
	err = s.recovering(func() (err error) {
		reply, err = handler(ctx, in)
		return err
	})
	return reply, err
}

func zapLogger(log *zap.Logger) logging.Logger {
	levels := map[logging.Level]zapcore.Level{
		logging.LevelDebug: zap.DebugLevel,
		logging.LevelInfo:  zap.InfoLevel,
		logging.LevelWarn:  zap.WarnLevel,
		logging.LevelError: zap.ErrorLevel,
	}
	return logging.LoggerFunc(func(_ context.Context, level logging.Level, msg string, fields ...any) {
		entry := log.Check(levels[level], msg)
		if entry == nil {
			return
		}
		var kept []zap.Field
		for i := logging.Fields(fields).Iterator(); i.Next(); {
			// Other fields are left out. Most are the same for every call, and grpc.error may
			// hold an engine's quote of the client's text.
			key, value := i.At()
			switch key {
			case "grpc.service", "grpc.method", "grpc.code", "grpc.time_ms", "peer.address", apiKeyLogField:
				kept = append(kept, zap.Any(key, value))
			}
		}
		entry.Write(kept...)
	})
}
