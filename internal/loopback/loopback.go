// Package loopback connects a gRPC client to a server in the same process, on no port.
package loopback

import (
	"context"
	"math"
	"net"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"
)

const (
	pipeBytes = 256 << 10
	// streamBufferBytes bounds what either end takes in for a stream that is not being read.
	streamBufferBytes = 64 << 10
)

// With serves the services that register adds, and calls use with a connection to them.
// They stop when use returns.
func With(register func(grpc.ServiceRegistrar), use func(grpc.ClientConnInterface) error) error {
	conn, closeConn, err := Dial(register)
	if err != nil {
		return err
	}
	defer closeConn()
	return use(conn)
}

// Dial serves the services that register adds, and connects to them. The caller must call
// closeConn, which ends all calls and waits for them.
func Dial(register func(grpc.ServiceRegistrar), opts ...grpc.ServerOption) (_ grpc.ClientConnInterface, closeConn func(), _ error) {
	listener := bufconn.Listen(pipeBytes)
	// The services have their own limits on the size of messages.
	conn, err := grpc.NewClient("passthrough:///inner",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithStaticStreamWindowSize(streamBufferBytes),
		grpc.WithStaticConnWindowSize(pipeBytes),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	if err != nil {
		return nil, nil, err
	}
	server := grpc.NewServer(append(opts, grpc.WaitForHandlers(true), grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.StaticStreamWindowSize(streamBufferBytes), grpc.StaticConnWindowSize(pipeBytes))...)
	register(server)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // An in-memory listener cannot fail.
	return conn, func() {
		conn.Close()
		server.Stop()
		serving.Wait()
	}, nil
}
