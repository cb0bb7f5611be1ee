// Package app starts, reloads, drains and stops what the tarry command runs.
//
// [Serve] runs a server with its ports and jobs, [Work] runs a worker of a fleet, and [WithServer]
// runs a server inside another command. The caller has validated their configurations. An error
// that only start-up can find names the flag to change.
package app

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/job"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/server/web"
)

// ServeConfig describes what [Serve] runs.
type ServeConfig struct {
	ServerConfig
	// Listen is the address of the gRPC port.
	Listen string
	// HTTP is the address of the HTTP port, or [Off]. Web holds that port's settings.
	HTTP string
	Web  web.Config
	// TLS, if set, is required on both ports.
	TLS *access.TLS
	// Reload asks for the API keys, the glossary and the TLS files to be read again. See [CatchSIGHUP].
	Reload <-chan os.Signal

	Telemetry TelemetryConfig
	Jobs      job.Config // Serve sets its Connect and Logger
	Fleet     FleetConfig
}

// Serve runs a server with its ports and jobs until ctx ends, and then drains it. Being stopped is
// not an error, even during start-up.
func Serve(ctx context.Context, cfg ServeConfig) (err error) {
	var stops stopList // Everything that starts below is added here.
	defer func() { err = errors.Join(err, stops.run()) }()
	limitMemory(cfg.Logger)

	// These come before the engines, so that a taken port or wrong credentials are found before a download.
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return err
	}
	stops.add(func() { listener.Close() })
	if err := startTelemetry(&cfg, &stops); err != nil {
		return err
	}
	port, err := openHTTPPort(cfg, &stops)
	if err != nil {
		return err
	}
	brokerField, err := joinFleet(ctx, &cfg, &stops)
	if err != nil {
		return unlessStopped(ctx, err)
	}

	var srv *server.Server
	jobs := newJobs(&cfg, func() *server.Server { return srv })
	closeJobs := sync.OnceValue(jobs.Close)
	stops.addFallible(closeJobs)
	srv, err = startServer(ctx, cfg.ServerConfig)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	stops.add(srv.Shutdown)
	if err := errors.Join(port.attach(ctx, srv), jobs.StartSchedules()); err != nil {
		return err
	}
	stops.add(startReloading(cfg.Reload, cfg.Logger, cfg.reloadables(srv)))

	// Runs stop as the drain begins, because they keep what they have finished.
	defer context.AfterFunc(ctx, func() { _ = closeJobs() })() // The stop list reports the error.
	defer context.AfterFunc(ctx, port.drain)()
	cfg.Logger.Info("serving", zap.Stringer("address", listener.Addr()), zap.String("http", port.url), brokerField)
	return srv.Serve(ctx, cfg.TLS.Listen(listener, "h2"))
}

// A stopList holds what has been started, and stops it in the reverse order.
type stopList []func() error

func (l *stopList) add(stop func()) {
	l.addFallible(func() error {
		stop()
		return nil
	})
}

func (l *stopList) addFallible(stop func() error) { *l = append(*l, stop) }

// run calls every function, even after one fails.
func (l *stopList) run() (err error) {
	for _, stop := range slices.Backward(*l) {
		err = errors.Join(err, stop())
	}
	return err
}

// unlessStopped drops the error of a start that was told to stop, since that is not a failure.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}
