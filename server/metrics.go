package server

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/server/internal/request"
	"github.com/tarry/tarry/worker"
)

// The values of the label "urgency".
const (
	urgentLabel = "urgent"
	otherLabel  = "other"
)

// secondsBuckets reach from a cached sentence to a request that waits behind hours of work.
var secondsBuckets = []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600}

// metrics are a server's counters and histograms. Every series is looked up once, which makes
// it exist from the start and saves a lookup for each request.
type metrics struct {
	all           *prometheus.Registry // is registered as one collector, so that either all are or none is
	calls         *grpcprom.ServerMetrics
	requests      map[tarryv1.ErrorReason]prometheus.Counter
	warnings      map[warning.Code]prometheus.Counter
	urgent, other urgencyMetrics
}

type urgencyMetrics struct {
	wait, run               prometheus.Observer
	batchSentences          prometheus.Observer
	textBytes, paddingBytes prometheus.Counter

	// These add up the translated requests, for GetStatus.
	requests, sentences atomic.Uint64
	microseconds        atomic.Uint64 // A full queue would overflow a sum of nanoseconds in two days.
}

func (u *urgencyMetrics) tally() *tarryv1.Tally {
	return &tarryv1.Tally{Requests: u.requests.Load(), Sentences: u.sentences.Load(), Seconds: float64(u.microseconds.Load()) / 1e6}
}

func newMetrics() *metrics {
	m := &metrics{
		all:      prometheus.NewRegistry(),
		calls:    grpcprom.NewServerMetrics(),
		requests: make(map[tarryv1.ErrorReason]prometheus.Counter),
		warnings: make(map[warning.Code]prometheus.Counter),
	}
	m.all.MustRegister(m.calls)
	factory := promauto.With(m.all)
	counter := func(name, help, label string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	histogram := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"urgency"})
	}

	requests := counter("tarry_requests_total", "Requests that have ended.", "outcome")
	for number := range tarryv1.ErrorReason_name {
		reason := tarryv1.ErrorReason(number)
		m.requests[reason] = requests.WithLabelValues(outcomeOf(reason))
	}

	warnings := counter("tarry_warnings_total", "Warnings in replies.", "code")
	for number := range tarryv1.WarningCode_name {
		code := warning.Code(number)
		m.warnings[code] = warnings.WithLabelValues(warning.Name(code))
	}

	wait := histogram("tarry_request_wait_seconds", "Time from a translated request's receipt to its first batch.", secondsBuckets)
	run := histogram("tarry_request_run_seconds", "Time from a translated request's first batch to its reply.", secondsBuckets)
	sentences := histogram("tarry_batch_sentences", "Sentences in a batch.", prometheus.ExponentialBuckets(1, 2, 10))
	text := counter("tarry_batch_text_bytes_total", "Text in batches.", "urgency")
	padding := counter("tarry_batch_padding_bytes_total", "What the sentences of batches lacked of the longest in each.", "urgency")
	for label, u := range map[string]*urgencyMetrics{urgentLabel: &m.urgent, otherLabel: &m.other} {
		u.wait = wait.WithLabelValues(label)
		u.run = run.WithLabelValues(label)
		u.batchSentences = sentences.WithLabelValues(label)
		u.textBytes = text.WithLabelValues(label)
		u.paddingBytes = padding.WithLabelValues(label)
	}
	return m
}

// outcomeOf names how a request ended, for metrics and traces.
func outcomeOf(reason tarryv1.ErrorReason) string {
	if reason == tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED {
		return "ok"
	}
	return strings.ToLower(strings.TrimPrefix(reason.String(), "ERROR_REASON_"))
}

func (m *metrics) of(urgent bool) *urgencyMetrics {
	if urgent {
		return &m.urgent
	}
	return &m.other
}

// countRequest times only the requests that were translated. Otherwise a flood of refusals would look like speed.
func (m *metrics) countRequest(_ context.Context, r request.Report) {
	m.requests[r.Reason].Inc()
	for _, code := range r.WarningCodes {
		m.warnings[code].Inc()
	}
	if r.Reason == tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED && r.Sentences > 0 {
		u := m.of(r.Patience < 0)
		u.wait.Observe(r.Queued.Seconds())
		u.run.Observe(r.Ran.Seconds())
		u.requests.Add(1)
		u.sentences.Add(uint64(r.Sentences))
		u.microseconds.Add(uint64((r.Queued + r.Ran).Microseconds()))
	}
}

func (m *metrics) countBatch(b *worker.Batch) {
	var bytes, longest int
	for _, item := range b.Items {
		bytes += len(item.Text)
		longest = max(longest, len(item.Text))
	}
	u := m.of(b.Urgent)
	u.batchSentences.Observe(float64(len(b.Items)))
	u.textBytes.Add(float64(bytes))
	u.paddingBytes.Add(float64(longest*len(b.Items) - bytes))
}

// registerMetrics registers the metrics of a server that has started.
func (s *Server) registerMetrics() error {
	if s.cfg.Metrics == nil {
		return nil
	}
	s.metrics.all.MustRegister(&gauges{server: s, restarts: newRestartCounter()})
	if err := s.cfg.Metrics.Register(s.metrics.all); err != nil {
		return fmt.Errorf("registering the server's metrics: %w", err)
	}
	return nil
}
