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

// pair starts a dispatcher and one worker.
func (r *rig) pair(changes ...func(*hand, *WorkerConfig)) (*boss, *hand) {
	h, b := r.hand("a", changes...), r.boss()
	b.awaitLive("a")
	return b, h
}

func TestWorkWaitsInTheDispatchersQueueWhereItCanBePassed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	b, h := r.pair()
	b.submit(100, "a", "b", "c", "d", "e", "f")
	first := h.expect("a", "b", "c")
	b.submit(0, "plain")
	b.submit(-1, "urgent")
	r.awaitStored(1)
	if got := b.Stats(); got.Waiting != 5 || got.Running != 3 {
		t.Errorf("stats = %+v", got)
	}

	first.finish()
	if urgent := h.expect("urgent"); urgent.Urgent {
		urgent.finish()
	}
	h.expect("plain", "d", "e").finish()
	h.expect("f").finish()
	b.expect("A", "B", "C", "URGENT", "PLAIN", "D", "E", "F")
	r.awaitStored(0)
}

func TestAnExpressSlotTakesUrgentWorkBesideABatch(t *testing.T) {
	t.Parallel()
	b, h := newRig(t).pair(func(h *hand, _ *WorkerConfig) { h.offer.ExpressSlots = 1 })
	b.submit(100, "a", "b", "c", "d")
	h.expect("a", "b", "c")
	b.submit(-1, "urgent")
	h.expect("urgent").finish()
	b.expect("URGENT")
	eventually(t, "one busy slot", func() bool { return b.Status()[0].BusySlots == 1 })
}

func TestEachResultComesAsItFinishes(t *testing.T) {
	t.Parallel()
	b, h := newRig(t).pair()
	b.submit(0, "a", "b", "c")
	batch := h.expect("a", "b", "c")
	_ = batch.Answer(2, worker.Result{Text: "C\xff", Warnings: []string{"odd"}})
	b.expect("C\uFFFD !odd")
	_ = batch.Answer(0, worker.Result{Err: errors.New("no")})
	b.expect("a: no")
	batch.finish()
	b.expect("B")
}

func TestABatchReachesTheEngineAsItWasFormed(t *testing.T) {
	t.Parallel()
	b, h := newRig(t).pair(func(h *hand, _ *WorkerConfig) { h.offer.Slots = 4 })
	pairs := []worker.Pair{german, french, german, french}
	b.submitWork(worker.Work{Terms: scheduler.Terms{Model: "m", Whole: true}, Texts: []string{"a", "b", "c", "d"}, Pairs: pairs})
	for i, item := range h.expect("a", "b", "c", "d").Items {
		if item.Target != pairs[i].Target {
			t.Errorf("item %d = %+v", i, item)
		}
	}
}

func TestACancelReachesTheEngineForThatSentenceAlone(t *testing.T) {
	t.Parallel()
	b, h := newRig(t).pair()
	b.submit(0, "first")
	first := h.expect("first")
	b.submit(0, "a")
	ticket := b.submit(0, "b")
	b.submit(0, "c")
	first.finish()
	batch := h.expect("a", "b", "c")
	ticket.Cancel()
	if item := receive(t, batch.Cancelled()); item != 1 {
		t.Errorf("item %d is cancelled", item)
	}
	batch.finish()
	b.expect("FIRST", "A", "C")
	if len(batch.Cancelled()) > 0 {
		t.Error("another was cancelled too")
	}
}

func TestASlotIsTakenUntilItsEngineHasAnsweredWhatWasCancelled(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	b, stubborn := r.pair()
	ticket := b.submit(0, "cancelled")
	batch := stubborn.expect("cancelled")
	ticket.Cancel()
	receive(t, batch.Cancelled())
	r.awaitStored(0)

	idle := r.hand("b")
	for range 4 { // the broker would give each worker its turn
		b.submit(0, "next")
		idle.expect("next").finish()
		b.expect("NEXT")
	}
}

func TestAWorkerThatDrainsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	other, stays := r.pair()
	b := r.boss()
	b.awaitLive("a")

	// The slot that the first worker has brought comes to wait on a batch that the second runs.
	other.submit(0, "in the way")
	inTheWay := stays.expect("in the way")
	b.submit(0, "long")
	r.awaitStored(2)
	leaves := r.hand("b")
	leaves.expect("long")
	inTheWay.finish()
	b.awaitLive("a", "b")

	leaves.stopTaking()
	b.awaitLive("a")
	b.submit(0, "next")
	stays.expect("next")
}

