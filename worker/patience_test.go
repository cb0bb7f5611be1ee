package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/scheduler"
)

const (
	bulk        = 1_000_000
	testTimeout = time.Minute
)

// An offerEngine makes its offer, and runs until it is stopped.
type offerEngine struct{ Offer }

func (offerEngine) Name() string { return "offer" }

func (e offerEngine) Run(ctx context.Context, ready func(Offer)) error {
	ready(e.Offer)
	<-ctx.Done()
	return nil
}

func startPool(t *testing.T, offer Offer) *Pool {
	offer.Models = []Model{{Name: "m", Pairs: []Pair{{"en", "de"}}}}
	p, err := Start(t.Context(), Config{
		Engines: []Engine{offerEngine{offer}}, Queue: scheduler.Config{MaxQueued: 1000},
		CacheBytes: 1 << 20, BatchTimeout: testTimeout, EngineWait: time.Hour,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// A manualPool is a pool whose engine the test plays. It needs a synctest bubble.
type manualPool struct {
	*Pool
	t       *testing.T
	batches chan manualBatch
}

// A manualBatch keeps its slot until the test sends what Translate is to return.
type manualBatch struct {
	*Batch
	end chan error
}

func startManual(t *testing.T, offer Offer) *manualPool {
	m := &manualPool{t: t, batches: make(chan manualBatch, 100)}
	offer.Translate = func(ctx context.Context, b *Batch) error {
		batch := manualBatch{b, make(chan error, 1)}
		m.batches <- batch
		select {
		case err := <-batch.end:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	m.Pool = startPool(t, offer)
	synctest.Wait()
	return m
}

func (m *manualPool) submit(patience int32, texts ...string) *Ticket {
	ticket, err := m.Submit(m.t.Context(), Work{Terms: scheduler.Terms{Model: "m", Patience: patience}, Texts: texts, Done: func(int, Outcome) {}})
	if err != nil {
		m.t.Fatal(err)
	}
	return ticket
}

// expect returns the next batch, whose items are given as text:patience.
func (m *manualPool) expect(want ...string) manualBatch {
	m.t.Helper()
	b := <-m.batches
	var got []string
	for i, item := range b.Items {
		got = append(got, fmt.Sprint(item.Text, ":", b.Patience[i]))
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("batch = %q, want %q", got, want)
	}
	return b
}

func (m *manualPool) expectRestartsAfter(wait time.Duration, want int) {
	m.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	if got := m.Status()[0].Restarts; got != want {
		m.t.Fatalf("%d restarts, want %d", got, want)
	}
}

func (b manualBatch) finish() {
	for i := range b.Items {
		_ = b.Answer(i, Result{}) // the test may have answered it
	}
	b.end <- nil
	synctest.Wait()
}

func TestASharedItemHasTheLeastPatienceAndARetriedOneTheLatest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startManual(t, Offer{Slots: 1})
		m.submit(-2, "first")
		first := m.expect("first:-2")
		m.submit(1, "same")
		m.submit(0, "same")
		ticket := m.submit(50, "other")
		first.finish()

		batch := m.expect("same:0", "other:50")
		ticket.Reprioritize(7)
		batch.end <- errors.New("crash")
		m.expect("same:0", "other:7")
	})
}

func TestPatienceZeroStartsBesideBusySlotsEvenIfItsDuplicateRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startManual(t, Offer{Slots: 1, ReservedSlots: 1, BatchSentences: 2})
		m.submit(bulk, "a", "b", "c", "d")
		m.expect("a:1000000", "b:1000000")
		start := time.Now()
		ticket := m.submit(0, "a")
		batch := m.expect("a:0")
		if waited := time.Since(start); waited > 0 {
			t.Errorf("it waited for %v", waited)
		}

		ticket.Cancel()
		<-batch.Cancelled()
		batch.finish()
		if got := m.Stats(); got != (scheduler.Stats{Waiting: 2, Running: 2}) {
			t.Errorf("once the reserved slot is free again: %+v", got)
		}
	})
}

func TestABatchIsNotTimedWhileLessPatientWorkPassesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startManual(t, Offer{Slots: 1, ReservedSlots: 1})
		m.submit(bulk, "bulk")
		m.expect("bulk:1000000")
		m.expectRestartsAfter(testTimeout/2, 0)
		for i := range 5 {
			m.submit(0, fmt.Sprint(i))
			passing := m.expect(fmt.Sprint(i, ":0"))
			m.expectRestartsAfter(testTimeout-1, 0)
			passing.finish()
		}
		m.expectRestartsAfter(testTimeout/2-1, 0)
		m.expectRestartsAfter(1, 1)
	})
}

func TestAMixedBatchIsAsPatientAsItsUnansweredItems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startManual(t, Offer{Slots: 1, ReservedSlots: 1})
		m.submit(bulk, "first")
		first := m.expect("first:1000000")
		m.submit(0, "a", "b", "c")
		passing := m.expect("a:0", "b:0", "c:0")
		m.submit(0, "plain")
		m.submit(bulk, "bulk")
		first.finish()

		_ = m.expect("plain:0", "bulk:1000000").Answer(0, Result{})
		for i := range 2 {
			m.expectRestartsAfter(testTimeout-1, 0)
			_ = passing.Answer(i, Result{})
		}
		m.expectRestartsAfter(testTimeout, 1) // the least patient batch is timed
	})
}

func TestEveryBatchIsTimedOnAnEngineWithoutReservedSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startManual(t, Offer{Slots: 2})
		m.submit(bulk, "bulk")
		m.expect("bulk:1000000")
		m.expectRestartsAfter(testTimeout/2, 0)
		m.submit(0, "plain")
		m.expectRestartsAfter(testTimeout/2, 1)
	})
}

func TestOnlyThePoisonedSentenceFailsWhenACrashTakesManyBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startPool(t, Offer{Slots: 8, ExpressSlots: 1, ReservedSlots: 2, BatchSentences: 16, Translate: func(ctx context.Context, b *Batch) error {
			if slices.ContainsFunc(b.Items, func(item Item) bool { return item.Text == "0/3" }) {
				time.Sleep(time.Millisecond) // so that every slot has its batch
				return errors.New("crash")
			}
			select {
			case <-time.After(time.Second):
				return echo(ctx, b)
			case <-ctx.Done():
				return ctx.Err()
			}
		}})
		var outcomes sync.WaitGroup
		for _, patience := range []int32{bulk, 0, -1} {
			texts := make([]string, 100)
			for i := range texts {
				texts[i] = fmt.Sprint(patience, "/", i)
			}
			outcomes.Add(len(texts))
			_, err := p.Submit(t.Context(), Work{Terms: scheduler.Terms{Model: "m", Patience: patience}, Texts: texts, Done: func(i int, o Outcome) {
				defer outcomes.Done()
				if poisoned := texts[i] == "0/3"; poisoned != (o.Err != nil) || !poisoned && o.Text != texts[i] {
					t.Errorf("%s: %+v", texts[i], o.Result)
				}
			}})
			if err != nil {
				t.Fatal(err)
			}
		}
		outcomes.Wait()
	})
}
