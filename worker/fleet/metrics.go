package fleet

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tarry/tarry/worker"
)

// workerMetrics are a worker's counters. No name is that of a server's metric, because a dispatcher
// counts its workers too, and a sum over both would count them twice.
type workerMetrics struct {
	all *prometheus.Registry // is registered as one collector, so that either all are or none is

	completed, handedBack, dropped prometheus.Counter // batches
	sentences                      prometheus.Counter
}

func newWorkerMetrics() *workerMetrics {
	all := prometheus.NewRegistry()
	factory := promauto.With(all)
	batches := factory.NewCounterVec(
		prometheus.CounterOpts{Name: "tarry_worker_batches_total", Help: "Batches that the worker took, and that have ended."},
		[]string{"outcome"})
	return &workerMetrics{
		all:        all,
		completed:  batches.WithLabelValues("completed"),
		handedBack: batches.WithLabelValues("handed_back"),
		dropped:    batches.WithLabelValues("dropped"),
		sentences:  factory.NewCounter(prometheus.CounterOpts{Name: "tarry_worker_sentences_total", Help: "Sentences that its engines have answered."}),
	}
}

// registerMetrics registers the metrics of a worker whose engines have started.
func (w *Worker) registerMetrics() error {
	if w.cfg.Metrics == nil {
		return nil
	}
	factory := promauto.With(w.metrics.all)
	liveGauge := func(name, help string, value func(worker.Status) int) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, w.sumOverEngines(func(s worker.Status) int {
			if !s.Live {
				return 0
			}
			return value(s)
		}))
	}
	liveGauge("tarry_worker_engines", "Live engines.", func(worker.Status) int { return 1 })
	liveGauge("tarry_worker_slots", "Slots of live engines.", func(s worker.Status) int { return s.Slots + s.ExpressSlots + s.ReservedSlots })
	liveGauge("tarry_worker_slots_busy", "Slots that run a batch.", func(s worker.Status) int { return s.BusySlots })
	factory.NewCounterFunc(
		prometheus.CounterOpts{Name: "tarry_worker_engine_restarts_total", Help: "Restarts of engines."},
		w.sumOverEngines(func(s worker.Status) int { return s.Restarts }))

	if err := w.cfg.Metrics.Register(w.metrics.all); err != nil {
		return fmt.Errorf("registering the worker's metrics: %w", err)
	}
	return nil
}

func (w *Worker) sumOverEngines(value func(worker.Status) int) func() float64 {
	return func() (sum float64) {
		for _, e := range w.engines {
			sum += float64(value(e.pool.Status()[0]))
		}
		return sum
	}
}
