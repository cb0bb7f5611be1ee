package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"google.golang.org/grpc"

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
	remote  remoteOptions
}

func (o *clientOptions) register(flags *pflag.FlagSet, defaultTarget string) {
	flags.StringVar(&o.request.Target, "to", defaultTarget, "`language` to translate into, such as de")
	flags.StringVar(&o.request.Source, "from", "", "`language` of the input, or auto to detect it (default: the only one served, or else auto)")
	o.remote.register(flags, "", "`address` of a running server; --model then chooses among its models")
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
	if o.remote.address == "" || !flags.Changed("model") && !flags.Changed("engine") {
		return nil
	}
	if flags.Changed("engine") || len(o.models) > 1 {
		return errors.New("--server has its own engines: leave out --engine, and choose at most one --model")
	}
	o.request.Model = o.models[0]
	return nil
}

func (o *clientOptions) connect(cmd *cobra.Command, use func(*client.Client) error) error {
	if o.remote.address != "" {
		return o.remote.dial(asClient(use))
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "tarry: no --server given, so one runs inside this command")
	return o.withInnerServer(cmd.Context(), cmd.ErrOrStderr(), use)
}

func asClient(use func(*client.Client) error) func(grpc.ClientConnInterface) error {
	return func(conn grpc.ClientConnInterface) error { return use(client.New(conn)) }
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
