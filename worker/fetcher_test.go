package worker

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/scheduler"
)

// A fetchingEngine echoes with one slot. It has the model "m", and lacks "far" until the test lets it be fetched.
type fetchingEngine struct {
	results chan error // what each call of Fetch returns
	calls   chan struct{}
	crash   chan struct{}
}

func newFetchingEngine() *fetchingEngine {
	return &fetchingEngine{results: make(chan error), calls: make(chan struct{}, 100), crash: make(chan struct{})}
}

func (*fetchingEngine) Name() string { return "fetching" }

func (e *fetchingEngine) Run(ctx context.Context, ready func(Offer)) error {
	pairs := []Pair{{"en", "de"}}
	ready(Offer{
		Slots:     1,
		Models:    []Model{{Name: "m", Pairs: pairs}, {Name: "far", Pairs: pairs, Missing: true}},
		Translate: echo,
		Fetch: func(ctx context.Context, name string) (Model, error) {
			e.calls <- struct{}{}
			select {
			case err := <-e.results:
				return Model{Name: name, Pairs: pairs, Alphabet: "Hi"}, err
			case <-ctx.Done():
				return Model{}, ctx.Err()
			}
		},
	})
	select {
	case <-e.crash:
	case <-ctx.Done():
	}
	return errors.New("crashed")
}

func (e *fetchingEngine) expectCalls(t *testing.T, want int) {
	t.Helper()
	synctest.Wait()
	if got := len(e.calls); got != want {
		t.Fatalf("%d calls of Fetch, want %d", got, want)
	}
}

func startFetching(t *testing.T, engines ...Engine) (p *Pool, submit func(model string) <-chan Outcome) {
	p, err := Start(t.Context(), Config{
		Engines: engines, Queue: scheduler.Config{MaxQueued: 10}, BatchTimeout: time.Second, EngineWait: time.Second,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p, func(model string) <-chan Outcome {
		done := make(chan Outcome, 1)
		work := Work{Terms: scheduler.Terms{Model: model}, Texts: []string{"Hi"}, Done: func(_ int, o Outcome) { done <- o }}
		if _, err := p.Submit(t.Context(), work); err != nil {
			t.Fatal(err)
		}
		return done
	}
}

func expectOutcome(t *testing.T, done <-chan Outcome, want error) {
	t.Helper()
	if got := <-done; !errors.Is(got.Err, want) || want == nil && got.Text != "Hi" {
		t.Fatalf("outcome = %+v, want the error %v", got.Result, want)
	}
}

func expectWaiting(t *testing.T, done <-chan Outcome) {
	t.Helper()
	synctest.Wait()
	if len(done) > 0 {
		t.Fatalf("outcome = %+v, want none yet", <-done)
	}
}

func TestAFetchHoldsNoSlotAndTripsNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newFetchingEngine()
		p, submit := startFetching(t, e)
		e.expectCalls(t, 0)
		first, second := submit("far"), submit("far")
		time.Sleep(time.Hour)
		expectOutcome(t, submit("m"), nil)
		expectWaiting(t, first)
		if got := p.Fetching(); len(got) != 1 || got[0].Name != "far" {
			t.Errorf("fetching %v, want far", got)
		}

		e.results <- nil
		expectOutcome(t, first, nil)
		expectOutcome(t, second, nil)
		expectOutcome(t, submit("far"), nil)
		e.expectCalls(t, 1)
		if got := p.Fetching(); got != nil {
			t.Errorf("still fetching %v", got)
		}
		if s := p.Status()[0]; !s.Live || s.Restarts != 0 || s.Models[1].Missing || s.Models[1].Alphabet != "Hi" {
			t.Errorf("status = %+v", s)
		}
	})
}

func TestAFailedFetchFailsItsSentencesAndIsRepeatedOnlyAfterADelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, cut := newFetchingEngine(), errors.New("the download was cut")
		p, submit := startFetching(t, e)
		done := submit("far")
		e.results <- cut
		expectOutcome(t, done, cut)

		time.Sleep(refetchDelay - time.Nanosecond)
		expectOutcome(t, submit("far"), ErrNoEngine)
		e.expectCalls(t, 1)

		time.Sleep(time.Nanosecond)
		done = submit("far")
		e.results <- nil
		expectOutcome(t, done, nil)
		if restarts := p.Status()[0].Restarts; restarts != 0 {
			t.Errorf("%d restarts, want none", restarts)
		}
	})
}

func TestSentencesFailOnlyOnceEveryEngineHasFailedToFetch(t *testing.T) {
	for _, last := range []error{nil, errors.New("it failed too")} {
		synctest.Test(t, func(t *testing.T) {
			a, b := newFetchingEngine(), newFetchingEngine()
			_, submit := startFetching(t, a, b)
			done := submit("far")
			a.results <- errors.New("its disk is full")
			time.Sleep(2 * refetchDelay)
			expectWaiting(t, done)
			b.results <- last
			expectOutcome(t, done, last)
		})
	}
}

func TestARestartedEngineFetchesForTheSentencesThatWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newFetchingEngine()
		_, submit := startFetching(t, e)
		done := submit("far")
		e.expectCalls(t, 1)
		e.crash <- struct{}{}
		time.Sleep(firstRestartDelay)
		e.expectCalls(t, 2)
		e.results <- nil
		expectOutcome(t, done, nil)
	})
}

func TestAMissingModelNeedsAFetchFunction(t *testing.T) {
	offer := Offer{Slots: 1, Models: []Model{{Name: "m", Pairs: []Pair{{"en", "de"}}, Missing: true}}}
	if err := offer.validate(true); err == nil {
		t.Error("the offer was accepted")
	}
}
