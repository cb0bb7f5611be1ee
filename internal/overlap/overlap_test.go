package overlap

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Each step is "+work" for an arrival or "-work" for a leave, and then its orders.
func TestEachPolicyAtItsLimit(t *testing.T) {
	for rule, script := range map[Rule]string{
		{Parallel, 2, 0}:   "+a start a; +b start b; +c drop c; -a; +d start d",
		{PreferOld, 1, 0}:  "+a start a; +b drop b; -b; +c drop c; -a; +d start d",
		{Wait, 1, 2}:       "+a start a; +b; +c; +d drop d; -b; +e; -a start c; -c start e",
		{KeepLatest, 1, 0}: "+a start a; +b; +c supersede b; -a start c; -c",
		{PreferNew, 1, 0}:  "+a start a; +b cancel a; +c supersede b; -a start c; +d cancel c",
		{PreferNew, 2, 0}:  "+a start a; +b start b; +c cancel a; +d supersede c; -a start d; +e cancel b",
	} {
		var s State[string]
		for step := range strings.SplitSeq(script, "; ") {
			var orders []Order[string]
			if step[0] == '+' {
				orders = s.Arrive(step[1:2], rule)
			} else {
				orders = s.Leave(step[1:2])
			}
			got := step[:2]
			for _, o := range orders {
				got += " " + [...]string{Start: "start", Cancel: "cancel", Supersede: "supersede", Drop: "drop"}[o.Action] + " " + o.Work
			}
			if got != step {
				t.Errorf("%v: got %q, want %q", rule, got, step)
			}
		}
	}
}

// A ledger follows the orders, and checks each.
type ledger struct {
	State[int]
	rules            []Rule // by work
	running, waiting []int
	cancelled        map[int]bool
}

func (l *ledger) carryOut(t *rapid.T, orders []Order[int]) {
	for _, o := range orders {
		waited := slices.Index(l.waiting, o.Work)
		switch {
		case o.Action == Cancel && slices.Contains(l.running, o.Work) && !l.cancelled[o.Work]:
			l.cancelled[o.Work] = true
			continue
		case o.Action == Cancel, waited < 0:
			t.Fatalf("order %+v with %v running and %v waiting", o, l.running, l.waiting)
		case o.Action == Start && (len(l.running) >= l.rules[o.Work].Limit || waited > 0 && o.Work != len(l.rules)-1):
			t.Fatalf("%d started with %v running and %v waiting", o.Work, l.running, l.waiting)
		case o.Action == Start:
			l.running = append(l.running, o.Work)
		}
		l.waiting = slices.Delete(l.waiting, waited, waited+1)
	}
	if l.Running() != len(l.running) || l.Waiting() != len(l.waiting) || len(l.waiting) > 3 ||
		len(l.waiting) > 0 && len(l.running) < l.rules[l.waiting[0]].Limit {
		t.Fatalf("state %+v, with %v running and %v waiting", l.State, l.running, l.waiting)
	}
}

func (l *ledger) leave(t *rapid.T, work int) {
	is := func(w int) bool { return w == work }
	l.running, l.waiting = slices.DeleteFunc(l.running, is), slices.DeleteFunc(l.waiting, is)
	l.carryOut(t, l.Leave(work))
}

func TestTheGuaranteesHoldUnderAnyMixOfRules(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		l := &ledger{cancelled: make(map[int]bool)}
		t.Repeat(map[string]func(*rapid.T){
			"arrive": func(t *rapid.T) {
				rule := Rule{rapid.SampledFrom(Policies()).Draw(t, "policy"), rapid.IntRange(1, 3).Draw(t, "limit"), 3}
				work := len(l.rules)
				l.rules, l.waiting = append(l.rules, rule), append(l.waiting, work)
				l.carryOut(t, l.Arrive(work, rule))
				if (rule.Policy == KeepLatest || rule.Policy == PreferNew) && !slices.Contains(l.running, work) && !slices.Equal(l.waiting, []int{work}) {
					t.Fatalf("the latest is %d, but %v wait", work, l.waiting)
				}
			},
			"leave": func(t *rapid.T) { l.leave(t, rapid.IntRange(-1, len(l.rules)-1).Draw(t, "work")) },
		})
		for len(l.running) > 0 {
			l.leave(t, l.running[0])
		}
		if len(l.waiting) > 0 {
			t.Fatalf("%v wait for nothing", l.waiting)
		}
	})
}
