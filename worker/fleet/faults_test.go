package fleet

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tarry/tarry/worker"
)

// newShortLeaseCluster returns a cluster whose lease a test can wait out.
func newShortLeaseCluster(t *testing.T) *cluster {
	c := newCluster(t)
	c.lease = 2 * time.Second
	return c
}

func TestASilentWorkersBatchGoesOnElsewhere(t *testing.T) {
	t.Parallel()
	c := newShortLeaseCluster(t)
	d, first := c.startPair()
	d.submit(0, "a", "b", "c")
	first.expect("a", "b", "c").answer(1)
	d.expect("B")

	second := c.addWorker("b")
	d.awaitLive("a", "b")
	first.disconnect()
	second.expect("a", "c").finish()
	d.expect("A", "C")
	d.awaitLive("b")
	c.awaitStored(0)
}

func TestOfTwoResultsForOneItemTheFirstCounts(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	d, first := c.startPair()
	d.submit(0, "a", "b")
	slow := first.expect("a", "b")
	second := c.addWorker("b")
	d.awaitLive("a", "b")

	// The broker delivers it again, as if the first worker had been frozen.
	conn := c.connect()
	for consumer := range c.stream().ConsumerNames(t.Context()).Name() {
		if err := conn.Publish(fmt.Sprintf("$JS.ACK.TARRY_default.%s.1.1.1.0.0", consumer), []byte("-NAK")); err != nil {
			t.Fatal(err)
		}
	}
	quick := second.expect("a", "b")

	_ = quick.Answer(0, worker.Result{Text: "quick"})
	d.expect("quick")
	slow.finish()
	d.expect("B")
	c.awaitStored(0)
	if len(d.outcomes) > 0 {
		t.Errorf("a further outcome: %s", <-d.outcomes)
	}
}

func TestABatchMayRunForLongerThanTheLease(t *testing.T) {
	t.Parallel()
	c := newShortLeaseCluster(t)
	d, first := c.startPair()
	d.submit(0, "slow")
	batch := first.expect("slow")
	select {
	case again := <-c.addWorker("b").batches:
		t.Fatalf("%q was delivered again", again.texts())
	case <-time.After(2 * c.lease):
	}
	batch.finish()
	d.expect("SLOW")
}

func TestABatchThatTheBrokerLosesIsSentAgain(t *testing.T) {
	t.Parallel()
	c := newShortLeaseCluster(t)
	first, w := c.startPair()
	second := c.addDispatcher()
	second.awaitLive("a")
	first.submit(0, "running")
	running := w.expect("running")
	second.submit(0, "lost")
	c.awaitStored(2)
	if err := c.stream().Purge(t.Context()); err != nil {
		t.Fatal(err)
	}
	running.finish()
	w.expect("lost").finish()
	first.expect("RUNNING")
	second.expect("LOST")
}

func TestWorkGoesOnAfterTheBrokerRestartsWithNothing(t *testing.T) {
	t.Parallel()
	c := newShortLeaseCluster(t)
	d, w := c.startPair()
	d.submit(0, "a", "b", "c", "d")
	batch := w.expect("a", "b", "c")
	c.stopBroker()
	batch.finish()
	w.onBatch((*heldBatch).finish)
	c.startBroker()
	d.expect("A", "B", "C", "D")
}

func TestABatchWhoseDispatcherHasGoneIsNotRun(t *testing.T) {
	t.Parallel()
	c := newShortLeaseCluster(t)
	stays, w := c.startPair()
	goes := c.addDispatcher()
	goes.awaitLive("a")
	stays.submit(0, "running")
	running := w.expect("running")
	goes.submit(0, "orphan")
	c.awaitStored(2)
	goes.conn.Close()
	running.finish()
	c.awaitStored(0)

	stays.submit(0, "abandoned")
	abandoned := w.expect("abandoned")
	stays.conn.Close()
	receive(t, abandoned.Cancelled())
	c.awaitStored(0)
	if age := c.stream().CachedInfo().Config.MaxAge; age != leasesKept*c.lease {
		t.Errorf("with no worker, a batch would be kept for %v", age)
	}
}

func TestAWorkerIsolatesASentenceThatCrashesItsEngine(t *testing.T) {
	t.Parallel()
	d, w := newCluster(t).startPair()
	w.onBatch(func(batch *heldBatch) {
		if slices.Contains(batch.texts(), "poison") {
			batch.release <- errors.New("crash")
			return
		}
		batch.finish()
	})
	d.submit(0, "a", "poison", "c", "d")
	d.expect("A", "poison: the engine failed 3 times on this sentence alone", "C", "D")
	eventually(t, "5 restarts", func() bool { return d.Status()[0].Restarts == 5 })
}

func TestASentenceThatKillsWholeWorkersFailsAndNoOtherDoes(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.lease = MinLease
	twoSlots := func(w *testWorker, _ *WorkerConfig) { w.offer.Slots = 2 }
	d, w := c.startPair(twoSlots)
	d.submit(0, "innocent", "poison")

	// The innocent one finishes only if nothing else comes for a while.
	var innocent *heldBatch
	for start := time.Now(); len(d.outcomes) < 2 && time.Since(start) < 3*testTimeout; {
		select {
		case batch := <-w.batches:
			innocent = batch
			if slices.Contains(batch.texts(), "poison") {
				w.disconnect()
				w = c.addWorker("next", twoSlots)
				innocent = nil
			}
		case <-time.After(c.lease):
			if innocent != nil {
				innocent.finish()
				innocent = nil
			}
		}
	}
	d.expect("INNOCENT", "poison: the engine failed 3 times on this sentence alone")
}

func TestABrokersOutagesCountAgainstNoSentence(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.lease = MinLease
	d, w := c.startPair()
	d.submit(0, "harmless")
	for range 5 { // as many losses as would mark it as poisoned
		batch := w.expect("harmless")
		c.stopBroker()
		receive(t, batch.Cancelled())
		batch.finish()
		eventually(t, "it waits again", func() bool { return d.Stats().Waiting == 1 })
		c.startBroker()
	}
	w.expect("harmless").finish()
	d.expect("HARMLESS")
}

func TestADispatcherThatIsCutOffHoldsNoSlotOnceItsBatchHasRun(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	gone, w := c.startPair()
	stays := c.addDispatcher()
	gone.submit(0, "unconfirmed")
	batch := w.expect("unconfirmed")
	gone.conn.Close()
	batch.finish()
	stays.submit(0, "next")
	w.expect("next")
}

func TestABatchIsHandedBackWhenItsWorkerCannotFinishIt(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*testWorker, *heldBatch){
		"the drain ends": func(w *testWorker, _ *heldBatch) { w.Shutdown() },
		"the engine stays down": func(w *testWorker, batch *heldBatch) {
			close(w.broken)
			batch.release <- errors.New("crash")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			d, first := c.startPair(func(_ *testWorker, cfg *WorkerConfig) {
				cfg.DrainTimeout, cfg.EngineWait = time.Millisecond, time.Millisecond
			})
			d.submit(0, "a")
			batch := first.expect("a")
			second := c.addWorker("b")
			d.awaitLive("a", "b")
			fault(first, batch)
			second.expect("a").finish()
			d.expect("A")
		})
	}
}
