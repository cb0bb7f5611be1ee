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

// With serves what register adds, for as long as it takes to call use with a connection.
func With(register func(grpc.ServiceRegistrar), use func(grpc.ClientConnInterface) error) error {
	conn, hangUp, err := Dial(register)
	if err != nil {
		return err
	}
	defer hangUp()
	return use(conn)
}

// Dial serves what register adds until hangUp, which ends all calls and waits for them.
func Dial(register func(grpc.ServiceRegistrar), options ...grpc.ServerOption) (_ grpc.ClientConnInterface, hangUp func(), _ error) {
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
	server := grpc.NewServer(append(options, grpc.WaitForHandlers(true), grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.StaticStreamWindowSize(streamBufferBytes), grpc.StaticConnWindowSize(pipeBytes))...)
	register(server)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // this listener cannot fail
	return conn, func() {
		conn.Close()
		server.Stop()
		serving.Wait()
	}, nil
}
