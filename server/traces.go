package server

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/metadata"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server/internal/request"
)

// reporter returns the function that records each request's metrics and, if tracing is on, its span.
func (s *Server) reporter() request.Reporter {
	if s.cfg.Traces == nil {
		return s.metrics.countRequest
	}
	tracer := s.cfg.Traces.Tracer("github.com/tarry/tarry/server")
	return func(call context.Context, r request.Report) {
		s.metrics.countRequest(call, r)
		traceRequest(call, tracer, r)
	}
}

// traceRequest makes the span of a finished request. Making it only now saves memory while the request
// waits. Calls get no span, because a stream may last for days and its status may quote text.
func traceRequest(call context.Context, tracer trace.Tracer, r request.Report) {
	_, span := tracer.Start(withTraceParent(call), "translate", trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(r.Received))
	defer span.End(trace.WithTimestamp(r.Received.Add(r.Queued + r.Ran)))
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(
		attribute.String("tarry.outcome", outcomeOf(r.Reason)),
		attribute.Int("tarry.patience", int(r.Patience)),
		attribute.Int("tarry.text_bytes", r.Bytes),
		attribute.Float64("tarry.wait_seconds", r.Queued.Seconds()),
		attribute.Float64("tarry.run_seconds", r.Ran.Seconds()),
	)
	if r.Sentences > 0 {
		span.SetAttributes(
			attribute.Int("tarry.sentences", r.Sentences),
			attribute.String("tarry.model", r.Model),
			attribute.String("tarry.source", r.Source),
			attribute.String("tarry.target", r.Target),
		)
	}
	if r.Ran > 0 {
		span.AddEvent("started", trace.WithTimestamp(r.Received.Add(r.Queued)))
	}
	if serverFailed(r.Reason) {
		span.SetStatus(codes.Error, outcomeOf(r.Reason))
	}
}

// serverFailed tells the failures that an operator must look into from those that a client
// chose or caused.
func serverFailed(reason tarryv1.ErrorReason) bool {
	switch reason {
	case tarryv1.ErrorReason_ERROR_REASON_TIMED_OUT,
		tarryv1.ErrorReason_ERROR_REASON_OVERLOADED,
		tarryv1.ErrorReason_ERROR_REASON_ENGINE_FAILED,
		tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN:
		return true
	}
	return false
}

// withTraceParent gives a call the W3C trace context of its metadata, unless a gRPC server that
// embeds Tarry has already given it a span.
func withTraceParent(call context.Context) context.Context {
	if trace.SpanContextFromContext(call).IsValid() {
		return call
	}
	var w3c propagation.TraceContext
	fields := propagation.MapCarrier{}
	for _, key := range w3c.Fields() {
		fields[key] = strings.Join(metadata.ValueFromIncomingContext(call, key), ",")
	}
	return w3c.Extract(call, fields)
}
