package main

import (
	"net"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

type serveOptions struct {
	serverOptions
	listen   string
	logLevel zapcore.Level
}

func (o *serveOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.listen, "listen", defaultAddress, "`address` to serve gRPC on")
	flags.TextVar(&o.logLevel, "log-level", zap.InfoLevel, "least `level` to log: debug, info, warn or error")
	o.registerEngines(flags)
	o.registerLimits(flags)
}

func newServe() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve translations over gRPC",
		Long: `Serve translations over gRPC, with health checks and reflection.

SIGTERM or Ctrl-C lets admitted work finish and then exits with status 0. A second one
exits at once.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().SortFlags = false
	addConfigFlag(cmd.Flags())
	o.register(cmd.Flags())
	return cmd
}

func (o *serveOptions) run(cmd *cobra.Command) error {
	ctx, log := cmd.Context(), newLogger(cmd.ErrOrStderr(), o.logLevel)

	// A port that is taken should be found before a download, not after it.
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return err
	}
	defer listener.Close()

	srv, err := o.start(ctx, log, cmd.ErrOrStderr())
	if ctx.Err() != nil && err != nil {
		return nil // told to stop while starting, which is no failure
	}
	if err != nil {
		return err
	}
	log.Info("serving", zap.Stringer("address", listener.Addr()))
	return srv.Serve(ctx, listener)
}
