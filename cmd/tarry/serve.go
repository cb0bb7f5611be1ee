package main

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/job"
	"github.com/tarry/tarry/server"
)

type serveOptions struct {
	serverOptions
	jobOptions
	http      httpOptions
	access    accessOptions
	fleet     dispatchOptions
	telemetry telemetryOptions
	listen    string
	logLevel  zapcore.Level
}

func (o *serveOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.listen, "listen", defaultAddress, "`address` to serve gRPC on")
	o.http.register(flags)
	o.access.register(flags)
	addLogFlag(flags, &o.logLevel)
	o.telemetry.register(flags)
	o.jobOptions.register(flags)
	o.fleet.register(flags)
	o.registerEngines(flags)
	o.registerLimits(flags)
}

// validatePorts also returns what is unwise about them.
func (o *serveOptions) validatePorts() (warnings []string, err error) {
	if err := o.http.validate(); err != nil {
		return nil, err
	}
	warnings, err = o.access.validate(o.listen, o.http.address)
	if host, _, bad := net.SplitHostPort(o.telemetry.metricsAddress); bad == nil && !access.IsLoopback(host) && o.access.keysFile == "" && !o.access.anonymous {
		warnings = append(warnings, "--metrics is beyond loopback, where anyone can read the server's load and its jobs' names")
	}
	return warnings, err
}

func newServe() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve translations over gRPC and HTTP",
		Long: `Serve translations over gRPC, with health checks and reflection, and run the jobs of --config.
The HTTP port has LibreTranslate's API, the stream over a WebSocket, and a web page.

SIGTERM or Ctrl-C lets admitted work finish and then exits with status 0. A second one
exits at once. SIGHUP reads the API keys and the TLS files again.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().SortFlags = false
	addConfigFlag(cmd.Flags())
	o.register(cmd.Flags())
	return cmd
}

func (o *serveOptions) run(cmd *cobra.Command) (err error) {
	ctx, log := cmd.Context(), newLogger(cmd.ErrOrStderr(), o.logLevel)
	hangUps := catchHangUps()
	heedMemoryCap(log)

	exposed, err := o.validatePorts()
	if err := errors.Join(err, o.load(configFileOf(cmd.Flags()))); err != nil {
		return err
	}
	warnings, notes := o.warnings()
	for _, warning := range append(exposed, warnings...) {
		log.Warn(warning)
	}
	for _, note := range notes {
		log.Info(note)
	}

	// A port that is taken should be found before a download, not after it.
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	defer o.telemetry.close()
	if err := o.telemetry.open(log, &o.server, &o.http.web); err != nil {
		return err
	}
	port, err := o.http.open(log, o.access.tls, o.server.SendTimeout)
	if err != nil {
		return err
	}
	defer port.close(&err)
	link, err := o.fleet.open(log)
	if err != nil {
		return err
	}
	defer link.close()
	o.server.Fleet = link.fleet

	var srv *server.Server
	jobs := job.New(job.Config{
		Jobs: o.jobs, StateDir: o.stateDir, Logger: log,
		Connect: func(_ context.Context, use func(*client.Client) error) error {
			conn, hangUp, err := srv.Dial() // which needs no API key
			if err != nil {
				return err
			}
			defer hangUp()
			return use(client.New(conn))
		},
	})
	o.server.Services, o.server.APIKeysFile = jobs.Register, o.access.keysFile
	o.server.Metrics.MustRegister(jobs.Metrics())
	srv, err = o.start(ctx, log, cmd.ErrOrStderr())
	if ctx.Err() != nil && err != nil {
		return nil // told to stop while starting, which is no failure
	}
	if err != nil {
		return err
	}
	if err := errors.Join(port.attach(ctx, srv), jobs.StartSchedules()); err != nil {
		srv.Shutdown()
		return errors.Join(err, jobs.Close())
	}

	// Runs stop as the drain begins, since they keep what they have finished.
	closeJobs := sync.OnceValue(jobs.Close)
	defer context.AfterFunc(ctx, func() { _ = closeJobs() })()
	defer o.access.reloadOn(hangUps, srv, log)()
	log.Info("serving", zap.Stringer("address", listener.Addr()), zap.String("http", port.url), link.field)
	return errors.Join(srv.Serve(ctx, o.access.tls.Listen(listener, "h2")), closeJobs())
}
