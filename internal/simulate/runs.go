package simulate

import (
	"fmt"
	"math"
	"time"

	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/overlap"
)

const (
	maxTriggers = 2_000_000
	// drawnTriggers is how many a timeline can show apart.
	drawnTriggers = 64
)

// Counts say what became of some triggers. A replaced waiter counts as dropped.
type Counts struct {
	Started   int `json:"started"`
	Completed int `json:"completed"`
	Cancelled int `json:"cancelled"`
	Dropped   int `json:"dropped"`
}

// An Outcome is what a plan comes to.
type Outcome struct {
	Job    string         `json:"job,omitempty"`
	Policy overlap.Policy `json:"policy"`
	Limit  int            `json:"limit"`
	Counts
	// Running and Waiting are as they stand at the end, and HoursLeft is their work.
	Running   int     `json:"running"`
	Waiting   int     `json:"waiting"`
	HoursLeft float64 `json:"hours_left"`
	// HoursWasted is the work of the runs that were cancelled.
	HoursWasted float64 `json:"hours_wasted"`
	// PeakBacklog is the most runs that waited at once.
	PeakBacklog int `json:"peak_backlog"`
	// The output is as stale as the time since the start of the latest run that has
	// completed, or else since time zero.
	MaxStaleHours  float64       `json:"max_stale_hours"`
	MeanStaleHours float64       `json:"mean_stale_hours"`
	Schedules      []KindOutcome `json:"schedules,omitempty"`
	Warnings       []string      `json:"warnings,omitempty"`

	Timeline Timeline `json:"-"`
}

// A KindOutcome is the part of an outcome that is one schedule's.
type KindOutcome struct {
	Mode       jobspec.Mode `json:"mode"`
	TakesHours float64      `json:"takes_hours"`
	Measured   bool         `json:"measured"`
	Counts
}

type run struct {
	kind               int
	triggered, started time.Duration
	lane               int // in the timeline
}

// A player carries a plan out.
type player struct {
	plan    Plan
	now     time.Duration
	state   overlap.State[*run]
	running agenda[*run]

	counts      []Counts // by kind
	waiting     []int    // likewise
	peakBacklog int
	lastEmpty   time.Duration // when the waiting room last was
	wasted      float64       // in hours

	fresh, maxStale time.Duration // fresh is the start of the latest completed run
	staleArea       float64       // in hours²

	drawing *drawing
}

// Play carries the plan out for the given time. Triggers fall before its end. A run that
// ends at the instant of a trigger ends first, and one that is cancelled stops at once.
func Play(plan Plan, span time.Duration) (Outcome, error) {
	if span > maxSpan {
		return Outcome{}, fmt.Errorf("a simulation covers at most %.0f hours", maxSpan.Hours())
	}
	p, whole := play(plan, span, maxTriggers)
	if !whole {
		return Outcome{}, fmt.Errorf("that is more than %d triggers; simulate a shorter time", maxTriggers)
	}
	return p.outcome(), nil
}

// play stops early, and reports false, rather than pass the given number of triggers.
func play(plan Plan, span time.Duration, triggers int) (p *player, whole bool) {
	p = &player{plan: plan, counts: make([]Counts, len(plan.Kinds)), waiting: make([]int, len(plan.Kinds)), drawing: new(drawing)}
	n := 0
	for at, kind := range plan.Triggers {
		if at >= span {
			break
		}
		p.advance(at)
		if n == drawnTriggers {
			p.drawing.stop(p)
		}
		if n++; n > triggers {
			return p, false
		}
		p.waiting[kind]++
		p.carryOut(p.state.Arrive(&run{kind: kind, triggered: at}, plan.Rule))
		p.peakBacklog = max(p.peakBacklog, p.state.Waiting())
		p.drawing.backlog(at, p.state.Waiting())
	}
	p.advance(span)
	p.drawing.stop(p)
	return p, true
}

// advance moves the clock, completing the runs that end on the way.
func (p *player) advance(to time.Duration) {
	for p.running.endsBy(to) {
		at, r := p.running.pop()
		p.age(at)
		p.fresh = max(p.fresh, r.started)
		p.counts[r.kind].Completed++
		p.drawing.ended(r, at, Completed)
		p.carryOut(p.state.Leave(r))
		p.drawing.backlog(at, p.state.Waiting())
	}
	p.age(to)
}

func (p *player) age(to time.Duration) {
	p.staleArea += ((p.now - p.fresh).Hours() + (to - p.fresh).Hours()) / 2 * (to - p.now).Hours()
	p.now, p.maxStale = to, max(p.maxStale, to-p.fresh)
	if p.state.Waiting() == 0 {
		p.lastEmpty = to
	}
}

func (p *player) carryOut(orders []overlap.Order[*run]) {
	for _, order := range orders {
		r := order.Work
		switch counts := &p.counts[r.kind]; order.Action {
		case overlap.Start:
			counts.Started++
			p.waiting[r.kind]--
			r.started = p.now
			p.running.add(p.now+min(p.plan.Kinds[r.kind].Takes, maxSpan), r)
			p.drawing.started(r)
		case overlap.Cancel:
			counts.Cancelled++
			p.wasted += (p.now - r.started).Hours()
			p.running.remove(r)
			p.drawing.ended(r, p.now, Cancelled)
			p.carryOut(p.state.Leave(r))
		case overlap.Supersede, overlap.Drop:
			counts.Dropped++
			p.waiting[r.kind]--
			p.drawing.dropped(r)
		}
	}
}

func (p *player) outcome() Outcome {
	o := Outcome{
		Job: p.plan.Job, Policy: p.plan.Rule.Policy, Limit: p.plan.Rule.Limit,
		Running: p.state.Running(), Waiting: p.state.Waiting(), PeakBacklog: p.peakBacklog,
		HoursWasted: rounded(p.wasted), MaxStaleHours: rounded(p.maxStale.Hours()), MeanStaleHours: rounded(p.staleArea / p.now.Hours()),
		Timeline: p.drawing.timeline(p.plan),
	}
	for i, kind := range p.plan.Kinds {
		c := p.counts[i]
		o.Counts = Counts{o.Started + c.Started, o.Completed + c.Completed, o.Cancelled + c.Cancelled, o.Dropped + c.Dropped}
		o.HoursLeft += float64(p.waiting[i]) * kind.Takes.Hours()
		if kind.Mode != "" {
			o.Schedules = append(o.Schedules, KindOutcome{kind.Mode, rounded(kind.Takes.Hours()), kind.Measured, c})
		}
	}
	for _, d := range p.running {
		o.HoursLeft += (d.at - p.now).Hours()
	}
	o.HoursLeft = rounded(o.HoursLeft)
	return o
}

// rounded takes off what summing has added, and keeps hours good to a few milliseconds.
func rounded(x float64) float64 { return math.Round(x*1e6) / 1e6 }
