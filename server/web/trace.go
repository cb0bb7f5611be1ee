package web

import (
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	"google.golang.org/grpc/metadata"
)

// passTrace hands a request's W3C trace context on to the calls that are made for it. The
// headers are parsed and written anew, since gRPC fails a call whose metadata is not ASCII.
func passTrace(r *http.Request) *http.Request {
	var w3c propagation.TraceContext
	ctx, fields := r.Context(), propagation.MapCarrier{}
	if w3c.Inject(w3c.Extract(ctx, propagation.HeaderCarrier(r.Header)), fields); len(fields) == 0 {
		return r
	}
	for key, value := range fields {
		ctx = metadata.AppendToOutgoingContext(ctx, key, value)
	}
	return r.WithContext(ctx)
}
