// Package loopback connects a gRPC client to a server in the same process, on no port.
package loopback

import (
	"context"
	"math"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"
)

const pipeBytes = 256 << 10

// With serves what register adds, for as long as it takes to call use with a connection.
func With(register func(grpc.ServiceRegistrar), use func(grpc.ClientConnInterface) error) error {
	listener := bufconn.Listen(pipeBytes)
	server := grpc.NewServer(grpc.WaitForHandlers(true), grpc.MaxRecvMsgSize(math.MaxInt32)) // the services have their own limits
	register(server)
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(listener) // this listener cannot fail
	}()
	defer func() {
		server.Stop()
		<-served
	}()

	conn, err := grpc.NewClient("passthrough:///inner",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}
