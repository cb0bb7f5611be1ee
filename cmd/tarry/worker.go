package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/tarry/tarry/worker/fleet"
)

type workerOptions struct {
	serverOptions
	nats     natsOptions
	name     string
	logLevel zapcore.Level
}

func newWorker() *cobra.Command {
	var o workerOptions
	cmd := &cobra.Command{
		Use:   "worker --nats URL",
		Short: "Lend this machine's engines to a fleet",
		Long: `Run engines for every tarry serve that has joined the fleet with --nats or --nats-listen.
With no model or engine named, it runs the default model.

SIGTERM or Ctrl-C lets its batches finish and then exits with status 0. A second one
exits at once, and the batches go to other workers.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().SortFlags = false
	addConfigFlag(cmd.Flags())
	o.register(cmd.Flags())
	return cmd
}

func (o *workerOptions) register(flags *pflag.FlagSet) {
	o.nats.register(flags)
	flags.StringVar(&o.name, "name", "", "`name` to show in tarry status (default: the host's, and the process id)")
	addLogFlag(flags, &o.logLevel)
	o.registerEngines(flags)
	limits := pflag.NewFlagSet("", pflag.ContinueOnError)
	o.registerLimits(limits)
	for _, name := range []string{"start-timeout", "batch-timeout", "engine-wait", "drain-timeout"} {
		flags.AddFlag(limits.Lookup(name))
	}
	flags.Lookup("engine-wait").Usage = "how long a batch waits for an engine that is down before it is handed back"
}

func (o *workerOptions) run(cmd *cobra.Command) error {
	ctx, log := cmd.Context(), newLogger(cmd.ErrOrStderr(), o.logLevel)
	if o.nats.urls == "" {
		return errors.New("--nats is required, as in: --nats nats://127.0.0.1:4222")
	}
	if err := errors.Join(o.nats.validate(), o.validate()); err != nil {
		return err
	}
	if o.name == "" {
		host, _ := os.Hostname() // the id alone will do
		o.name = fmt.Sprintf("%s:%d", host, os.Getpid())
	}

	// A broker that is missing should be found before a download, not after it.
	conn, err := o.nats.dial(log, "tarry worker "+o.name)
	if err != nil {
		return err
	}
	defer conn.Close()

	cfg := fleet.WorkerConfig{
		Conn: conn, Fleet: o.nats.fleet, Name: o.name, Logger: log,
		BatchTimeout: o.server.BatchTimeout, EngineWait: o.server.EngineWait, DrainTimeout: o.server.DrainTimeout,
	}
	var w *fleet.Worker
	if cfg.Engines, err = o.allEngines(ctx, log, cmd.ErrOrStderr()); err == nil {
		w, err = fleet.StartWorker(ctx, cfg)
	}
	if ctx.Err() != nil && err != nil {
		return nil // told to stop while starting, which is no failure
	}
	if err != nil {
		return err
	}
	log.Info("working", zap.String("name", o.name), zap.String("fleet", o.nats.fleet))
	<-ctx.Done()
	log.Info("draining")
	w.Shutdown()
	return nil
}
