package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/telemetry"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/server/web"
)

// telemetryOptions are the flags of metrics, traces and profiles.
type telemetryOptions struct {
	metricsAddress, pprofAddress string
	endpoint                     string

	collector *telemetry.Collector // validate finds it; nil without traces
	stops     []func()
}

func (o *telemetryOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.metricsAddress, "metrics", "", "`address` to serve Prometheus's /metrics on, over plain HTTP (default: on the HTTP port)")
	flags.StringVar(&o.endpoint, "otlp-endpoint", "", "`URL` of an OpenTelemetry collector to send traces to (default: OTEL_EXPORTER_OTLP_ENDPOINT, or none)")
	flags.StringVar(&o.pprofAddress, "pprof", "", "loopback `address` to serve Go's profiles on (default: none)")
}

func (o *telemetryOptions) validate() (err error) {
	if _, _, err := net.SplitHostPort(o.metricsAddress); err != nil && o.metricsAddress != "" {
		return fmt.Errorf("--metrics must be an address such as 127.0.0.1:9464, not %q", o.metricsAddress)
	}
	if host, _, _ := net.SplitHostPort(o.pprofAddress); o.pprofAddress != "" && !access.IsLoopback(host) {
		return fmt.Errorf("--pprof asks for no key, so it must be a loopback address such as 127.0.0.1:6060, not %q", o.pprofAddress)
	}
	o.collector, err = telemetry.FindCollector(o.endpoint)
	return err
}

// open starts what the flags ask for, and plugs it into a server and its HTTP port. The caller
// owes it a close, even if it fails.
func (o *telemetryOptions) open(log *zap.Logger, srv *server.Config, front *web.Config) error {
	if err := o.validate(); err != nil {
		return err
	}
	if o.collector != nil {
		provider, stop, err := o.collector.Export(log)
		if err != nil {
			return err
		}
		srv.Traces, o.stops = provider, append(o.stops, stop)
	}

	registry := telemetry.NewRegistry()
	srv.Metrics = registry
	metrics := telemetry.Metrics(registry, log)
	if o.metricsAddress == "" {
		front.Metrics = metrics
	}
	return errors.Join(o.serve(log, "metrics", o.metricsAddress, metrics), o.serve(log, "pprof", o.pprofAddress, telemetry.Profiles()))
}

// serve opens the port of a flag, if that has an address.
func (o *telemetryOptions) serve(log *zap.Logger, flag, address string, handler http.Handler) error {
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	log = log.With(zap.String(flag, "http://"+listener.Addr().String()))
	log.Info("listening")
	o.stops = append(o.stops, telemetry.Serve(listener, handler, log))
	return nil
}

func (o *telemetryOptions) close() {
	for _, stop := range slices.Backward(o.stops) {
		stop()
	}
}
