package app

import (
	"context"
	"errors"
	"os"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/telemetry"
	"github.com/tarry/tarry/worker/fleet"
)

// WorkConfig describes what [Work] runs.
type WorkConfig struct {
	Engines EngineConfig
	NATS    NATSConfig
	Worker  fleet.WorkerConfig // Work sets its Conn, Engines and Metrics, and requires its Name and Logger
	// Metrics, unless empty, is the address of a port for metrics.
	Metrics string
	// Reload asks for the TLS files to be read again. See [CatchSIGHUP].
	Reload <-chan os.Signal
}

// Work runs engines for a fleet until ctx ends, and then lets their batches finish. Being stopped is
// not an error, even during start-up.
func Work(ctx context.Context, cfg WorkConfig) (err error) {
	var stops stopList
	defer func() { err = errors.Join(err, stops.run()) }()
	log := cfg.Worker.Logger
	stops.add(startReloading(cfg.Reload, log, cfg.NATS.reloadables()))

	var latest atomic.Pointer[nats.Conn]
	registry := telemetry.NewRegistry()
	registry.MustRegister(connectedGauge(latest.Load))
	if err := openPort("metrics", cfg.Metrics, telemetry.Metrics(registry, log), log, &stops); err != nil {
		return err
	}

	// The connection comes first, so that wrong credentials are found before a download.
	conn, err := cfg.NATS.awaitBroker(ctx, log, "tarry worker "+cfg.Worker.Name)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	stops.add(conn.Close)
	latest.Store(conn)

	cfg.Worker.Conn = conn
	cfg.Worker.Metrics = registry
	cfg.Engines.OpenAI.BatchTimeout = cfg.Worker.BatchTimeout
	cfg.Worker.Engines, err = NewEngines(ctx, cfg.Engines, log)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	w, err := fleet.StartWorker(ctx, cfg.Worker)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	stops.add(w.Shutdown)

	log.Info("working", zap.String("name", cfg.Worker.Name), zap.String("fleet", cfg.Worker.Fleet))
	<-ctx.Done()
	log.Info("draining")
	return nil
}

// connectedGauge tells whether the broker is reachable. conn returns nil until it first has been.
func connectedGauge(conn func() *nats.Conn) prometheus.Collector {
	options := prometheus.GaugeOpts{Name: "tarry_worker_connected", Help: "1 while the worker is connected to its broker, and else 0."}
	return prometheus.NewGaugeFunc(options, func() float64 {
		if c := conn(); c != nil && c.IsConnected() {
			return 1
		}
		return 0
	})
}
