package telemetry

import (
	"compress/gzip"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

// A receiver is a collector on loopback. It records each span's credential, service and name.
type receiver struct {
	otlp.UnimplementedTraceServiceServer
	spans []string
}

func (r *receiver) record(credential string, in *otlp.ExportTraceServiceRequest) {
	for _, resource := range in.GetResourceSpans() {
		var service string
		for _, a := range resource.GetResource().GetAttributes() {
			if a.GetKey() == "service.name" {
				service = a.GetValue().GetStringValue()
			}
		}
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				r.spans = append(r.spans, credential+" "+service+" "+span.GetName())
			}
		}
	}
}

func (r *receiver) Export(ctx context.Context, in *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	r.record(strings.Join(metadata.ValueFromIncomingContext(ctx, "token"), ""), in)
	return new(otlp.ExportTraceServiceResponse), nil
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Connection", "close")
	var body []byte
	unzipped, err := gzip.NewReader(request.Body)
	if err == nil {
		body, err = io.ReadAll(unzipped)
	}
	in := new(otlp.ExportTraceServiceRequest)
	if err != nil || request.URL.Path != "/v1/traces" || proto.Unmarshal(body, in) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.record(request.Header.Get("Token"), in)
}

// listen serves until stop, after which the spans may be read.
func (r *receiver) listen(t *testing.T, protocol string) (url string, stop func()) {
	if protocol != "grpc" {
		server := httptest.NewServer(r)
		return server.URL, server.Close
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	otlp.RegisterTraceServiceServer(server, r)
	go server.Serve(listener) //nolint:errcheck // A failure shows as a missing span.
	return "http://" + listener.Addr().String(), server.GracefulStop
}

// exportOne sends a span to the endpoint, by stopping, and returns the log.
func exportOne(t *testing.T, endpoint string) *observer.ObservedLogs {
	t.Helper()
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "3600000")
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
	collector, err := FindCollector(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	core, logs := observer.New(zap.InfoLevel)
	provider, stop, err := collector.Export(zap.New(core))
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	_, span := provider.Tracer("test").Start(t.Context(), "last")
	span.End()
	return logs
}

func TestStoppingSendsWhatIsLeftAsTheVariablesSay(t *testing.T) {
	for _, c := range []struct{ protocol, service, sampler, want string }{
		{"", "", "always_on", "abc tarry last"},
		{"grpc", "mine", "always_on", "abc mine last"},
		{"", "", "always_off", ""},
	} {
		t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "token=abc")
		t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", c.protocol)
		t.Setenv("OTEL_SERVICE_NAME", c.service)
		t.Setenv("OTEL_TRACES_SAMPLER", c.sampler)
		var r receiver
		url, stop := r.listen(t, c.protocol)
		logs := exportOne(t, url)
		stop()
		if got := strings.Join(r.spans, ", "); got != c.want || logs.Len() > 0 {
			t.Errorf("%+v: the collector got %q, and the log %v", c, got, logs.All())
		}
	}
}

func TestProblemsAreLoggedWithoutTheirSecrets(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Bearer secret")
	url, stop := new(receiver).listen(t, "")
	defer stop()
	var said strings.Builder
	for _, entry := range exportOne(t, url+"/elsewhere").All() {
		said.WriteString(entry.ContextMap()["error"].(string))
	}
	if log := said.String(); !strings.Contains(log, "HEADERS") || !strings.Contains(log, "400 Bad Request") || strings.Contains(log, "secret") {
		t.Errorf("the log has %s", log)
	}
}
