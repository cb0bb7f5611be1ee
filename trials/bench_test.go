//go:build linux

package trials

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/load"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/textfile"
	"github.com/tarry/tarry/worker/builtin"
)

var rounds = flag.Int("rounds", 2, "how often a benchmark and its baseline take turns")

const (
	outstanding  = 1000
	bulkPatience = 1_000_000
	realModel    = "--model=" + builtin.DefaultModel
)

// corpus returns the sentences of the English text that the variable CORPUS names.
func corpus(b *testing.B) (sentences []string) {
	b.Helper()
	path := os.Getenv("CORPUS")
	if path == "" {
		b.Skip("set CORPUS to a file of English text")
	}
	input := textfile.Input{Name: path, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
	for line, err := range input.Read(128 << 10) {
		if err != nil {
			b.Fatal(err)
		}
		sentences = append(sentences, text.Sentences(line.Text)...)
	}
	return sentences
}

// fleet starts a dispatcher, and the given number of workers with the flags. With no brokers' URLs,
// the dispatcher embeds one.
func (h *harness) fleet(urls string, workers int, flags ...string) *server {
	h.tb.Helper()
	tarry := releaseBinary(h.tb)
	var s *server
	if urls == "" {
		s = h.serve([]string{tarry}, "--nats-listen=127.0.0.1:0")
		urls = s.readyLine.NATS
	} else {
		s = h.serve([]string{tarry}, "--nats", urls)
	}
	for i := range workers {
		_, err := h.startWorker(tarry, urls, fmt.Sprint("worker-", i), flags...)
		h.must(err)
	}
	h.must(s.awaitWorkers(workers))
	return s
}

// runLoad puts a load on the server, past its cache, and expects no failure.
func (s *server) runLoad(plan load.Plan) load.Report {
	s.harness.tb.Helper()
	plan.BulkPatience = bulkPatience
	report, err := load.RunOn(s.harness.ctx, s.Client, client.Request{Source: "en", Target: "de"}, plan)
	s.harness.must(err)
	for _, traffic := range append(report.Classes, report.Bulk) {
		if traffic.Failed > 0 {
			s.harness.tb.Fatalf("%d sentences of patience %d failed", traffic.Failed, traffic.Patience)
		}
	}
	return report
}

// alternate runs a baseline and its contender by turns. They also take turns at going
// first, so that a machine's drift favours neither.
func alternate(b *testing.B, baseline, contender func()) {
	b.Helper()
	turns := []func(){baseline, contender}
	for b.Loop() {
		for range *rounds {
			turns[0]()
			turns[1]()
			slices.Reverse(turns)
		}
	}
	b.ReportMetric(0, "ns/op")
}

// A rate adds up sentences and the time that they took.
type rate struct{ sentences, seconds float64 }

func (r *rate) add(report load.Report) {
	r.sentences += float64(report.Bulk.Latency.Count)
	r.seconds += report.Seconds
}

func (r *rate) perSecond() float64 { return r.sentences / r.seconds }

// BenchmarkWorkers compares n workers with n times the rate of one local slot. Their
// engine sleeps, so the machine's cores do not limit it.
func BenchmarkWorkers(b *testing.B) {
	const batchesEach = 25
	// Twice what the slots take is outstanding, so that each finds a full batch.
	plan := func(slots, batch int) load.Plan {
		return load.Plan{Sentences: slices.Repeat([]string{sentence}, slots*batchesEach*batch), Outstanding: 2 * slots * batch}
	}
	for _, c := range []struct{ n, batch int }{{1, batchSentences}, {8, batchSentences}, {64, batchSentences}, {64, 1}} {
		n := c.n
		b.Run(fmt.Sprint(n, "-in-batches-of-", c.batch), func(b *testing.B) {
			h := newHarness(b)
			sleeper := "--engine=" + engine{slots: 1, batch: c.batch, takes: 200 * time.Millisecond}.command()
			localServer, fleetServer := h.serve([]string{releaseBinary(b)}, sleeper), h.fleet("", n, sleeper)

			var one, all rate
			alternate(b, func() { one.add(localServer.runLoad(plan(1, c.batch))) }, func() { all.add(fleetServer.runLoad(plan(n, c.batch))) })
			b.ReportMetric(all.perSecond(), "sentences/s")
			b.ReportMetric(all.perSecond()/one.perSecond()/float64(n), "of-linear")
		})
	}
}

// BenchmarkUrgentLatency compares urgent sentences under bulk load with the same ones on
// an idle fleet, which has the real model on 2 workers of one core.
func BenchmarkUrgentLatency(b *testing.B) {
	const lasts = 25 * time.Second
	quiet := load.Plan{Sentences: corpus(b), Classes: []load.Class{{Patience: -1, Rate: 1, Words: 8}}, Even: true, Duration: lasts}
	busy := quiet
	busy.Outstanding = outstanding
	s := newHarness(b).fleet("", 2, realModel, "--backend=native", "--slots=1")

	var idle, loaded []time.Duration
	alternate(b,
		func() { idle = append(idle, s.runLoad(quiet).Classes[0].UnderLoad...) },
		func() { loaded = append(loaded, s.runLoad(busy).Classes[0].UnderLoad...) })
	without, with := load.Summarize(idle), load.Summarize(loaded)
	b.ReportMetric(float64(with.Count), "sentences")
	b.ReportMetric(without.P50, "idle-p50-ms")
	b.ReportMetric(without.P95, "idle-p95-ms")
	b.ReportMetric(with.P50, "loaded-p50-ms")
	b.ReportMetric(with.P95, "loaded-p95-ms")
	b.ReportMetric(with.P50/without.P50, "p50-loaded/idle")
	b.ReportMetric(with.P95/without.P95, "p95-loaded/idle")
}
