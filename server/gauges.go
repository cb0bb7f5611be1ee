package server

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tarry/tarry/worker"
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

// rememberedEngines bounds the remote engines whose restarts are known to have been counted.
const rememberedEngines = 4096

// gauges are the metrics that are read from a server's state at each scrape.
type gauges struct {
	server *Server

	mu             sync.Mutex // held from reading the engines' status until it is counted
	counted        *simplelru.LRU[string, int]
	remoteRestarts int
}

func newGauges(s *Server) *gauges {
	counted, _ := simplelru.NewLRU[string, int](rememberedEngines, nil) // it fails only for a count below 1
	return &gauges{server: s, counted: counted}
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

	load := s.requests.Stats()
	gauge(heldDesc, float64(load.HeldBytes))
	gauge(streamsDesc, float64(load.Streams))

	cache := s.pool.CacheStats()
	counter(cacheHitsDesc, float64(cache.Hits))
	gauge(cacheBytesDesc, float64(cache.Bytes))

	engines := g.engines()
	gauge(enginesDesc, float64(engines.live))
	gauge(slotsDesc, float64(engines.slots))
	gauge(busyDesc, float64(engines.busy))
	counter(restartsDesc, float64(engines.restarts))
}

type engineTotals struct{ live, slots, busy, restarts int }

func (g *gauges) engines() (total engineTotals) {
	g.mu.Lock()
	defer g.mu.Unlock()
	remote := make(map[string]int) // an engine that has come back may be listed twice
	for _, e := range g.server.pool.Status() {
		total.add(e)
		if e.Remote {
			remote[e.Name] = max(remote[e.Name], e.Restarts)
		}
	}

	// A remote engine takes its count with it when it leaves, and may bring it back.
	for name, restarts := range remote {
		counted, _ := g.counted.Get(name)
		if restarts < counted { // a new worker has the name
			counted = 0
		}
		g.remoteRestarts += restarts - counted
		g.counted.Add(name, restarts)
	}
	total.restarts += g.remoteRestarts
	return total
}

func (t *engineTotals) add(e worker.Status) {
	if e.Live {
		t.live++
		t.slots += e.Slots + e.ExpressSlots + e.ReservedSlots
		t.busy += e.BusySlots
	}
	if !e.Remote {
		t.restarts += e.Restarts
	}
}
