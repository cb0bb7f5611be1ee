package fleet

import (
	"errors"
	"slices"
	"strings"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

// startPair starts a dispatcher and one worker.
func (c *cluster) startPair(changes ...func(*testWorker, *WorkerConfig)) (*testDispatcher, *testWorker) {
	w, d := c.addWorker("a", changes...), c.addDispatcher()
	d.awaitLive("a")
	return d, w
}

func TestWorkWaitsInTheDispatchersQueueWhereItCanBePassed(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	d, w := c.startPair()
	d.submit(100, "a", "b", "c", "d", "e", "f")
	first := w.expect("a", "b", "c")
	d.submit(0, "plain")
	d.submit(-1, "urgent")
	c.awaitStored(1)
	if got := d.Stats(); got.Waiting != 5 || got.Running != 3 {
		t.Errorf("stats = %+v", got)
	}

	first.finish()
	if urgent := w.expect("urgent"); urgent.Urgent {
		urgent.finish()
	}
	w.expect("plain", "d", "e").finish()
	w.expect("f").finish()
	d.expect("A", "B", "C", "URGENT", "PLAIN", "D", "E", "F")
	c.awaitStored(0)
}

func TestAnExpressSlotTakesUrgentWorkBesideABatch(t *testing.T) {
	t.Parallel()
	d, w := newCluster(t).startPair(func(w *testWorker, _ *WorkerConfig) { w.offer.ExpressSlots = 1 })
	d.submit(100, "a", "b", "c", "d")
	w.expect("a", "b", "c")
	d.submit(-1, "urgent")
	w.expect("urgent").finish()
	d.expect("URGENT")
	eventually(t, "one busy slot", func() bool { return d.Status()[0].BusySlots == 1 })
}

func TestEachResultComesAsItFinishes(t *testing.T) {
	t.Parallel()
	d, w := newCluster(t).startPair()
	d.submit(0, "a", "b", "c")
	batch := w.expect("a", "b", "c")
	_ = batch.Answer(2, worker.Result{Text: "C\xff", Warnings: []string{"odd"}})
	d.expect("C\uFFFD !odd")
	_ = batch.Answer(0, worker.Result{Err: errors.New("no")})
	d.expect("a: no")
	batch.finish()
	d.expect("B")
}

func TestABatchReachesTheEngineAsItWasFormed(t *testing.T) {
	t.Parallel()
	d, w := newCluster(t).startPair(func(w *testWorker, _ *WorkerConfig) { w.offer.Slots = 4 })
	pairs := []worker.Pair{german, french, german, french}
	d.submitWork(worker.Work{Terms: scheduler.Terms{Model: "m", Whole: true}, Texts: []string{"a", "b", "c", "d"}, Pairs: pairs})
	for i, item := range w.expect("a", "b", "c", "d").Items {
		if item.Target != pairs[i].Target {
			t.Errorf("item %d = %+v", i, item)
		}
	}
}

func TestACancelReachesTheEngineForThatSentenceAlone(t *testing.T) {
	t.Parallel()
	d, w := newCluster(t).startPair()
	d.submit(0, "first")
	first := w.expect("first")
	d.submit(0, "a")
	ticket := d.submit(0, "b")
	d.submit(0, "c")
	first.finish()
	batch := w.expect("a", "b", "c")
	ticket.Cancel()
	if item := receive(t, batch.Cancelled()); item != 1 {
		t.Errorf("item %d is cancelled", item)
	}
	batch.finish()
	d.expect("FIRST", "A", "C")
	if len(batch.Cancelled()) > 0 {
		t.Error("another was cancelled too")
	}
}

func TestASlotIsTakenUntilItsEngineHasAnsweredWhatWasCancelled(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	d, stubborn := c.startPair()
	ticket := d.submit(0, "cancelled")
	batch := stubborn.expect("cancelled")
	ticket.Cancel()
	receive(t, batch.Cancelled())
	c.awaitStored(0)

	idle := c.addWorker("b")
	for range 4 { // the broker would give each worker its turn
		d.submit(0, "next")
		idle.expect("next").finish()
		d.expect("NEXT")
	}
}

func TestAWorkerThatDrainsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	other, stays := c.startPair()
	d := c.addDispatcher()
	d.awaitLive("a")

	// The slot that the first worker has brought comes to wait on a batch that the second runs.
	other.submit(0, "in the way")
	inTheWay := stays.expect("in the way")
	d.submit(0, "long")
	c.awaitStored(2)
	leaves := c.addWorker("b")
	leaves.expect("long")
	inTheWay.finish()
	d.awaitLive("a", "b")

	leaves.stopAccepting()
	d.awaitLive("a")
	d.submit(0, "next")
	stays.expect("next")
}

