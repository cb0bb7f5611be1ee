package server

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// gauges are the metrics that are read from a server's state at each scrape.
type gauges struct {
	server *Server

	mu       sync.Mutex // held from reading the engines' status until it is counted
	restarts restartCounter
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(g, out) }

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, float64(value))
	}
	counter := func(name, help string, value uint64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.CounterValue, float64(value))
	}
	byUrgency := func(name, help string, urgent, other float64) {
		desc := prometheus.NewDesc(name, help, []string{"urgency"}, nil)
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, urgent, urgentLabel)
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, other, otherLabel)
	}
	s := g.server

	queue := s.pool.Stats()
	byUrgency("tarry_sentences_waiting", "Sentences in the queue.", float64(queue.Urgent), float64(queue.Waiting-queue.Urgent))
	gauge("tarry_sentences_running", "Sentences in batches.", queue.Running)
	gauge("tarry_sentences_limit", "Sentences that may wait or run.", s.cfg.MaxQueued)

	urgent, other := s.requests.Oldest()
	byUrgency("tarry_oldest_request_age_seconds", "Age of the oldest request that has not ended, or 0.", urgent.Seconds(), other.Seconds())
	gauge("tarry_held_bytes", "Text of the requests that await their replies.", int(s.budget.HeldBytes()))
	gauge("tarry_streams", "Open streams and calls.", s.budget.Streams())
	gauge("tarry_memory_held_bytes", "Memory that is charged to clients.", s.resources.Held())
	gauge("tarry_memory_limit_bytes", "Memory that clients may make the server hold.", s.cfg.MaxMemoryBytes)
	refusals := prometheus.NewDesc("tarry_refusals_total", "Refusals for lack of a resource.", []string{"resource"}, nil)
	for resource, count := range s.budget.Refusals() {
		out <- prometheus.MustNewConstMetric(refusals, prometheus.CounterValue, float64(count), resource)
	}

	cache := s.pool.CacheStats()
	counter("tarry_cache_hits_total", "Sentences that needed no translation of their own.", cache.Hits)
	gauge("tarry_cache_bytes", "Memory that the cache holds.", cache.Bytes)

	g.mu.Lock()
	engines := s.pool.Status()
	restarts := g.restarts.total(engines)
	g.mu.Unlock()
	var live, slots, busy int
	for _, e := range engines {
		if e.Live {
			live++
			slots += e.Slots + e.ExpressSlots + e.ReservedSlots
			busy += e.BusySlots
		}
	}
	gauge("tarry_engines", "Live engines, local and remote.", live)
	gauge("tarry_slots", "Slots of the live engines, express and reserved ones included.", slots)
	gauge("tarry_slots_busy", "Slots that are running a batch.", busy)
	counter("tarry_engine_restarts_total", "Restarts of engines, local and remote.", uint64(restarts))
}
