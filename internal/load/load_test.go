package load

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// oneAtATime is a first-come, first-served target that takes 100 ms a sentence.
func oneAtATime() Target {
	busy := make(chan struct{}, 1)
	return func(ctx context.Context, text string, _ int32) (Reply, error) {
		busy <- struct{}{}
		defer func() { <-busy }()
		switch {
		case !sleepUntil(ctx, time.Now().Add(100*time.Millisecond)):
			return Reply{}, ctx.Err()
		case text == "refuse":
			return Reply{}, ErrRefused
		case text == "break":
			return Reply{}, errors.New("broken")
		}
		return Reply{Text: strings.ToUpper(text)}, nil
	}
}

func play(t *testing.T, plan Plan) (report Report, err error) {
	synctest.Test(t, func(t *testing.T) {
		target := oneAtATime()
		report, err = Run(t.Context(), plan, target, target)
	})
	return report, err
}

func TestBulkWorkGoesThroughTheSentencesOnce(t *testing.T) {
	r, err := play(t, Plan{Sentences: []string{"a", "b", "refuse", "c"}, Outstanding: 2})
	if err != nil || r.Seconds != 0.4 || r.PerSecond != 7.5 || r.Bulk.Failed != 1 || r.Bulk.Latency.Max != 200 ||
		!slices.Equal(r.Translations, []string{"A", "B", "", "C"}) {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestArrivalsKeepTheirPaceWhenTheTargetCannot(t *testing.T) {
	r, err := play(t, Plan{Sentences: []string{"a"}, Classes: []Class{{Rate: 20}}, Even: true, Duration: 1010 * time.Millisecond})
	// The kth arrives at 50k ms and is done at 50 + 100k ms.
	want := Summary{Count: 20, Mean: 575, P50: 550, P95: 1000, P99: 1050, Max: 1050}
	if err != nil || r.Classes[0].Latency != want || r.Seconds != 2.05 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestRandomArrivalsHaveTheRateAndCollide(t *testing.T) {
	r, err := play(t, Plan{Sentences: []string{"a"}, Classes: []Class{{Rate: 5}}, Duration: 1000 * time.Second})
	// By the Pollaczek-Khinchine formula, the mean wait at half load is half the service time.
	if got := r.Classes[0]; err != nil || math.Abs(got.PerSecond-5) > 0.2 || math.Abs(got.Latency.Mean-150) > 8 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestARunFailsWithItsCause(t *testing.T) {
	for want, plan := range map[string]Plan{
		"broken":          {Sentences: []string{"a", "break"}, Outstanding: 1, Duration: time.Hour},
		"no sentence to":  {Outstanding: 1},
		"at most 1 words": {Sentences: []string{"a b"}, Classes: []Class{{Rate: 1, Words: 1}}},
		"at most 50000":   {Sentences: []string{"a"}, Outstanding: maxUnanswered + 1},
	} {
		if _, err := play(t, plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestParseClass(t *testing.T) {
	if c, err := ParseClass("patience=-1, rate=0.5,words=8"); err != nil || c != (Class{-1, 0.5, 8}) {
		t.Errorf("got %+v, %v", c, err)
	}
	for _, bad := range []string{"", "-1", "patience=1", "rate=0", "rate=NaN", "rate=1e9", "rate=1,words=-1", "rate=1,patience=3000000000"} {
		if c, err := ParseClass(bad); err == nil {
			t.Errorf("%q gave %+v", bad, c)
		}
	}
}

func FuzzParseClass(f *testing.F) {
	f.Add("patience=-1,rate=2,words=8")
	f.Fuzz(func(t *testing.T, s string) {
		if c, err := ParseClass(s); err == nil && (c.Gaps(0, true)() <= 0 || c.Words < 0) {
			t.Errorf("%q gave %+v", s, c)
		}
	})
}

func TestOnlyWhatIsDueBeforeTheBulkWorkDrainsIsUnderLoad(t *testing.T) {
	r, err := play(t, Plan{Sentences: slices.Repeat([]string{"a"}, 8), Outstanding: 5, Classes: []Class{{Rate: 4}}, Even: true})
	// The first bulk sender finds nothing to send at 400 ms.
	if got := r.Classes[0]; err != nil || got.Latency.Count != 3 || !slices.Equal(got.UnderLoad, []time.Duration{550 * time.Millisecond}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
