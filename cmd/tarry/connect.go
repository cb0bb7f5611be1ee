package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/tarry/tarry/client"
)

const defaultAddress = "127.0.0.1:50051"

// withServer calls use with a client of the server at the address.
func withServer(address string, use func(*client.Client) error, options ...grpc.DialOption) error {
	conn, err := grpc.NewClient(address, append(options,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
	)...)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = use(client.New(conn))
	if status.Code(err) == codes.Unavailable && conn.GetState() == connectivity.TransientFailure {
		return fmt.Errorf("no server answers at %s; start one with tarry serve (%s)", address, status.Convert(err).Message())
	}
	return err
}

// withInnerServer calls use with a client of a server that runs inside this process, on
// no port, for just that long.
func (o *serverOptions) withInnerServer(ctx context.Context, stderr io.Writer, use func(*client.Client) error) error {
	srv, err := o.start(ctx, newLogger(stderr, zap.WarnLevel), stderr)
	if err != nil {
		return err
	}
	const pipeBytes = 256 << 10
	listener := bufconn.Listen(pipeBytes)
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() { served <- srv.Serve(serving, listener) }()

	dial := func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
	err = withServer("passthrough:///inner", use, grpc.WithContextDialer(dial))
	stop()
	return errors.Join(err, <-served)
}