func TestWorkersGetOnlyTheModelsThatTheyHave(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	d, plain := c.startPair()
	other := c.addWorker("b", func(w *testWorker, _ *WorkerConfig) { w.offer.Models[0].Name = "other" })
	c.addWorker("stranger", func(_ *testWorker, cfg *WorkerConfig) { cfg.Fleet = "elsewhere" })
	d.awaitLive("a", "b")
	d.submitWork(worker.Work{Terms: scheduler.Terms{Model: "other"}, Pair: german, Texts: []string{"x"}})
	d.submit(0, "y")
	plain.expect("y").finish()
	other.expect("x").finish()
	d.expect("X", "Y")
}

func TestDispatchersShareAWorkerAndUrgentWorkGoesFirst(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	first, w := c.startPair()
	second, third := c.addDispatcher(), c.addDispatcher()
	second.awaitLive("a")
	third.awaitLive("a")

	first.submit(0, "running")
	running := w.expect("running")
	// A pull that is still open would get the urgent batch and hand it back, which takes time.
	eventually(t, "no open pull", func() bool {
		capacity := w.engines[0].capacity
		capacity.mu.Lock()
		defer capacity.mu.Unlock()
		return capacity.urgentPulls == 0
	})
	second.submit(0, "plain")
	c.awaitStored(2)
	third.submit(-1, "urgent")
	c.awaitStored(3)
	running.finish()
	w.expect("urgent").finish()
	w.expect("plain").finish()
	first.expect("RUNNING")
	second.expect("PLAIN")
	third.expect("URGENT")
}

func TestACancelledBatchThatNobodyHasLeavesTheBroker(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	first, w := c.startPair()
	second := c.addDispatcher()
	second.awaitLive("a")
	first.submit(0, "running")
	w.expect("running")
	ticket := second.submit(0, "unwanted")
	c.awaitStored(2)
	ticket.Cancel()
	c.awaitStored(1)
}

func TestWhatExceedsOneMessageIsSplitOrRefused(t *testing.T) {
	t.Parallel()
	c := newClusterWith(t, natsserver.Options{JetStream: true, MaxPayload: 8 << 10})
	d, w := c.startPair()
	w.onBatch(func(batch *heldBatch) {
		for i, item := range batch.Items {
			if times, ok := map[string]int{"grows": 1000, "explodes": 2000}[item.Text]; ok {
				_ = batch.Answer(i, worker.Result{Text: strings.Repeat(item.Text, times)})
			}
		}
		batch.finish()
	})
	long := func(s string, n int) string { return strings.Repeat(s, n<<10) }
	d.submit(0, long("a", 5), long("b", 8), long("c", 5))
	d.expect(long("A", 5), "bbbbbbbbbb: it exceeds the broker's max_payload of 8192 bytes", long("C", 5))
	d.submit(0, "grows", "explodes", "grows")
	grown := strings.Repeat("grows", 1000)
	d.expect(grown, grown, "explodes: its translation exceeds the broker's max_payload of 8192 bytes")

	_, err := c.tryAddWorker("wordy", func(w *testWorker, _ *WorkerConfig) { w.offer.Models[0].Alphabet = long("x", 8) })
	if err == nil || !strings.Contains(err.Error(), "max_payload is 8192") {
		t.Errorf("an offer that is too large: %v", err)
	}
}

func TestAnUnfitBrokerIsNamedAtTheStart(t *testing.T) {
	t.Parallel()
	for want, start := range map[string]func() (*testDispatcher, error){
		"needs JetStream": func() (*testDispatcher, error) {
			return newClusterWith(t, natsserver.Options{}).tryAddDispatcher(Config{})
		},
		"replicas > 1": func() (*testDispatcher, error) { return newCluster(t).tryAddDispatcher(Config{Replicas: 3}) },
		`not "a.b"`:    func() (*testDispatcher, error) { return newCluster(t).tryAddDispatcher(Config{Fleet: "a.b"}) },
	} {
		if _, err := start(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}

func TestAStoppingWorkerFinishesItsBatchAndTakesNoOther(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	d, w := c.startPair()
	d.submit(0, "a", "b", "c", "d")
	batch := w.expect("a", "b", "c")
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		w.Shutdown()
	}()
	d.awaitLive()
	batch.finish()
	d.expect("A", "B", "C")
	receive(t, stopped)

	c.addWorker("b").expect("d").finish()
	d.expect("D")
	if got := d.Status(); !slices.EqualFunc(got, []string{"b/fake"}, func(s worker.Status, name string) bool { return s.Name == name }) {
		t.Errorf("status = %+v", got)
	}
}