func TestWorkersGetOnlyTheModelsThatTheyHave(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	b, plain := r.pair()
	other := r.hand("b", func(h *hand, _ *WorkerConfig) { h.offer.Models[0].Name = "other" })
	r.hand("stranger", func(_ *hand, cfg *WorkerConfig) { cfg.Fleet = "elsewhere" })
	b.awaitLive("a", "b")
	b.submitWork(worker.Work{Terms: scheduler.Terms{Model: "other"}, Pair: german, Texts: []string{"x"}})
	b.submit(0, "y")
	plain.expect("y").finish()
	other.expect("x").finish()
	b.expect("X", "Y")
}

func TestDispatchersShareAWorkerAndUrgentWorkGoesFirst(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, h := r.pair()
	second, third := r.boss(), r.boss()
	second.awaitLive("a")
	third.awaitLive("a")

	first.submit(0, "running")
	running := h.expect("running")
	// A pull that is still open would get the urgent batch and hand it back, which takes time.
	eventually(t, "no open pull", func() bool {
		room := &h.posts[0].room
		room.mu.Lock()
		defer room.mu.Unlock()
		return room.urgentPulls == 0
	})
	second.submit(0, "plain")
	r.awaitStored(2)
	third.submit(-1, "urgent")
	r.awaitStored(3)
	running.finish()
	h.expect("urgent").finish()
	h.expect("plain").finish()
	first.expect("RUNNING")
	second.expect("PLAIN")
	third.expect("URGENT")
}

func TestACancelledBatchThatNobodyHasLeavesTheBroker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, h := r.pair()
	second := r.boss()
	second.awaitLive("a")
	first.submit(0, "running")
	h.expect("running")
	ticket := second.submit(0, "unwanted")
	r.awaitStored(2)
	ticket.Cancel()
	r.awaitStored(1)
}

func TestWhatExceedsOneMessageIsSplitOrRefused(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, natsserver.Options{JetStream: true, MaxPayload: 8 << 10})
	b, h := r.pair()
	h.play(func(batch *held) {
		for i, item := range batch.Items {
			if times, ok := map[string]int{"grows": 1000, "explodes": 2000}[item.Text]; ok {
				_ = batch.Answer(i, worker.Result{Text: strings.Repeat(item.Text, times)})
			}
		}
		batch.finish()
	})
	long := func(s string, n int) string { return strings.Repeat(s, n<<10) }
	b.submit(0, long("a", 5), long("b", 8), long("c", 5))
	b.expect(long("A", 5), "bbbbbbbbbb: it exceeds the broker's max_payload of 8192 bytes", long("C", 5))
	b.submit(0, "grows", "explodes", "grows")
	grown := strings.Repeat("grows", 1000)
	b.expect(grown, grown, "explodes: its translation exceeds the broker's max_payload of 8192 bytes")

	_, err := r.tryHand("wordy", func(h *hand, _ *WorkerConfig) { h.offer.Models[0].Alphabet = long("x", 8) })
	if err == nil || !strings.Contains(err.Error(), "max_payload is 8192") {
		t.Errorf("an offer that is too large: %v", err)
	}
}

func TestAnUnfitBrokerIsNamedAtTheStart(t *testing.T) {
	t.Parallel()
	for want, start := range map[string]func() (*boss, error){
		"needs JetStream": func() (*boss, error) { return newRigWith(t, natsserver.Options{}).tryBoss(Config{}) },
		"replicas > 1":    func() (*boss, error) { return newRig(t).tryBoss(Config{Replicas: 3}) },
		`not "a.b"`:       func() (*boss, error) { return newRig(t).tryBoss(Config{Fleet: "a.b"}) },
	} {
		if _, err := start(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}

func TestAStoppingWorkerFinishesItsBatchAndTakesNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	b, h := r.pair()
	b.submit(0, "a", "b", "c", "d")
	batch := h.expect("a", "b", "c")
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		h.Shutdown()
	}()
	b.awaitLive()
	batch.finish()
	b.expect("A", "B", "C")
	receive(t, stopped)

	r.hand("b").expect("d").finish()
	b.expect("D")
	if got := b.Status(); !slices.EqualFunc(got, []string{"b/hand"}, func(s worker.Status, name string) bool { return s.Name == name }) {
		t.Errorf("status = %+v", got)
	}
}
