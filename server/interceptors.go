package server

import (
	"context"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/selector"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/server/internal/request"
)

// interceptors returns the options that install, outermost first: metrics, logging, the check
// of keys, the stream limit, and recovery.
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
	onPanic := recovery.WithRecoveryHandler(s.recovered)

	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(
			s.metrics.calls.UnaryServerInterceptor(),
			selector.UnaryServerInterceptor(logging.UnaryServerInterceptor(logger, onFinish), notHealth),
			selector.UnaryServerInterceptor(auth.UnaryServerInterceptor(check), notHealth),
			selector.UnaryServerInterceptor(s.countCall, otherServices),
			recovery.UnaryServerInterceptor(onPanic),
		),
		grpc.ChainStreamInterceptor(
			s.metrics.calls.StreamServerInterceptor(),
			selector.StreamServerInterceptor(logging.StreamServerInterceptor(logger, onFinish), notHealth),
			selector.StreamServerInterceptor(auth.StreamServerInterceptor(check), notHealth),
			selector.StreamServerInterceptor(s.countStream, otherServices),
			recovery.StreamServerInterceptor(onPanic),
		),
	}
}

// open counts a call as one of MaxStreams, until its session is closed.
func (s *Server) open(ctx context.Context) (*request.Session, *access.Key, error) {
	key, err := s.apiKeyOf(ctx)
	if err != nil {
		return nil, nil, err
	}
	var account *access.Account
	if key != nil {
		account = key.Account
	}
	session, err := s.requests.Open(account)
	return session, key, statusOf(err)
}

func (s *Server) countStream(srv any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	session, key, err := s.open(stream.Context())
	if err != nil {
		return err
	}
	defer session.Close()
	return s.untilRevoked(key, func() error { return handler(srv, stream) })
}

func (s *Server) countCall(ctx context.Context, in any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	session, _, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return handler(ctx, in)
}

// recovered logs a panic and returns what the client is told of it.
func (s *Server) recovered(p any) error {
	s.cfg.Logger.Error("panic in a call", zap.Any("panic", p), zap.Stack("stack"))
	return status.Error(codes.Internal, "internal error")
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
