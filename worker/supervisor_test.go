package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/tarry/tarry/scheduler"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A switchedEngine echoes while it is on. Switching it off kills it and keeps it down.
type switchedEngine struct {
	mu     sync.Mutex
	kill   context.CancelFunc
	off    bool
	starts []time.Time
}

func (*switchedEngine) Name() string { return "switched" }

func (e *switchedEngine) Run(ctx context.Context, ready func(Offer)) error {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	e.mu.Lock()
	e.kill = kill
	e.starts = append(e.starts, time.Now())
	off := e.off
	e.mu.Unlock()
	if !off {
		ready(Offer{Slots: 1, Models: []Model{{Name: "m", Pairs: []Pair{{"en", "de"}}}}, Translate: echo})
		<-ctx.Done()
	}
	return errors.New("switched off")
}

func echo(_ context.Context, b *Batch) error {
	for i, item := range b.Items {
		if err := b.Answer(i, Result{Text: item.Text}); err != nil {
			return err
		}
	}
	return nil
}

// set switches the engine, and returns the pauses before each start since the last call.
func (e *switchedEngine) set(on bool) (pauses []time.Duration) {
	synctest.Wait()
	defer synctest.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := 1; i < len(e.starts); i++ {
		pauses = append(pauses, e.starts[i].Sub(e.starts[i-1]))
	}
	e.starts = []time.Time{time.Now()}
	e.off = !on
	if e.off {
		e.kill()
	}
	return pauses
}

func startSwitched(t *testing.T) (*switchedEngine, func() <-chan Outcome) {
	e := new(switchedEngine)
	p, err := Start(t.Context(), Config{
		Engines: []Engine{e}, Queue: scheduler.Config{MaxQueued: 10}, BatchTimeout: time.Hour, EngineWait: time.Minute,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return e, func() <-chan Outcome {
		done := make(chan Outcome, 1)
		work := Work{Terms: scheduler.Terms{Model: "m"}, Texts: []string{"Hi"}, Done: func(_ int, o Outcome) { done <- o }}
		if _, err := p.Submit(t.Context(), work); err != nil {
			t.Fatal(err)
		}
		return done
	}
}

func TestRestartsBackOffToACapUntilAResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, submit := startSwitched(t)
		e.set(false)
		time.Sleep(35 * time.Second)
		var want []time.Duration
		for _, ms := range []time.Duration{50, 100, 200, 400, 800, 1600, 3200, 6400, 10_000, 10_000} {
			want = append(want, ms*time.Millisecond)
		}
		if got := e.set(true); !slices.Equal(got, want) {
			t.Errorf("pauses = %v, want %v", got, want)
		}

		for _, c := range []struct {
			work bool
			want time.Duration
		}{{false, maxRestartDelay}, {true, firstRestartDelay}} {
			time.Sleep(maxRestartDelay) // it is up again
			if c.work {
				<-submit()
			}
			e.set(false)
			time.Sleep(maxRestartDelay)
			if got := e.set(true); got[0] != c.want {
				t.Errorf("after a run with work %v: pause = %v, want %v", c.work, got[0], c.want)
			}
		}
	})
}

func TestSentencesOutlastAShortOutageButNotALongOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, submit := startSwitched(t)
		e.set(false)
		done := submit()
		time.Sleep(45 * time.Second)
		e.set(true)
		if o := <-done; o.Err != nil {
			t.Errorf("after a short outage: %v", o.Err)
		}

		e.set(false)
		down := time.Now()
		if o := <-submit(); o.Err == nil || time.Since(down) != time.Minute {
			t.Errorf("after %v: %+v", time.Since(down), o)
		}

		e.set(true)
		time.Sleep(maxRestartDelay + time.Second)
		if o := <-submit(); o.Err != nil {
			t.Errorf("once the engine is back: %v", o.Err)
		}
	})
}
