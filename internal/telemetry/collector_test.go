package telemetry

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			os.Unsetenv(name)
		}
	}
	goleak.VerifyTestMain(m)
}

func TestFindCollector(t *testing.T) {
	const (
		base  = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 "
		whole = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://127.0.0.1:2/spans "
	)
	for _, c := range []struct{ flag, env, want string }{
		{"", "", "none"},
		{"", "OTEL_EXPORTER_OTLP_ENDPOINT= OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_TRACES_EXPORTER=otlp", "none"},
		{"", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=http://127.0.0.1:1", "none"},
		{"", base + "OTEL_SDK_DISABLED=TRUE", "none"},
		{"http://127.0.0.1:3", "OTEL_TRACES_EXPORTER=none", "none"},

		{"", base, "http://127.0.0.1:1/v1/traces, gRPC false"},
		{"", base + whole, "http://127.0.0.1:2/spans, gRPC false"},
		{"HTTPS://127.0.0.1:3/otlp/", base + whole, "https://127.0.0.1:3/otlp/v1/traces, gRPC false"},
		{"", base + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "gRPC true"},
		{"", base + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/json", "gRPC false"},

		{"127.0.0.1:3", "", "--otlp-endpoint must be an http or https URL"},
		{"http://:3", "", "--otlp-endpoint must be an http or https URL"},
		{"", "OTEL_EXPORTER_OTLP_ENDPOINT=localhost:1", "OTEL_EXPORTER_OTLP_ENDPOINT must be an http or https URL"},
		{"", base + "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://%secret", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must be"},
		{"http://me:secret@127.0.0.1:3", "", "credentials go in OTEL_EXPORTER_OTLP_HEADERS"},
		{"http://127.0.0.1:3?token=secret", "", "credentials go in OTEL_EXPORTER_OTLP_HEADERS"},
		{"", base + "OTEL_EXPORTER_OTLP_PROTOCOL=udp", `OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, http/json or grpc, not "udp"`},
	} {
		t.Run("", func(t *testing.T) {
			for variable := range strings.FieldsSeq(c.env) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			got := "none"
			if collector, err := FindCollector(c.flag); err != nil {
				got = err.Error()
			} else if collector != nil {
				got = fmt.Sprintf("%v, gRPC %v", collector.url, collector.grpc)
			}
			if !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
				t.Errorf("%q with %s: got %q, want %q", c.flag, c.env, got, c.want)
			}
		})
	}
}
