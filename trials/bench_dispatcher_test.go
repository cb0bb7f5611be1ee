//go:build linux

package trials

import (
	"fmt"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/load"
)

// BenchmarkDispatcher finds how far one dispatcher goes, with engines that do nothing, in
// batches of one sentence and in full ones. The baseline is as many local slots.
//
// Every process shares the machine, so the rates are a floor. The CPU times say where a
// dispatcher or a broker with cores of its own would stop.
func BenchmarkDispatcher(b *testing.B) {
	const workers, slots = 2, 8
	plan := load.Plan{Sentences: []string{sentence}, Outstanding: outstanding, Duration: 4 * time.Second}
	for _, size := range []int{1, batchSentences} {
		b.Run(fmt.Sprint("batches-of-", size), func(b *testing.B) {
			h := newHarness(b)
			broker := h.cluster(1)
			localServer := h.serve([]string{releaseBinary(b)}, "--engine", engine{slots: workers * slots, batch: size}.command())
			fleetServer := h.fleet(broker.urls, workers, "--engine", engine{slots: slots, batch: size}.command())

			var local, remote rate
			var batches, dispatcherCPU, brokerCPU float64
			count := func(sign float64) {
				started, err := fleetServer.metric("tarry_batch_sentences_count")
				h.must(err)
				dispatcher, err := fleetServer.usage()
				h.must(err)
				brokerUsage, err := broker.brokers[0].usage()
				h.must(err)
				batches += sign * started
				dispatcherCPU += sign * dispatcher.cpuSeconds * 1e6
				brokerCPU += sign * brokerUsage.cpuSeconds * 1e6
			}
			h.must(fleetServer.translateUrgent()) // A metric has no series before its first event.
			alternate(b, func() { local.add(localServer.runLoad(plan)) }, func() {
				count(-1)
				remote.add(fleetServer.runLoad(plan))
				count(+1)
			})
			b.ReportMetric(remote.perSecond(), "sentences/s")
			b.ReportMetric(batches/remote.seconds, "batches/s")
			b.ReportMetric(remote.perSecond()/local.perSecond(), "remote/local")
			b.ReportMetric(dispatcherCPU/remote.sentences, "dispatcher-µs/sentence")
			b.ReportMetric(dispatcherCPU/batches, "dispatcher-µs/batch")
			b.ReportMetric(brokerCPU/remote.sentences, "broker-µs/sentence")
			b.ReportMetric(brokerCPU/batches, "broker-µs/batch")
		})
	}
}
