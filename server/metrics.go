package server

import (
	"context"
	"fmt"
	"strings"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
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
	calls         *grpcprom.ServerMetrics
	requests      map[tarryv1.ErrorReason]prometheus.Counter
	urgent, other urgencyMetrics

	all collectors
}

type urgencyMetrics struct {
	wait, run               prometheus.Observer
	batchSentences          prometheus.Observer
	textBytes, paddingBytes prometheus.Counter
}

func newMetrics() *metrics {
	m := &metrics{calls: grpcprom.NewServerMetrics(), requests: make(map[tarryv1.ErrorReason]prometheus.Counter)}
	m.all = collectors{m.calls}
	counter := func(name, help, label string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		m.all = append(m.all, c)
		return c
	}
	histogram := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"urgency"})
		m.all = append(m.all, h)
		return h
	}

	requests := counter("tarry_requests_total", "Requests that have ended.", "outcome")
	for number := range tarryv1.ErrorReason_name {
		reason := tarryv1.ErrorReason(number)
		m.requests[reason] = requests.WithLabelValues(outcomeOf(reason))
	}

	wait := histogram("tarry_request_wait_seconds", "Time from a translated request's receipt to its first batch.", secondsBuckets)
	run := histogram("tarry_request_run_seconds", "Time from a translated request's first batch to its reply.", secondsBuckets)
	sentences := histogram("tarry_batch_sentences", "Sentences in a batch.", prometheus.ExponentialBuckets(1, 2, 10))
	text := counter("tarry_batch_text_bytes_total", "Text in batches.", "urgency")
	padding := counter("tarry_batch_padding_bytes_total", "What the sentences of batches lacked of the longest in each.", "urgency")
	for label, u := range map[string]*urgencyMetrics{urgentLabel: &m.urgent, otherLabel: &m.other} {
		*u = urgencyMetrics{
			wait:           wait.WithLabelValues(label),
			run:            run.WithLabelValues(label),
			batchSentences: sentences.WithLabelValues(label),
			textBytes:      text.WithLabelValues(label),
			paddingBytes:   padding.WithLabelValues(label),
		}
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
	if r.Reason == tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED && r.Sentences > 0 {
		u := m.of(r.Patience < 0)
		u.wait.Observe(r.Queued.Seconds())
		u.run.Observe(r.Ran.Seconds())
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
	if err := s.cfg.Metrics.Register(append(s.metrics.all, &gauges{server: s, restarts: newRestartCounter()})); err != nil {
		return fmt.Errorf("registering the server's metrics: %w", err)
	}
	return nil
}

// collectors act as one collector, so that either all are registered or none is.
type collectors []prometheus.Collector

func (all collectors) Describe(out chan<- *prometheus.Desc) {
	for _, c := range all {
		c.Describe(out)
	}
}

func (all collectors) Collect(out chan<- prometheus.Metric) {
	for _, c := range all {
		c.Collect(out)
	}
}
