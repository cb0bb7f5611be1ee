package native

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const (
	short = "Good morning."
	long  = "The committee will meet again next week to discuss the budget, and its members hope to agree before the summer."
	bulk  = 1_000_000
)

func TestLessPatientWorkPassesAtTheNextSublayer(t *testing.T) {
	m := tiny(t)
	idle := alone(t, m, english(m, short, 0)).turn
	for _, pair := range [][2]int32{{-1, 0}, {-1, bulk}, {0, bulk}, {0, 50}, {100, bulk}} {
		// After 3 turns the passed rows are in the encoder, and after 60 in the decoder.
		for _, head := range []int{3, 60} {
			t.Run(fmt.Sprintf("%d passes %d after %d turns", pair[0], pair[1], head), func(t *testing.T) {
				r := newRig(t)
				var passed []*outcome
				for range 6 {
					passed = append(passed, r.submit(m, english(m, long, pair[1])))
				}
				for range head {
					r.turn()
				}
				if turns := r.await(t, r.submit(m, english(m, short, pair[0]))); turns != idle {
					t.Errorf("it took %d turns, and %d on an idle core", turns, idle)
				}
				if slices.ContainsFunc(passed, func(o *outcome) bool { return o.isDone }) {
					t.Error("a more patient row finished first")
				}
			})
		}
	}
}

func TestAPassedRowLosesNoWork(t *testing.T) {
	m := tiny(t)
	want := alone(t, m, english(m, long, bulk))
	r := newRig(t)
	passed, urgentTurns := r.submit(m, english(m, long, bulk)), 0
	for range 5 {
		for range 7 {
			r.turn()
		}
		urgentTurns += r.await(t, r.submit(m, english(m, short, -1)))
	}
	r.await(t, passed)
	if own := passed.turn - urgentTurns; own != want.turn || passed.Text != want.Text {
		t.Errorf("got %q in %d turns, want %q in %d", passed.Text, own, want.Text, want.turn)
	}
}

func TestARowIsPassedByNoMoreRowsThanItsPatience(t *testing.T) {
	const patience = 3
	m := tiny(t)
	r := newRig(t)
	patient, passes := r.submit(m, english(m, long, patience)), 0
	for {
		r.await(t, r.submit(m, english(m, short, 0)))
		if patient.isDone {
			break
		}
		passes++
	}
	if passes == 0 || passes > patience {
		t.Errorf("%d rows passed it, want 1 to %d", passes, patience)
	}
}

func TestUrgentRowsStartInOrderOfArrival(t *testing.T) {
	m := tiny(t)
	r := newRig(t)
	first := r.submit(m, english(m, short, -1))
	for range maxRows {
		r.submit(m, english(m, short, -9))
	}
	r.turn()
	if running := r.core.lanes[0].running; running[0] != first.row {
		t.Errorf("a row of patience %d has started first", running[0].Patience)
	}
}

func TestUnderAFloodOfUrgentWorkALaneGetsHalfOfTheCoreAfterMaxPause(t *testing.T) {
	m := tiny(t)
	own := alone(t, m, english(m, long, bulk)).turn
	r := newRig(t)
	passed := r.submit(m, english(m, long, bulk))
	for !passed.isDone {
		r.await(t, r.submit(m, english(m, short, -1)))
	}
	if want := int(maxPause/tick) + 2*own - 1; passed.turn != want {
		t.Errorf("it finished in turn %d, want %d", passed.turn, want)
	}
}

func TestACancelledRowLeavesBeforeItsNextToken(t *testing.T) {
	m := tiny(t)
	want := alone(t, m, english(m, long, 0))
	for _, head := range []int{0, 3, 40} {
		r := newRig(t)
		cancelled, other := r.submit(m, english(m, long, 0)), r.submit(m, english(m, long, 0))
		for range head {
			r.turn()
		}
		tokens := len(cancelled.row.sequence.Output)
		cancelled.row.cancelled.Store(true)
		r.await(t, other)
		if added := len(cancelled.row.sequence.Output) - tokens; !errors.Is(cancelled.Err, errCancelled) || added > 1 {
			t.Errorf("after %d turns: got %v and %d more tokens, want it cancelled", head, cancelled.Err, added)
		}
		if other.Text != want.Text {
			t.Errorf("after %d turns: its neighbor got %q, want %q", head, other.Text, want.Text)
		}
		if left := r.core.load.at(levels); left != (backlog{}) {
			t.Errorf("after %d turns: the idle core has the load %v", head, left)
		}
	}
}

func TestALaneStaysWithinItsBounds(t *testing.T) {
	m := tiny(t)
	for name, text := range map[string]string{"rows": "Yes.", "tokens": strings.Repeat(long+" ", 6)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var all []*outcome
			for range maxRows + 1 {
				all = append(all, r.submit(m, english(m, text, 0)))
			}
			for len(all[0].row.sequence.Output) == 0 {
				r.turn()
			}
			if got, want := len(r.core.lanes[1].running), min(maxRows, maxSourceTokens/all[0].row.tokens); got != want {
				t.Errorf("%d rows run, want %d", got, want)
			}
			for _, o := range all[:maxRows] {
				o.row.cancelled.Store(true)
			}
			if r.await(t, all[maxRows]); all[maxRows].Text == "" {
				t.Errorf("the row that waited got %+v", all[maxRows].Result)
			}
		})
	}
}

func TestRowsGoToTheCoreWithTheLeastWorkAhead(t *testing.T) {
	m := tiny(t)
	tr := Translator{cores: []*core{newCore(), newCore()}}
	for i, step := range []struct {
		text     string
		patience int32
		core     int
	}{{long, bulk, 0}, {short, bulk, 1}, {short, -1, 1}, {short, -1, 0}, {short, bulk, 1}} {
		r := newRow(m, english(m, step.text, step.patience), nil)
		tr.place([]*row{r})
		if !slices.Contains(tr.cores[step.core].inbox, r) {
			t.Errorf("row %d is not on core %d", i, step.core)
		}
	}
}

func TestEveryPatienceHasALane(t *testing.T) {
	for patience, want := range map[int32]int{math.MinInt32: 0, -1: 0, 0: 1, 1: 2, 9: 2, 10: 3, math.MaxInt32: levels - 1} {
		if got := (&row{Request: Request{Patience: patience}}).level(); got != want {
			t.Errorf("patience %d has level %d, want %d", patience, got, want)
		}
	}
}

func TestATranslationIsTheSameAloneInAnyBatchAndAfterPauses(t *testing.T) {
	type job struct {
		model *model
		Request
		want Result
	}
	var jobs []job
	words := strings.Fields(long)
	for _, m := range []*model{tiny(t), t5Small(t)} {
		for _, n := range []int{1, 2, 5, 9, len(words)} {
			req := english(m, strings.Join(words[:n], " "), 0)
			req.Align = true
			jobs = append(jobs, job{m, req, alone(t, m, req).Result})
		}
	}
	for seed := range uint64(3) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newRig(t)
		got := make(map[*outcome]job)
		for range 20 {
			j := jobs[random.IntN(len(jobs))]
			j.Patience, j.Align = []int32{-1, 0, bulk, bulk, bulk}[random.IntN(5)], random.IntN(4) > 0
			got[r.submit(j.model, j.Request)] = j
			for range random.IntN(30) {
				r.turn()
			}
		}
		for o, j := range got {
			r.await(t, o)
			if !j.Align {
				j.want.Alignments = nil
			}
			if !reflect.DeepEqual(o.Result, j.want) {
				t.Errorf("seed %d: %q became %+v, and alone %+v", seed, j.Text, o.Result, j.want)
			}
		}
	}
}
