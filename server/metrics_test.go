package server

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/worker"
)

// series are values by their names and labels, as Prometheus is sent them.
type series map[string]float64

func scrape(t reporter, registry prometheus.Gatherer) series {
	t.Helper()
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	all := make(series)
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		var err error
		if all[name], err = strconv.ParseFloat(value, 64); err != nil {
			t.Fatalf("the scrape has %q", line)
		}
	}
	return all
}

func (got series) expect(t *testing.T, want series) {
	t.Helper()
	for name, value := range want {
		if v, there := got[name]; !there || v != value {
			t.Errorf("%s = %v (there: %v), want %v", name, v, there, value)
		}
	}
}

func TestEverySeriesIsThereFromTheStartAndNoClientAddsOne(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	ts := serve(t, Config{Metrics: registry})
	ts.status() // it is serving
	before := scrape(t, registry)
	before.expect(t, series{
		`tarry_requests_total{outcome="ok"}`:                 0,
		`tarry_requests_total{outcome="rate_limited"}`:       0,
		`tarry_request_wait_seconds_count{urgency="urgent"}`: 0,
		`tarry_oldest_request_age_seconds{urgency="other"}`:  0,
		`tarry_engine_restarts_total`:                        0,
		`tarry_sentences_limit`:                              100_000,
		`tarry_streams`:                                      0,
		`tarry_engines`:                                      1,
		`tarry_slots`:                                        2,
	})
	if problems, err := testutil.GatherAndLint(registry); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}

	s := ts.open()
	s.submit(-1, "Hello")
	s.expect("Hello", ok)
	s.submit(7, "I refuse")
	s.expect("I refuse", engineFailed)
	s.send(submitMessage(&tarryv1.Submit{Id: "odd", Text: "Hello", Source: "en", Target: "ja"}))
	s.expect("odd", unsupported)
	s.sync()
	if err := ts.conn.Invoke(ts.ctx, "/no.such/Method", new(tarryv1.Cancel), new(tarryv1.Cancel)); err == nil {
		t.Error("an unknown method was served")
	}
	if _, err := ts.TranslateText(ts.ctx, &tarryv1.TranslateTextRequest{Text: "Hello"}); err == nil {
		t.Error("a text with no target was translated")
	}

	after := scrape(t, registry)
	if !slices.Equal(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))) {
		t.Errorf("%d series became %d", len(before), len(after))
	}
	const service = `grpc_service="tarry.v1.TranslationService"`
	after.expect(t, series{
		`tarry_requests_total{outcome="ok"}`:                   1,
		`tarry_requests_total{outcome="engine_failed"}`:        1,
		`tarry_requests_total{outcome="unsupported_language"}`: 1,
		`tarry_requests_total{outcome="invalid_request"}`:      2,
		`tarry_request_wait_seconds_count{urgency="urgent"}`:   1,
		`tarry_request_wait_seconds_count{urgency="other"}`:    0,

		`grpc_server_msg_received_total{grpc_method="Translate",` + service + `,grpc_type="bidi_stream"}`:                      4,
		`grpc_server_handled_total{grpc_code="InvalidArgument",grpc_method="TranslateText",` + service + `,grpc_type="unary"}`: 1,
	})
}

func TestWarningsAreCountedByCodeAndNoEngineAddsOne(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	ts, fake := serveFakeEngine(t, oneSlot, Config{Metrics: registry, CacheBytes: 1 << 20})
	s := ts.open()
	s.submit(0, "one")
	fake.Say(fmt.Sprintf(`{"result":{"batch":%d,"text":"eins","warnings":["a","b"],"warningCodes":["omission","secret"]}}`, fake.Batch().ID))
	s.expect("one", ok)
	s.submit(0, "one") // The cache answers it.
	s.expect("one", ok)
	s.sync()

	got := scrape(t, registry)
	got.expect(t, series{
		`tarry_warnings_total{code="omission"}`:     2,
		`tarry_warnings_total{code="unspecified"}`:  2,
		`tarry_warnings_total{code="untranslated"}`: 0,
	})
	if _, found := got[`tarry_warnings_total{code="secret"}`]; found {
		t.Error("an engine's text is in a label")
	}
}

