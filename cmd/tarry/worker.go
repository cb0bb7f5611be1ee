package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"

	"github.com/tarry/tarry/cmd/tarry/internal/app"
	"github.com/tarry/tarry/worker/fleet"
)

type workerOptions struct {
	serverFlags
	broker   natsFlags
	name     string
	metrics  string
	logLevel zapcore.Level
}

func newWorker() *cobra.Command {
	var o workerOptions
	cmd := &cobra.Command{
		Use:   "worker --nats URL",
		Short: "Lend this machine's engines to a fleet",
		Long: `Run engines for every tarry serve that has joined the fleet with --nats or --nats-listen.
With no model or engine named, it runs the default model. If the broker is not up, it waits.

SIGTERM or Ctrl-C lets its batches finish and then exits with status 0. A second one
exits at once, and the batches go to other workers. SIGHUP reads the TLS files again.`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addConfigFlag(flags)
	o.broker.register(flags)
	flags.StringVar(&o.name, "name", "", "`name` to show in tarry status (default: the host's, and the process id)")
	addLogFlag(flags, &o.logLevel)
	flags.StringVar(&o.metrics, "metrics", "",
		"`address` to serve Prometheus's /metrics on; no variable or file sets it for a worker (default: none)")
	o.registerEngines(flags)
	limits := pflag.NewFlagSet("", pflag.ContinueOnError)
	o.registerLimits(limits)
	for _, name := range []string{"start-timeout", "batch-timeout", "engine-wait", "drain-timeout"} {
		flags.AddFlag(limits.Lookup(name))
	}
	flags.Lookup("engine-wait").Usage = "how long a batch waits for an engine that is down before it is handed back"
	return cmd
}

func (o *workerOptions) run(cmd *cobra.Command, _ []string) error {
	reload := app.CatchSIGHUP()
	// In a variable or a file, --metrics is meant for the server, whose port a worker beside it must not take.
	if !cmd.Flags().Changed("metrics") {
		o.metrics = ""
	}
	if o.broker.nats.URLs == "" {
		return errors.New("--nats is required, as in: --nats nats://127.0.0.1:4222")
	}
	if err := errors.Join(o.broker.load(false), o.validate(), validateMetrics(o.metrics)); err != nil {
		return err
	}
	if o.name == "" {
		host, _ := os.Hostname() // If this fails, the process id is name enough.
		o.name = fmt.Sprintf("%s:%d", host, os.Getpid())
	}

	cfg := app.WorkConfig{Engines: o.engines, NATS: o.broker.nats, Metrics: o.metrics, Reload: reload, Worker: fleet.WorkerConfig{
		Fleet: o.broker.fleet, Name: o.name, Logger: newLogger(cmd.ErrOrStderr(), o.logLevel),
		BatchTimeout: o.server.BatchTimeout, EngineWait: o.server.EngineWait, DrainTimeout: o.server.DrainTimeout,
	}}
	cfg.Engines.Builtin.Progress = cmd.ErrOrStderr()
	return app.Work(cmd.Context(), cfg)
}
