package fleet

import (
	"slices"
	"testing"

	"github.com/tarry/tarry/worker"
)

func withReservedSlot(h *hand, _ *WorkerConfig) { h.offer.ReservedSlots = 1 }

func (b *held) expectPatience(t *testing.T, want ...int32) *held {
	t.Helper()
	if !slices.Equal(b.Patience, want) {
		t.Errorf("patience = %v, want %v", b.Patience, want)
	}
	return b
}

func TestTheEngineLearnsEachItemsPatience(t *testing.T) {
	t.Parallel()
	b, h := newRig(t).pair()
	b.submit(-7, "urgent")
	first := h.expect("urgent").expectPatience(t, -7)
	b.submit(100, "a", "b")
	b.submit(0, "plain")
	first.finish()
	b.expect("URGENT")

	// Neither a patient result nor one of patience 0 waits for the end of its batch.
	mixed := h.expect("plain", "a", "b").expectPatience(t, 0, 100, 100)
	mixed.answer(1)
	b.expect("A")
	mixed.answer(0)
	b.expect("PLAIN")
}

func TestAReservedSlotTakesPatienceZeroPastEveryDispatchersBulkWork(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, h := r.pair(withReservedSlot)
	second := r.boss()
	second.awaitLive("a")
	first.submit(100, "a", "b", "c", "d")
	h.expect("a", "b", "c")
	second.submit(100, "queued")
	r.awaitStored(2)

	first.submit(0, "plain")
	h.expect("plain").expectPatience(t, 0).finish()
	first.expect("PLAIN")
	second.submit(-1, "urgent")
	h.expect("urgent").finish()
	second.expect("URGENT")
}

func TestReservedSlotsBackendAndKernelDoNotMakeAnotherKind(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	b, busy := r.pair(func(h *hand, _ *WorkerConfig) {
		h.offer.ReservedSlots, h.offer.Backend, h.offer.Kernel = 2, "native", "avx2"
	})
	if got := b.Status()[0]; got.ReservedSlots != 2 || got.Backend != "native" || got.Kernel != "avx2" {
		t.Errorf("status = %+v", got)
	}
	b.submit(100, "a")
	busy.expect("a")
	plain := r.hand("b")
	b.awaitLive("a", "b")
	if !slices.ContainsFunc(b.Status(), func(s worker.Status) bool { return s.ReservedSlots == 0 && s.Backend == "" }) {
		t.Errorf("status = %+v", b.Status())
	}

	// Only an engine of the same kind can take over the batch.
	busy.end()
	plain.expect("a").finish()
	b.expect("A")
}

func TestAReservedBatchReturnsToTheQueueOnceNoWorkerHasAReservedSlot(t *testing.T) {
	t.Parallel()
	r := newHastyRig(t)
	b, reserving := r.pair(withReservedSlot)
	b.submit(100, "bulk") // it fills the ordinary slot
	bulk := reserving.expect("bulk")
	b.submit(0, "plain")
	reserving.expect("plain")
	bulk.finish()
	b.expect("BULK")
	plain := r.hand("b")
	b.awaitLive("a", "b")

	reserving.vanish()
	plain.expect("plain").finish()
	b.expect("PLAIN")
}
