package fleet

import (
	"slices"
	"testing"

	"github.com/tarry/tarry/worker"
)

func withReservedSlot(w *testWorker, _ *WorkerConfig) { w.offer.ReservedSlots = 1 }

func (b *heldBatch) expectPatience(t *testing.T, want ...int32) *heldBatch {
	t.Helper()
	if !slices.Equal(b.Patience, want) {
		t.Errorf("patience = %v, want %v", b.Patience, want)
	}
	return b
}

func TestTheEngineLearnsEachItemsPatience(t *testing.T) {
	t.Parallel()
	d, w := newCluster(t).startPair()
	d.submit(-7, "urgent")
	first := w.expect("urgent").expectPatience(t, -7)
	d.submit(100, "a", "b")
	d.submit(0, "plain")
	first.finish()
	d.expect("URGENT")

	// Neither a patient result nor one of patience 0 waits for the end of its batch.
	mixed := w.expect("plain", "a", "b").expectPatience(t, 0, 100, 100)
	mixed.answer(1)
	d.expect("A")
	mixed.answer(0)
	d.expect("PLAIN")
}

func TestAReservedSlotTakesPatienceZeroPastEveryDispatchersBulkWork(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	first, w := c.startPair(withReservedSlot)
	second := c.addDispatcher()
	second.awaitLive("a")
	first.submit(100, "a", "b", "c", "d")
	w.expect("a", "b", "c")
	second.submit(100, "queued")
	c.awaitStored(2)

	first.submit(0, "plain")
	w.expect("plain").expectPatience(t, 0).finish()
	first.expect("PLAIN")
	second.submit(-1, "urgent")
	w.expect("urgent").finish()
	second.expect("URGENT")
}

func TestReservedSlotsBackendAndKernelDoNotMakeAnotherKind(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	d, busy := c.startPair(func(w *testWorker, _ *WorkerConfig) {
		w.offer.ReservedSlots, w.offer.Backend, w.offer.Kernel = 2, "native", "avx2"
	})
	if got := d.Status()[0]; got.ReservedSlots != 2 || got.Backend != "native" || got.Kernel != "avx2" {
		t.Errorf("status = %+v", got)
	}
	d.submit(100, "a")
	busy.expect("a")
	plain := c.addWorker("b")
	d.awaitLive("a", "b")
	if !slices.ContainsFunc(d.Status(), func(s worker.Status) bool { return s.ReservedSlots == 0 && s.Backend == "" }) {
		t.Errorf("status = %+v", d.Status())
	}

	// Only an engine of the same kind can take over the batch.
	busy.abort()
	plain.expect("a").finish()
	d.expect("A")
}

func TestAReservedBatchReturnsToTheQueueOnceNoWorkerHasAReservedSlot(t *testing.T) {
	t.Parallel()
	c := newShortLeaseCluster(t)
	d, reserving := c.startPair(withReservedSlot)
	d.submit(100, "bulk") // it fills the ordinary slot
	bulk := reserving.expect("bulk")
	d.submit(0, "plain")
	reserving.expect("plain")
	bulk.finish()
	d.expect("BULK")
	plain := c.addWorker("b")
	d.awaitLive("a", "b")

	reserving.disconnect()
	plain.expect("plain").finish()
	d.expect("PLAIN")
}