func TestMetricsFollowWorkThroughTheQueue(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	ts, fake := serveFakeEngine(t, oneSlot, Config{Metrics: registry, CacheBytes: 1 << 20})
	s := ts.open()
	busy := occupy(t, s, fake)
	s.submit(0, "ab", "abcde")
	s.submit(-1, "now")
	s.sync()
	scrape(t, registry).expect(t, series{
		`tarry_sentences_waiting{urgency="urgent"}`: 1,
		`tarry_sentences_waiting{urgency="other"}`:  2,
		`tarry_sentences_running`:                   1,
		`tarry_held_bytes`:                          float64(len("busy" + "ab" + "abcde" + "now")),
		`tarry_slots_busy`:                          1,
		`tarry_streams`:                             1,
	})

	fake.Answer(busy)
	s.expect("busy", ok)
	fake.Answer(expectBatch(t, fake, "now"))
	urgent := s.expect("now", ok)
	fake.Answer(expectBatch(t, fake, "ab", "abcde"))
	s.expect("ab", ok)
	s.expect("abcde", ok)
	s.submit(0, "abcde")
	s.expect("abcde", ok)
	got := scrape(t, registry)
	got.expect(t, series{
		`tarry_requests_total{outcome="ok"}`:                5,
		`tarry_request_wait_seconds_sum{urgency="urgent"}`:  urgent.GetQueued().AsDuration().Seconds(),
		`tarry_request_run_seconds_sum{urgency="urgent"}`:   urgent.GetRan().AsDuration().Seconds(),
		`tarry_request_run_seconds_count{urgency="other"}`:  4,
		`tarry_batch_sentences_count{urgency="other"}`:      2,
		`tarry_batch_sentences_sum{urgency="other"}`:        3,
		`tarry_batch_sentences_sum{urgency="urgent"}`:       1,
		`tarry_batch_text_bytes_total{urgency="other"}`:     float64(len("busy" + "ab" + "abcde")),
		`tarry_batch_padding_bytes_total{urgency="other"}`:  float64(len("abcde") - len("ab")),
		`tarry_batch_padding_bytes_total{urgency="urgent"}`: 0,
		`tarry_cache_hits_total`:                            1,
		`tarry_cache_bytes`:                                 float64(ts.status().GetCacheBytes()),
		`tarry_sentences_waiting{urgency="other"}`:          0,
	})
}

func TestTheOldestRequestIsFoundUnderItsPresentUrgency(t *testing.T) {
	const urgent, other = `tarry_oldest_request_age_seconds{urgency="urgent"}`, `tarry_oldest_request_age_seconds{urgency="other"}`
	registry := prometheus.NewPedanticRegistry()
	ts := serve(t, Config{Metrics: registry, Engines: []worker.Engine{idleEngine{stuck: true}}})
	first, second := ts.open(), ts.open()
	sent := time.Now()
	first.submit(0, "old")
	first.sync()
	received := time.Now()
	first.submit(0, "old") // it hides the older one in the index
	first.sync()
	second.submit(0, "young")
	second.sync()

	expectOldest := func(name string) series {
		t.Helper()
		least := time.Since(received).Seconds()
		got := scrape(t, registry)
		if most := time.Since(sent).Seconds(); got[name] < least || got[name] > most {
			t.Errorf("%s = %v, want %v to %v", name, got[name], least, most)
		}
		return got
	}
	expectOldest(other).expect(t, series{urgent: 0})

	first.reprioritize("old", -1)
	first.sync()
	second.cancel("young")
	second.expect("young", cancelled)
	expectOldest(urgent).expect(t, series{other: 0})

	first.abort()
	ts.until(func(st *tarryv1.GetStatusResponse) bool { return st.GetHeldBytes() == 0 })
	scrape(t, registry).expect(t, series{urgent: 0, `tarry_requests_total{outcome="cancelled"}`: 3})
}

