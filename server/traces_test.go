package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/worker"
)

const callerTrace, callerSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"

func recordSpans() (*sdktrace.TracerProvider, *tracetest.InMemoryExporter) {
	spans := tracetest.NewInMemoryExporter()
	return sdktrace.NewTracerProvider(sdktrace.WithSyncer(spans), sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.AlwaysSample()))), spans
}

func TestEachRequestOfAnOpenStreamHasASpanUnderItsCallers(t *testing.T) {
	provider, recorded := recordSpans()
	ts := serve(t, Config{Traces: provider})
	ts.untilHealth(grpc_health_v1.HealthCheckResponse_SERVING)
	ts.ctx = metadata.AppendToOutgoingContext(ts.ctx, "traceparent", "00-"+callerTrace+"-"+callerSpan+"-01")
	s := ts.open()
	s.submit(-1, "It is. It is not.")
	reply := s.expect("It is. It is not.", ok)
	s.sync()

	spans := recorded.GetSpans()
	if len(spans) != 2 {
		t.Fatalf("spans = %v, want two", spans)
	}
	for _, span := range spans {
		if span.SpanContext.TraceID().String() != callerTrace || span.Parent.SpanID().String() != callerSpan || span.Status.Code == codes.Error {
			t.Errorf("span = %+v", span)
		}
	}

	span, queued, ran := spans[0], reply.GetQueued().AsDuration(), reply.GetRan().AsDuration()
	attributes := make(map[string]any)
	for _, a := range span.Attributes {
		attributes[string(a.Key)] = a.Value.AsInterface()
	}
	if diff := cmp.Diff(map[string]any{
		"tarry.outcome": "ok", "tarry.patience": int64(-1), "tarry.text_bytes": int64(17), "tarry.sentences": int64(2),
		"tarry.model": "m", "tarry.source": "en", "tarry.target": "de",
		"tarry.wait_seconds": queued.Seconds(), "tarry.run_seconds": ran.Seconds(),
	}, attributes); diff != "" {
		t.Error(diff)
	}
	if span.EndTime.Sub(span.StartTime) != queued+ran || len(span.Events) != 1 || span.Events[0].Time.Sub(span.StartTime) != queued {
		t.Errorf("span = %+v, want a wait of %v and a run of %v", span, queued, ran)
	}
}

func TestSpansHoldNothingThatAClientWrote(t *testing.T) {
	provider, recorded := recordSpans()
	s := serve(t, Config{Traces: provider}).open()
	for _, c := range []struct {
		submit *tarryv1.Submit
		reason tarryv1.ErrorReason
		status codes.Code
	}{
		{&tarryv1.Submit{Text: "A secret", Target: "de-x-secret", Key: "secret"}, ok, codes.Unset},
		{&tarryv1.Submit{Text: "A secret", Source: "de-x-secret", Target: "de-x-secret"}, ok, codes.Unset},
		{&tarryv1.Submit{Text: "A secret", Target: "de", Model: "secret"}, invalid, codes.Unset},
		{&tarryv1.Submit{Text: "A secret", Target: "ja-x-secret"}, unsupported, codes.Unset},
		{&tarryv1.Submit{Text: "I refuse a secret", Target: "de"}, engineFailed, codes.Error},
	} {
		recorded.Reset()
		c.submit.Id = "secret"
		s.send(submitMessage(c.submit))
		s.expect("secret", c.reason)
		spans := recorded.GetSpans()
		if len(spans) != 1 || spans[0].Status.Code != c.status || strings.Contains(fmt.Sprintf("%+v", spans), "secret") {
			t.Errorf("%v: spans = %+v", c.submit, spans)
		}
	}
}

func TestACallersContextCountsOnlyIfItIsWellFormed(t *testing.T) {
	provider, recorded := recordSpans()
	ts := serve(t, Config{Traces: provider})
	for parent, want := range map[string]int{"00-" + callerTrace + "-" + callerSpan + "-00": 0, "nonsense": 1, "": 1} {
		recorded.Reset()
		ctx := metadata.AppendToOutgoingContext(ts.ctx, "traceparent", parent)
		if _, err := ts.TranslateText(ctx, &tarryv1.TranslateTextRequest{Text: "Hello", Target: "de"}); err != nil {
			t.Fatal(err)
		}
		if spans := recorded.GetSpans(); len(spans) != want || want > 0 && spans[0].Parent.IsValid() {
			t.Errorf("under %q, spans = %+v; want %d with no parent", parent, spans, want)
		}
	}
}

func TestAnEmbeddersSpanIsTheParent(t *testing.T) {
	provider, recorded := recordSpans()
	srv, err := Start(t.Context(), Config{Engines: []worker.Engine{idleEngine{}}, Traces: provider})
	if err != nil {
		t.Fatal(err)
	}
	defer srv.Shutdown()
	ctx := metadata.NewIncomingContext(t.Context(), metadata.Pairs("traceparent", "00-"+callerTrace+"-"+callerSpan+"-01"))
	ctx, call := provider.Tracer("embedder").Start(ctx, "call")
	if _, err := (translationService{Server: srv}).TranslateText(ctx, &tarryv1.TranslateTextRequest{Text: "Hello", Target: "de"}); err != nil {
		t.Fatal(err)
	}
	if spans := recorded.GetSpans(); len(spans) != 1 || !spans[0].Parent.Equal(call.SpanContext()) {
		t.Errorf("spans = %+v", spans)
	}
}
