package main

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarry/tarry/internal/enginetest"
)

// portOf returns the URL of the port that a flag has opened.
func (r *serveProcess) portOf(t *testing.T, flag string) string {
	t.Helper()
	match := regexp.MustCompile(`"` + flag + `":"(http://.+?)"`).FindStringSubmatch(r.startUpLog)
	if match == nil {
		t.Fatalf("no port for --%s in:\n%s", flag, r.startUpLog)
	}
	return match[1]
}

func TestMetricsAreOnTheHTTPPortAndTakeNoStream(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": jobYAML("prefer-old", ""), "en/a": "One"})
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	_, server := startServe(t, "--config=tarry.yaml", "--http=127.0.0.1:0", "--max-streams=1", engineFlag(fake.Command()))
	done := make(chan string)
	go func() { done <- fetch("POST", server.url+"/translate?q=one&source=en&target=de", "") }()
	batch := fake.Batch()

	expectParts(t, fetch("GET", server.url+"/metrics", ""), "200 OK", "\ntarry_streams 1\n", "\ntarry_sentences_running 1\n",
		`tarry_job_runs_total{job_name="docs",outcome="failed"} 0`,
		"\ngo_goroutines ", "\ngo_memstats_heap_inuse_bytes ", "\ngo_build_info{", "\nprocess_cpu_seconds_total ")
	expectParts(t, fetch("GET", server.url+"/debug/pprof/", ""), "404 Not Found")
	fake.Answer(batch)
	expectParts(t, <-done, "ONE")
}

func TestMetricsAndProfilesHavePortsOfTheirOwn(t *testing.T) {
	_, server := startServe(t, "--http=127.0.0.1:0", "--metrics=127.0.0.1:0", "--pprof=127.0.0.1:0", uppercaseEngine())
	metrics, profiles := server.portOf(t, "metrics"), server.portOf(t, "pprof")
	expectParts(t, fetch("GET", metrics+"/metrics", ""), "200 OK", "\ntarry_slots 2\n")
	expectParts(t, fetch("GET", profiles+"/debug/pprof/goroutine?debug=1", ""), "200 OK", "goroutine profile")
	for _, url := range []string{server.url + "/metrics", metrics + "/debug/pprof/", profiles + "/debug/pprof/cmdline"} {
		expectParts(t, fetch("GET", url, ""), "404 Not Found")
	}
	tarry(t, "", "serve", "--listen=127.0.0.1:0", uppercaseEngine(), "--metrics="+strings.TrimPrefix(metrics, "http://")).
		expect(t, 1, "", "--metrics: ", "address already in use")
}

func TestWrongTelemetrySettingsSayWhatToDo(t *testing.T) {
	for setting, want := range map[string]string{
		"pprof: ':0'":                "must be a loopback address",
		"pprof: 0.0.0.0:0":           "must be a loopback address",
		"pprof: '[::]:0'":            "must be a loopback address",
		"pprof: 6060":                "such as 127.0.0.1:6060",
		"metrics: 9464":              "such as 127.0.0.1:9464",
		"otlp_endpoint: 127.0.0.1:1": "such as http://127.0.0.1:4318",
	} {
		inFolder(t, map[string]string{"tarry.yaml": setting})
		tarry(t, "", "check", "tarry.yaml").expect(t, 1, "", want)
	}
	tarry(t, "", "serve", "--listen=127.0.0.1:0", uppercaseEngine(), "--pprof=0").expect(t, 1, "", "must be a loopback address")
}

func TestTheSpansOfADrainReachTheCollector(t *testing.T) {
	exports := make(chan string, 1)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		exports <- string(body)
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/json")
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	_, server := startServe(t, "--http=127.0.0.1:0", engineFlag(fake.Command()))
	done := make(chan string)
	go func() { done <- fetch("POST", server.url+"/translate?q=secret&source=en&target=de", "") }()
	batch := fake.Batch()

	_ = server.Process.Signal(syscall.SIGTERM)
	for ready := "200"; strings.HasPrefix(ready, "200"); {
		ready = fetch("GET", server.url+"/ready", "")
	}
	fake.Answer(batch)
	expectParts(t, <-done, "SECRET")
	if status := server.exitStatus(); status != 0 || len(exports) != 1 {
		t.Fatalf("exit status %d, after %d exports", status, len(exports))
	}
	if spans := <-exports; strings.Count(spans, "spanId") != 1 || strings.Contains(strings.ToLower(spans), "secret") {
		t.Errorf("the collector got %s", spans)
	}
}

func TestAFrozenCollectorHoldsUpNoRequestAndNoExit(t *testing.T) {
	frozen, err := net.Listen("tcp", "127.0.0.1:0") // It never accepts a connection.
	if err != nil {
		t.Fatal(err)
	}
	defer frozen.Close()
	const tenHoursInMS = "36000000"
	for name, value := range map[string]string{
		"OTEL_BSP_MAX_QUEUE_SIZE": "2", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "1",
		"OTEL_BSP_EXPORT_TIMEOUT": tenHoursInMS, "OTEL_EXPORTER_OTLP_TIMEOUT": tenHoursInMS,
	} {
		t.Setenv(name, value)
	}
	address, server := startServe(t, "--otlp-endpoint=http://"+frozen.Addr().String(), uppercaseEngine())
	tarry(t, strings.Repeat("One.\n\n", 100), "translate", "--to=de", "--server", address).expect(t, 0, strings.Repeat("ONE.\n\n", 100))
	_ = server.Process.Signal(syscall.SIGTERM)
	if status := server.exitStatus(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestTheDocumentedMetricsAreThoseServed(t *testing.T) {
	page, err := os.ReadFile("../../docs/operations.md")
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, map[string]string{"tarry.yaml": jobYAML("prefer-old", ""), "en/a": "One"})
	_, server := startServe(t, "--config=tarry.yaml", "--http=127.0.0.1:0", "--metrics=127.0.0.1:0", uppercaseEngine())
	names := func(pattern, text string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		slices.Sort(found)
		return slices.Compact(found)
	}
	aboutServe, _, _ := strings.Cut(string(page), "### A worker's metrics")
	documented := names("(?m)(?:^\\||,) `(tarry_\\w+)`", aboutServe)
	served := names(`# TYPE (tarry_\w+)`, fetch("GET", server.portOf(t, "metrics")+"/metrics", ""))
	if diff := cmp.Diff(documented, served); diff != "" {
		t.Errorf("-documented +served:\n%s", diff)
	}
}
