package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/scheduler"
)

// A fakeFleet lets the test do the joining.
type fakeFleet struct {
	*Pool
	t    *testing.T
	join func(Member) (func(), error)
}

func (f *fakeFleet) Start(_ context.Context, join func(Member) (func(), error)) (func(), error) {
	f.join = join
	return func() {}, nil
}

func startFleet(t *testing.T) *fakeFleet {
	f := &fakeFleet{t: t}
	var err error
	f.Pool, err = Start(t.Context(), Config{
		Fleet: f, Queue: scheduler.Config{MaxQueued: 1000}, CacheBytes: 1 << 20, BatchTimeout: time.Hour, EngineWait: time.Minute,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func (f *fakeFleet) add(name, model string, translate func(context.Context, *Batch) error) (leave func()) {
	send := func(ctx context.Context, a Assignment) error { return translate(ctx, a.Batch) }
	leave, err := f.join(Member{Name: name, Send: send, Load: func() (int, int) { return 0, 0 }, Offer: Offer{
		Slots: 1, BatchSentences: 2, PatientBatchSentences: 100,
		Models: []Model{{Name: model, Pairs: []Pair{{"en", "de"}}}},
	}})
	if err != nil {
		f.t.Fatal(err)
	}
	return leave
}

func (f *fakeFleet) submit(work Work) <-chan Outcome {
	done := make(chan Outcome, len(work.Texts))
	work.Model, work.Done = "m", func(_ int, o Outcome) { done <- o }
	if _, err := f.Submit(f.t.Context(), work); err != nil {
		f.t.Fatal(err)
	}
	return done
}

func (f *fakeFleet) expectStatus(want string) {
	f.t.Helper()
	synctest.Wait()
	var got []string
	for _, s := range f.Status() {
		got = append(got, map[bool]string{true: s.Name, false: "(" + s.Name + ")"}[s.Live])
	}
	if strings.Join(got, " ") != want {
		f.t.Errorf("status = %v, want %s", got, want)
	}
}

func TestAMemberThatLeavesIsAwaitedOnlyWhileItsModelHasNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startFleet(t)
		a, b := f.add("a", "m", echo), f.add("b", "m", echo)
		f.add("c", "other", echo)
		a()
		f.expectStatus("b c")
		b()
		f.expectStatus("c (b)")

		done := f.submit(Work{Texts: []string{"waits"}})
		time.Sleep(59 * time.Second)
		d := f.add("d", "m", echo)
		if o := <-done; o.Text != "waits" {
			t.Errorf("outcome = %+v", o)
		}
		f.expectStatus("c d")

		d()
		left := time.Now()
		if o := <-f.submit(Work{Texts: []string{"fails"}}); !errors.Is(o.Err, ErrNoEngine) || time.Since(left) != time.Minute {
			t.Errorf("after %v: %+v", time.Since(left), o)
		}
		f.expectStatus("c")
	})
}

func TestWhatAMemberLeavesUnansweredCountsAsACrashOnlyAfterAnError(t *testing.T) {
	for _, cause := range []error{nil, errors.New("lost")} {
		synctest.Test(t, func(t *testing.T) {
			f, tries := startFleet(t), 0
			f.add("a", "m", func(ctx context.Context, b *Batch) error {
				tries++
				if tries <= 10 {
					return cause
				}
				return echo(ctx, b)
			})
			if o := <-f.submit(Work{Texts: []string{"Hi"}}); (o.Err == nil) != (cause == nil) {
				t.Errorf("with cause %v, after %d tries: %+v", cause, tries, o)
			}
		})
	}
}

func TestTheCacheOutlastsAJoinButNotAnOutageOrAnotherOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startFleet(t)
		expect := func(owner string, cached bool) {
			t.Helper()
			before := f.CacheStats().Hits
			<-f.submit(Work{Owner: owner, Texts: []string{"Hi"}})
			if got := f.CacheStats().Hits > before; got != cached {
				t.Errorf("cached = %v", got)
			}
		}
		a := f.add("a", "m", echo)
		expect("ann", false)
		b := f.add("b", "m", echo)
		expect("ann", true)
		expect("bob", false)
		a()
		b()
		f.add("c", "m", echo)
		expect("ann", false)
	})
}

func TestAPatientBatchLeavesAsMuchForTheWholeFleet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, sizes := startFleet(t), make(chan int, 10)
		for i := range 10 {
			f.add(fmt.Sprint(i), "m", func(ctx context.Context, b *Batch) error {
				time.Sleep(time.Second)
				sizes <- len(b.Items)
				if b.Items[0].Text != "first" {
					<-ctx.Done()
				}
				return echo(ctx, b)
			})
		}
		synctest.Wait()
		f.submit(Work{Texts: []string{"first"}})
		time.Sleep(time.Millisecond)
		f.submit(Work{Terms: scheduler.Terms{Patience: 1000}, NoCache: true, Texts: strings.Fields(strings.Repeat("x ", 900))})
		for range 10 {
			<-sizes
		}
		synctest.Wait()
		waiting := f.Stats().Waiting
		if last := <-sizes; last > (waiting+last)/10+2 {
			t.Errorf("one of 10 slots took %d sentences, and left %d", last, waiting)
		}
	})
}

func TestAMemberNeedsNoLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startFleet(t)
		_, err := f.join(Member{
			Name:  "a",
			Offer: Offer{Slots: 1, Models: []Model{{Name: "m", Pairs: []Pair{{"en", "de"}}}}},
			Send:  func(ctx context.Context, a Assignment) error { return echo(ctx, a.Batch) },
		})
		if err != nil {
			t.Fatal(err)
		}
		if o := <-f.submit(Work{Texts: []string{"Hi"}}); o.Text != "Hi" {
			t.Errorf("outcome = %+v", o)
		}
		f.expectStatus("a")
	})
}
