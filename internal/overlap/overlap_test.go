package overlap

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Each step is "+work" for an arrival or "-work" for a leave, and then its commands.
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
			var commands []Command[string]
			if step[0] == '+' {
				commands = s.Arrive(step[1:2], rule)
			} else {
				commands = s.Leave(step[1:2])
			}
			got := step[:2]
			for _, cmd := range commands {
				got += " " + [...]string{Start: "start", Cancel: "cancel", Supersede: "supersede", Drop: "drop"}[cmd.Action] + " " + cmd.Work
			}
			if got != step {
				t.Errorf("%v: got %q, want %q", rule, got, step)
			}
		}
	}
}

// A checker follows the commands, and checks each.
type checker struct {
	State[int]
	rules            []Rule // by work
	running, waiting []int
	cancelled        map[int]bool
}

func (c *checker) apply(t *rapid.T, commands []Command[int]) {
	for _, cmd := range commands {
		waited := slices.Index(c.waiting, cmd.Work)
		switch {
		case cmd.Action == Cancel && slices.Contains(c.running, cmd.Work) && !c.cancelled[cmd.Work]:
			c.cancelled[cmd.Work] = true
			continue
		case cmd.Action == Cancel, waited < 0:
			t.Fatalf("command %+v with %v running and %v waiting", cmd, c.running, c.waiting)
		case cmd.Action == Start && (len(c.running) >= c.rules[cmd.Work].Limit || waited > 0 && cmd.Work != len(c.rules)-1):
			t.Fatalf("%d started with %v running and %v waiting", cmd.Work, c.running, c.waiting)
		case cmd.Action == Start:
			c.running = append(c.running, cmd.Work)
		}
		c.waiting = slices.Delete(c.waiting, waited, waited+1)
	}
	if c.Running() != len(c.running) || c.Waiting() != len(c.waiting) || len(c.waiting) > 3 ||
		len(c.waiting) > 0 && len(c.running) < c.rules[c.waiting[0]].Limit {
		t.Fatalf("state %+v, with %v running and %v waiting", c.State, c.running, c.waiting)
	}
}

func (c *checker) leave(t *rapid.T, work int) {
	is := func(w int) bool { return w == work }
	c.running, c.waiting = slices.DeleteFunc(c.running, is), slices.DeleteFunc(c.waiting, is)
	c.apply(t, c.Leave(work))
}

func TestTheGuaranteesHoldUnderAnyMixOfRules(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		c := &checker{cancelled: make(map[int]bool)}
		t.Repeat(map[string]func(*rapid.T){
			"arrive": func(t *rapid.T) {
				rule := Rule{rapid.SampledFrom(Policies()).Draw(t, "policy"), rapid.IntRange(1, 3).Draw(t, "limit"), 3}
				work := len(c.rules)
				c.rules, c.waiting = append(c.rules, rule), append(c.waiting, work)
				c.apply(t, c.Arrive(work, rule))
				if (rule.Policy == KeepLatest || rule.Policy == PreferNew) && !slices.Contains(c.running, work) && !slices.Equal(c.waiting, []int{work}) {
					t.Fatalf("the latest is %d, but %v wait", work, c.waiting)
				}
			},
			"leave": func(t *rapid.T) { c.leave(t, rapid.IntRange(-1, len(c.rules)-1).Draw(t, "work")) },
		})
		for len(c.running) > 0 {
			c.leave(t, c.running[0])
		}
		if len(c.waiting) > 0 {
			t.Fatalf("%v wait for nothing", c.waiting)
		}
	})
}
