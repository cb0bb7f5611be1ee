package web

import (
	"net/http"
	"testing"

	"github.com/coder/websocket"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/tarry/tarry/server"
)

func TestEveryRouteThatTranslatesPassesTheTraceOn(t *testing.T) {
	const id, parent = "0af7651916cd43dd8448eb211c80319c", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	recorded := tracetest.NewInMemoryExporter()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(recorded), sdktrace.WithSampler(sdktrace.AlwaysSample()))
	s := serve(t, Config{}, server.Config{Traces: provider})
	expectSpan := func(route string, inTrace bool) {
		t.Helper()
		spans := recorded.GetSpans()
		if len(spans) == 0 || (spans[len(spans)-1].Parent.TraceID().String() == id) != inTrace {
			t.Errorf("%s: spans = %+v", route, spans)
		}
		recorded.Reset()
	}

	const text = "POST /translate?q=one&source=en&target=de"
	for _, r := range []*http.Request{
		s.request(text, "", ""),
		s.upload("/translate_file", "a.txt", "one"),
		s.upload("/v1/document", "a.txt", "one"),
	} {
		r.Header.Set("Traceparent", parent)
		s.do(r).has(http.StatusOK)
		expectSpan(r.URL.Path, true)
	}

	// Neither header could be sent on as it is.
	s.do(s.request(text, "", "", "Traceparent", parent, "Tracestate", "größe=1")).has(http.StatusOK)
	expectSpan("a bad state", true)
	s.do(s.request(text, "", "", "Traceparent", "größe")).has(http.StatusOK)
	expectSpan("a bad parent", false)

	//nolint:bodyclose // The connection has the body.
	conn, _, err := websocket.Dial(s.ctx, "ws://"+s.host+"/v1/translate", &websocket.DialOptions{
		HTTPClient: s.http, HTTPHeader: http.Header{"Traceparent": {parent}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.CloseNow() //nolint:errcheck // The test is over.
	if err := conn.Write(s.ctx, websocket.MessageText, []byte(`{"submit":{"text":"one","target":"de"}}`)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := conn.Read(s.ctx); err != nil {
		t.Fatal(err)
	}
	expectSpan("the socket", true)
}
