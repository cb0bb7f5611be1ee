// Package admission charges the memory that gRPC holds for clients, before gRPC allocates it:
// connections, calls, messages that are being read, and replies that have not been sent.
package admission

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/internal/unsent"
)

// A Caller says whom a call is charged to.
type Caller struct {
	Owner string
	// Class is [quota.Status] for a call that does no work. Its connection then counts as idle, and
	// its message must be small.
	Class quota.Class
	// IsRefused is true if an interceptor will refuse the call, whose message is then not read.
	IsRefused bool
}

// A Gate admits the calls of one gRPC server. That server must have its Options before any other
// interceptor, serve only its Listener, and get its unary methods through its Registrar.
type Gate struct {
	Resources *quota.Resources
	// Identify must not block. The context holds the call's metadata.
	Identify func(ctx context.Context, method string) Caller
	// A message of over UsualMessageBytes may not use a reserve. One of over MaxMessageBytes ends its call.
	UsualMessageBytes, MaxMessageBytes int
	// Timeout bounds the arrival of a long message, or of a call's only one, with the wait for its memory.
	Timeout time.Duration
}

// Options returns the options for the server.
func (g *Gate) Options() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.InTapHandle(g.admit),
		grpc.ReadBufferSize(0),
		grpc.ForceServerCodecV2(unsent.Codec()),
		grpc.MaxRecvMsgSize(g.MaxMessageBytes),
		grpc.ChainStreamInterceptor(func(srv any, ss grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
			c := begin(ss.Context())
			if c.refusal != nil {
				return c.refusal
			}
			return handler(srv, &stream{ServerStream: ss, call: c, hasOneMessage: !info.IsClientStream})
		}),
	}
}

// Registrar wraps the server. An interceptor would not do for a unary method, because gRPC reads the message first.
func (g *Gate) Registrar(server grpc.ServiceRegistrar) grpc.ServiceRegistrar {
	return registrar{server}
}

type registrar struct{ server grpc.ServiceRegistrar }

func (r registrar) RegisterService(original *grpc.ServiceDesc, implementation any) {
	service := *original
	service.Methods = nil
	for _, method := range original.Methods {
		service.Methods = append(service.Methods, grpc.MethodDesc{MethodName: method.MethodName, Handler: wrapUnary(method.Handler)})
	}
	r.server.RegisterService(&service, implementation)
}

func wrapUnary(handler grpc.MethodHandler) grpc.MethodHandler {
	return func(srv any, ctx context.Context, decode func(any) error, interceptor grpc.UnaryServerInterceptor) (any, error) {
		c := begin(ctx)
		if c.refusal != nil {
			return nil, c.refusal
		}
		reply, err := handler(srv, ctx, func(m any) error { return c.receiveOnly(ctx, m, decode) }, interceptor)
		if err != nil {
			return nil, err
		}
		return unsent.Track(reply, c), nil
	}
}

type stream struct {
	grpc.ServerStream
	call          *call
	hasOneMessage bool
}

func (s *stream) RecvMsg(m any) error {
	if s.hasOneMessage {
		return s.call.receiveOnly(s.Context(), m, s.ServerStream.RecvMsg)
	}
	_, err := s.call.receive(s.Context(), m, s.ServerStream.RecvMsg)
	return err
}

func (s *stream) SendMsg(m any) error { return s.ServerStream.SendMsg(unsent.Track(m, s.call)) }

// begin returns the call whose handler is about to run.
func begin(ctx context.Context) *call {
	// A compressed reply is a copy, which could not be tracked. This fails only if the call has ended.
	_ = grpc.SetSendCompressor(ctx, encoding.Identity)
	c := ctx.Value(callKey{}).(*call)
	c.frames, _ = grpc.ServerTransportStreamFromContext(ctx).(frameReader)
	return c
}