// A handFleet's members are those that the test joins.
type handFleet struct {
	join func(worker.Member) (leave func(), err error)
}

func (f *handFleet) Start(_ context.Context, join func(worker.Member) (func(), error)) (func(), error) {
	f.join = join
	return func() {}, nil
}

func TestRestartsNeverFallAndAreCountedOnce(t *testing.T) {
	registry, fleet := prometheus.NewPedanticRegistry(), new(handFleet)
	ts, fake := serveFakeEngine(t, enginetest.Ready, Config{Metrics: registry, Fleet: fleet})
	var restarts atomic.Int32
	join := func() (leave func()) {
		leave, err := fleet.join(worker.Member{
			Name: "far",
			Offer: worker.Offer{
				Slots:  3,
				Models: []worker.Model{{Name: "other", Pairs: []worker.Pair{{Source: "en", Target: "es"}}}},
			},
			Send: func(context.Context, worker.Assignment) error { return nil },
			Load: func() (int, int) { return 1, int(restarts.Load()) },
		})
		if err != nil {
			t.Fatal(err)
		}
		return leave
	}
	expect := func(engines, slots, busy, restarts float64) {
		t.Helper()
		scrape(t, registry).expect(t, series{"tarry_engines": engines, "tarry_slots": slots, "tarry_slots_busy": busy, "tarry_engine_restarts_total": restarts})
	}

	fake.Crash()
	ts.until(func(st *tarryv1.GetStatusResponse) bool {
		return st.GetWorkers()[0].GetRestarts() == 1 && st.GetWorkers()[0].GetLive()
	})
	expect(1, 2, 0, 1)

	leave := join()
	restarts.Store(2)
	expect(2, 5, 1, 3)
	leave()
	expect(1, 2, 0, 3)

	restarts.Store(3) // it comes back
	leave = join()
	expect(2, 5, 1, 4)
	leave()

	restarts.Store(1) // a new one has its name
	defer join()()
	expect(2, 5, 1, 5)
}

func TestServersThatShareARegistryNeedALabel(t *testing.T) {
	registry := prometheus.NewRegistry()
	as := func(name string) Config {
		return Config{Engines: []worker.Engine{idleEngine{}}, Metrics: prometheus.WrapRegistererWith(prometheus.Labels{"server": name}, registry)}
	}
	serve(t, as("a"))
	serve(t, as("b"))
	if _, err := Start(t.Context(), as("a")); err == nil || !strings.Contains(err.Error(), "registering the server's metrics") {
		t.Errorf("Start: %v", err)
	}
	scrape(t, registry).expect(t, series{`tarry_slots{server="a"}`: 2, `tarry_slots{server="b"}`: 2})
}

// BenchmarkScrape reports a scrape with 100,000 requests waiting, as a ratio to one with none.
func BenchmarkScrape(b *testing.B) {
	const streams, each = 25, 4000
	idle, full := prometheus.NewRegistry(), prometheus.NewRegistry()
	serve(b, Config{Metrics: idle, Engines: []worker.Engine{idleEngine{}}}).status()
	ts := serve(b, Config{Metrics: full, Engines: []worker.Engine{idleEngine{stuck: true}}})
	for range streams {
		s := ts.open()
		for i := range each {
			s.submit(0, "Sentence "+strconv.Itoa(i))
		}
		s.sync()
	}
	timed := func(registry prometheus.Gatherer) time.Duration {
		start := time.Now()
		scrape(b, registry)
		return time.Since(start)
	}
	var ours, theirs time.Duration
	for b.Loop() {
		theirs += timed(idle)
		ours += timed(full)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms/scrape")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "ratio")
}
