package server

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	waitingDesc    = describe("tarry_sentences_waiting", "Sentences in the queue.", "urgency")
	runningDesc    = describe("tarry_sentences_running", "Sentences in batches.")
	maxQueuedDesc  = describe("tarry_sentences_limit", "Sentences that may wait or run.")
	oldestDesc     = describe("tarry_oldest_request_age_seconds", "Age of the oldest request that has not ended, or 0.", "urgency")
	heldDesc       = describe("tarry_held_bytes", "Text of the requests that await their replies.")
	streamsDesc    = describe("tarry_streams", "Open streams and calls.")
	cacheHitsDesc  = describe("tarry_cache_hits_total", "Sentences that needed no translation of their own.")
	cacheBytesDesc = describe("tarry_cache_bytes", "Memory that the cache holds.")
	enginesDesc    = describe("tarry_engines", "Live engines, local and remote.")
	slotsDesc      = describe("tarry_slots", "Slots of the live engines, express and reserved ones included.")
	busyDesc       = describe("tarry_slots_busy", "Slots that are running a batch.")
	restartsDesc   = describe("tarry_engine_restarts_total", "Restarts of engines, local and remote.")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// gauges are the metrics that are read from a server's state at each scrape.
type gauges struct {
	server *Server

	mu       sync.Mutex // held from reading the engines' status until it is counted
	restarts restartCounter
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(g, out) }

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	counter := func(desc *prometheus.Desc, value float64) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value)
	}
	s := g.server

	queue := s.pool.Stats()
	gauge(waitingDesc, float64(queue.Urgent), urgentLabel)
	gauge(waitingDesc, float64(queue.Waiting-queue.Urgent), otherLabel)
	gauge(runningDesc, float64(queue.Running))
	gauge(maxQueuedDesc, float64(s.cfg.MaxQueued))

	urgent, other := s.requests.Oldest()
	gauge(oldestDesc, urgent.Seconds(), urgentLabel)
	gauge(oldestDesc, other.Seconds(), otherLabel)

	gauge(heldDesc, float64(s.budget.HeldBytes()))
	gauge(streamsDesc, float64(s.budget.Streams()))

	cache := s.pool.CacheStats()
	counter(cacheHitsDesc, float64(cache.Hits))
	gauge(cacheBytesDesc, float64(cache.Bytes))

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
	gauge(enginesDesc, float64(live))
	gauge(slotsDesc, float64(slots))
	gauge(busyDesc, float64(busy))
	counter(restartsDesc, float64(restarts))
}
