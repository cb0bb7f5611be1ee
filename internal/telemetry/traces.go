package telemetry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr/funcr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
)

// flushTimeout bounds the sending of the last spans, so that a dead collector cannot hold up an exit.
const flushTimeout = 3 * time.Second

// Export returns a provider whose spans go to the collector. They wait in a bounded queue, and
// are dropped while it is full. The caller must call stop, which sends what is left.
//
// Export also sends OpenTelemetry's errors to log. That setting is global to the process.
func (c *Collector) Export(log *zap.Logger) (_ trace.TracerProvider, stop func(), _ error) {
	logError := func(err error) { log.Warn("exporting traces", zap.Error(err)) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(logError))
	otel.SetLogger(funcr.New(func(_, problem string) { logError(errors.New(problem)) }, funcr.Options{}))

	ctx := context.Background() // Nothing here waits for the collector.
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "tarry")),
		resource.WithTelemetrySDK(),
		resource.WithFromEnv(), // It comes last, so that it overrides the others.
	)
	if err != nil {
		return nil, nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := c.exporter(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("exporting traces: %w", err)
	}

	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(service), sdktrace.WithBatcher(exporter))
	return provider, func() {
		ctx, cancel := context.WithTimeout(ctx, flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			logError(fmt.Errorf("the last spans are lost: %w", err))
		}
	}, nil
}

func (c *Collector) exporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	if c.grpc {
		return otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(c.url.String()))
	}
	return otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(c.url.String()))
}
