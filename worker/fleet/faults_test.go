package fleet

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tarry/tarry/worker"
)

// newHastyRig returns one whose lease a test can wait out.
func newHastyRig(t *testing.T) *rig {
	r := newRig(t)
	r.lease = 2 * time.Second
	return r
}

func TestASilentWorkersBatchGoesOnElsewhere(t *testing.T) {
	t.Parallel()
	r := newHastyRig(t)
	b, first := r.pair()
	b.submit(0, "a", "b", "c")
	first.expect("a", "b", "c").answer(1)
	b.expect("B")

	second := r.hand("b")
	b.awaitLive("a", "b")
	first.vanish()
	second.expect("a", "c").finish()
	b.expect("A", "C")
	b.awaitLive("b")
	r.awaitStored(0)
}

func TestOfTwoResultsForOneItemTheFirstCounts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	b, first := r.pair()
	b.submit(0, "a", "b")
	slow := first.expect("a", "b")
	second := r.hand("b")
	b.awaitLive("a", "b")

	// The broker delivers it again, as if the first worker had been frozen.
	conn := r.connect()
	for consumer := range r.stream().ConsumerNames(t.Context()).Name() {
		if err := conn.Publish(fmt.Sprintf("$JS.ACK.TARRY_default.%s.1.1.1.0.0", consumer), []byte("-NAK")); err != nil {
			t.Fatal(err)
		}
	}
	quick := second.expect("a", "b")

	_ = quick.Answer(0, worker.Result{Text: "quick"})
	b.expect("quick")
	slow.finish()
	b.expect("B")
	r.awaitStored(0)
	if len(b.outcomes) > 0 {
		t.Errorf("a further outcome: %s", <-b.outcomes)
	}
}

func TestABatchMayRunForLongerThanTheLease(t *testing.T) {
	t.Parallel()
	r := newHastyRig(t)
	b, first := r.pair()
	b.submit(0, "slow")
	batch := first.expect("slow")
	select {
	case again := <-r.hand("b").batches:
		t.Fatalf("%q was delivered again", again.texts())
	case <-time.After(2 * r.lease):
	}
	batch.finish()
	b.expect("SLOW")
}

func TestABatchThatTheBrokerLosesIsSentAgain(t *testing.T) {
	t.Parallel()
	r := newHastyRig(t)
	first, h := r.pair()
	second := r.boss()
	second.awaitLive("a")
	first.submit(0, "running")
	running := h.expect("running")
	second.submit(0, "lost")
	r.awaitStored(2)
	if err := r.stream().Purge(t.Context()); err != nil {
		t.Fatal(err)
	}
	running.finish()
	h.expect("lost").finish()
	first.expect("RUNNING")
	second.expect("LOST")
}

func TestWorkGoesOnAfterTheBrokerRestartsWithNothing(t *testing.T) {
	t.Parallel()
	r := newHastyRig(t)
	b, h := r.pair()
	b.submit(0, "a", "b", "c", "d")
	batch := h.expect("a", "b", "c")
	r.stopBroker()
	batch.finish()
	h.play((*held).finish)
	r.startBroker()
	b.expect("A", "B", "C", "D")
}

func TestABatchWhoseDispatcherHasGoneIsNotRun(t *testing.T) {
	t.Parallel()
	r := newHastyRig(t)
	stays, h := r.pair()
	goes := r.boss()
	goes.awaitLive("a")
	stays.submit(0, "running")
	running := h.expect("running")
	goes.submit(0, "orphan")
	r.awaitStored(2)
	goes.conn.Close()
	running.finish()
	r.awaitStored(0)

	stays.submit(0, "abandoned")
	abandoned := h.expect("abandoned")
	stays.conn.Close()
	receive(t, abandoned.Cancelled())
	r.awaitStored(0)
	if age := r.stream().CachedInfo().Config.MaxAge; age != leasesKept*r.lease {
		t.Errorf("with no worker, a batch would be kept for %v", age)
	}
}

func TestAWorkerIsolatesASentenceThatCrashesItsEngine(t *testing.T) {
	t.Parallel()
	b, h := newRig(t).pair()
	h.play(func(batch *held) {
		if slices.Contains(batch.texts(), "poison") {
			batch.release <- errors.New("crash")
			return
		}
		batch.finish()
	})
	b.submit(0, "a", "poison", "c", "d")
	b.expect("A", "poison: the engine failed 3 times on this sentence alone", "C", "D")
	eventually(t, "5 restarts", func() bool { return b.Status()[0].Restarts == 5 })
}

func TestASentenceThatKillsWholeWorkersFailsAndNoOtherDoes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.lease = MinLease
	twoSlots := func(h *hand, _ *WorkerConfig) { h.offer.Slots = 2 }
	b, h := r.pair(twoSlots)
	b.submit(0, "innocent", "poison")

	// The innocent one finishes only if nothing else comes for a while.
	var innocent *held
	for start := time.Now(); len(b.outcomes) < 2 && time.Since(start) < 3*patience; {
		select {
		case batch := <-h.batches:
			if innocent = batch; slices.Contains(batch.texts(), "poison") {
				h.vanish()
				h, innocent = r.hand("next", twoSlots), nil
			}
		case <-time.After(r.lease):
			if innocent != nil {
				innocent.finish()
				innocent = nil
			}
		}
	}
	b.expect("INNOCENT", "poison: the engine failed 3 times on this sentence alone")
}

func TestABrokersOutagesAreBlamedOnNoSentence(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.lease = MinLease
	b, h := r.pair()
	b.submit(0, "harmless")
	for range 5 { // as many losses as would convict it
		batch := h.expect("harmless")
		r.stopBroker()
		receive(t, batch.Cancelled())
		batch.finish()
		eventually(t, "it waits again", func() bool { return b.Stats().Waiting == 1 })
		r.startBroker()
	}
	h.expect("harmless").finish()
	b.expect("HARMLESS")
}

func TestADispatcherThatIsCutOffHoldsNoSlotOnceItsBatchHasRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gone, h := r.pair()
	stays := r.boss()
	gone.submit(0, "unconfirmed")
	batch := h.expect("unconfirmed")
	gone.conn.Close()
	batch.finish()
	stays.submit(0, "next")
	h.expect("next")
}

func TestABatchIsHandedBackWhenItsWorkerCannotFinishIt(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*hand, *held){
		"the drain ends": func(h *hand, _ *held) { h.Shutdown() },
		"the engine stays down": func(h *hand, batch *held) {
			close(h.broken)
			batch.release <- errors.New("crash")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			b, first := r.pair(func(_ *hand, cfg *WorkerConfig) {
				cfg.DrainTimeout, cfg.EngineWait = time.Millisecond, time.Millisecond
			})
			b.submit(0, "a")
			batch := first.expect("a")
			second := r.hand("b")
			b.awaitLive("a", "b")
			fault(first, batch)
			second.expect("a").finish()
			b.expect("A")
		})
	}
}
