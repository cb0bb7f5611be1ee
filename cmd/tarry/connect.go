package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/loopback"
)

const defaultAddress = "127.0.0.1:50051"

// clientOptions are the flags of a command that sends text to a server: a running one, or
// one inside itself.
type clientOptions struct {
	serverOptions
	request client.Request
	address string
}

func (o *clientOptions) register(flags *pflag.FlagSet, defaultTarget string) {
	flags.StringVar(&o.request.Target, "to", defaultTarget, "`language` to translate into, such as de")
	flags.StringVar(&o.request.Source, "from", "", "`language` of the input, or auto to detect it (default: the only one served, or else auto)")
	flags.StringVar(&o.address, "server", "", "`address` of a running server; --model then chooses among its models")
	o.registerInner(flags)
}

// check finds what is wrong with the flags before any work is done, and completes the request.
func (o *clientOptions) check(flags *pflag.FlagSet) error {
	if o.request.Target == "" {
		return errors.New("--to is required, as in: --to de")
	}
	if _, err := lang.Parse(o.request.Target); err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	// In a variable or a file, these two are meant for the server.
	if o.address == "" || !flags.Changed("model") && !flags.Changed("engine") {
		return nil
	}
	if flags.Changed("engine") || len(o.models) > 1 {
		return errors.New("--server has its own engines: leave out --engine, and choose at most one --model")
	}
	o.request.Model = o.models[0]
	return nil
}

func (o *clientOptions) connect(cmd *cobra.Command, use func(*client.Client) error) error {
	if o.address != "" {
		return withServer(o.address, use)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "tarry: no --server given, so one runs inside this command")
	return o.withInnerServer(cmd.Context(), cmd.ErrOrStderr(), use)
}

// withServer calls use with a client of the server at the address.
func withServer(address string, use func(*client.Client) error) error {
	return withConnection(address, asClient(use))
}

func asClient(use func(*client.Client) error) func(grpc.ClientConnInterface) error {
	return func(conn grpc.ClientConnInterface) error { return use(client.New(conn)) }
}

func withConnection(address string, use func(grpc.ClientConnInterface) error) error {
	conn, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
	)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = use(conn)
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
	defer srv.Shutdown()
	return loopback.With(srv.Register, asClient(use))
}
