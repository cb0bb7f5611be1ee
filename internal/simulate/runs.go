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
	// drawnTriggers is how many triggers a timeline has room for.
	drawnTriggers = 64
)

// Counts say what became of some triggers. A waiting run that is superseded counts as dropped.
type Counts struct {
	Started   int `json:"started"`
	Completed int `json:"completed"`
	Cancelled int `json:"cancelled"`
	Dropped   int `json:"dropped"`
}

// An Outcome is the result of simulating a plan.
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

// A jobSimulator plays a plan.
type jobSimulator struct {
	plan    Plan
	now     time.Duration
	state   overlap.State[*run]
	running eventQueue[*run]

	counts      []Counts // by kind
	waiting     []int    // by kind
	peakBacklog int
	lastEmpty   time.Duration // the latest time at which nothing waited
	wasted      float64       // in hours

	outputTime time.Duration // the start of the latest completed run
	maxStale   time.Duration
	staleArea  float64 // the integral of staleness over time, in hours²

	recorder *recorder
}

// Play simulates the plan for the given time. Triggers fall before its end. A run that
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
func play(plan Plan, span time.Duration, triggers int) (p *jobSimulator, whole bool) {
	kinds := len(plan.Kinds)
	p = &jobSimulator{plan: plan, counts: make([]Counts, kinds), waiting: make([]int, kinds), recorder: new(recorder)}
	n := 0
	for at, kind := range plan.Triggers {
		if at >= span {
			break
		}
		p.advance(at)
		if n == drawnTriggers {
			p.recorder.stop(p)
		}
		n++
		if n > triggers {
			return p, false
		}
		p.waiting[kind]++
		p.apply(p.state.Arrive(&run{kind: kind, triggered: at}, plan.Rule))
		p.peakBacklog = max(p.peakBacklog, p.state.Waiting())
		p.recorder.backlog(at, p.state.Waiting())
	}
	p.advance(span)
	p.recorder.stop(p)
	return p, true
}

// advance moves the clock, completing the runs that end on the way.
func (p *jobSimulator) advance(to time.Duration) {
	for p.running.endsBy(to) {
		at, r := p.running.pop()
		p.setClock(at)
		p.outputTime = max(p.outputTime, r.started)
		p.counts[r.kind].Completed++
		p.recorder.ended(r, at, Completed)
		p.apply(p.state.Leave(r))
		p.recorder.backlog(at, p.state.Waiting())
	}
	p.setClock(to)
}

func (p *jobSimulator) setClock(to time.Duration) {
	p.staleArea += ((p.now - p.outputTime).Hours() + (to - p.outputTime).Hours()) / 2 * (to - p.now).Hours()
	p.maxStale = max(p.maxStale, to-p.outputTime)
	p.now = to
	if p.state.Waiting() == 0 {
		p.lastEmpty = to
	}
}

func (p *jobSimulator) apply(commands []overlap.Command[*run]) {
	for _, command := range commands {
		r := command.Work
		switch counts := &p.counts[r.kind]; command.Action {
		case overlap.Start:
			counts.Started++
			p.waiting[r.kind]--
			r.started = p.now
			p.running.add(p.now+min(p.plan.Kinds[r.kind].Takes, maxSpan), r)
			p.recorder.started(r)
		case overlap.Cancel:
			counts.Cancelled++
			p.wasted += (p.now - r.started).Hours()
			p.running.remove(r)
			p.recorder.ended(r, p.now, Cancelled)
			p.apply(p.state.Leave(r))
		case overlap.Supersede, overlap.Drop:
			counts.Dropped++
			p.waiting[r.kind]--
			p.recorder.dropped(r)
		}
	}
}

func (p *jobSimulator) outcome() Outcome {
	o := Outcome{
		Job: p.plan.Job, Policy: p.plan.Rule.Policy, Limit: p.plan.Rule.Limit,
		Running: p.state.Running(), Waiting: p.state.Waiting(), PeakBacklog: p.peakBacklog,
		HoursWasted: rounded(p.wasted), MaxStaleHours: rounded(p.maxStale.Hours()),
		MeanStaleHours: rounded(p.staleArea / p.now.Hours()), Timeline: p.recorder.timeline(p.plan),
	}
	for i, kind := range p.plan.Kinds {
		c := p.counts[i]
		o.Started += c.Started
		o.Completed += c.Completed
		o.Cancelled += c.Cancelled
		o.Dropped += c.Dropped
		o.HoursLeft += float64(p.waiting[i]) * kind.Takes.Hours()
		if kind.Mode != "" {
			takes := rounded(kind.Takes.Hours())
			o.Schedules = append(o.Schedules, KindOutcome{Mode: kind.Mode, TakesHours: takes, Measured: kind.Measured, Counts: c})
		}
	}
	for _, d := range p.running {
		o.HoursLeft += (d.at - p.now).Hours()
	}
	o.HoursLeft = rounded(o.HoursLeft)
	return o
}

// rounded removes floating-point noise, and keeps hours accurate to a few milliseconds.
func rounded(x float64) float64 { return math.Round(x*1e6) / 1e6 }
