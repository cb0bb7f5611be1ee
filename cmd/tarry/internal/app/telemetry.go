package app

import (
	"errors"
	"fmt"
	"net"
	"net/http"

	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/telemetry"
)

// TelemetryConfig says where metrics, traces and profiles go.
type TelemetryConfig struct {
	// Metrics is the address of a port for metrics. If it is empty, the HTTP port serves them.
	Metrics string
	// Profiles, unless empty, is the address of a port for Go's profiles.
	Profiles string
	// Collector, if set, receives traces.
	Collector *telemetry.Collector
}

// startTelemetry starts the exporter and the ports, and plugs them into cfg.Server and cfg.Web.
func startTelemetry(cfg *ServeConfig, stops *stopList) error {
	if cfg.Telemetry.Collector != nil {
		provider, stop, err := cfg.Telemetry.Collector.Export(cfg.Logger)
		if err != nil {
			return err
		}
		stops.add(stop)
		cfg.Server.Traces = provider
	}

	registry := telemetry.NewRegistry()
	cfg.Server.Metrics = registry
	metrics := telemetry.Metrics(registry, cfg.Logger)
	if cfg.Telemetry.Metrics == "" {
		cfg.Web.Metrics = metrics
	}

	return errors.Join(
		openPort("metrics", cfg.Telemetry.Metrics, metrics, cfg.Logger, stops),
		openPort("pprof", cfg.Telemetry.Profiles, telemetry.Profiles(), cfg.Logger, stops),
	)
}

// openPort serves the handler on the address that a flag gives, unless that is empty.
func openPort(flag, address string, handler http.Handler, log *zap.Logger, stops *stopList) error {
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	log = log.With(zap.String(flag, "http://"+listener.Addr().String()))
	log.Info("listening")
	stops.add(telemetry.Serve(listener, handler, log))
	return nil
}
