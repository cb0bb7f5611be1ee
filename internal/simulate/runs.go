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
	s, whole := play(plan, span, maxTriggers)
	if !whole {
		return Outcome{}, fmt.Errorf("that is more than %d triggers; simulate a shorter time", maxTriggers)
	}
	return s.outcome(), nil
}

// play stops early, and reports false, rather than pass the given number of triggers.
func play(plan Plan, span time.Duration, triggers int) (s *jobSimulator, whole bool) {
	kinds := len(plan.Kinds)
	s = &jobSimulator{plan: plan, counts: make([]Counts, kinds), waiting: make([]int, kinds), recorder: new(recorder)}
	n := 0
	for at, kind := range plan.Triggers {
		if at >= span {
			break
		}
		s.advance(at)
		if n == drawnTriggers {
			s.recorder.stop(s)
		}
		n++
		if n > triggers {
			return s, false
		}
		s.waiting[kind]++
		s.apply(s.state.Arrive(&run{kind: kind, triggered: at}, plan.Rule))
		s.peakBacklog = max(s.peakBacklog, s.state.Waiting())
		s.recorder.backlog(at, s.state.Waiting())
	}
	s.advance(span)
	s.recorder.stop(s)
	return s, true
}

// advance moves the clock, completing the runs that end on the way.
func (s *jobSimulator) advance(to time.Duration) {
	for s.running.endsBy(to) {
		at, r := s.running.pop()
		s.setClock(at)
		s.outputTime = max(s.outputTime, r.started)
		s.counts[r.kind].Completed++
		s.recorder.ended(r, at, Completed)
		s.apply(s.state.Leave(r))
		s.recorder.backlog(at, s.state.Waiting())
	}
	s.setClock(to)
}

func (s *jobSimulator) setClock(to time.Duration) {
	s.staleArea += ((s.now - s.outputTime).Hours() + (to - s.outputTime).Hours()) / 2 * (to - s.now).Hours()
	s.maxStale = max(s.maxStale, to-s.outputTime)
	s.now = to
	if s.state.Waiting() == 0 {
		s.lastEmpty = to
	}
}

func (s *jobSimulator) apply(commands []overlap.Command[*run]) {
	for _, command := range commands {
		r := command.Work
		counts := &s.counts[r.kind]
		switch command.Action {
		case overlap.Start:
			counts.Started++
			s.waiting[r.kind]--
			r.started = s.now
			s.running.add(s.now+min(s.plan.Kinds[r.kind].Takes, maxSpan), r)
			s.recorder.started(r)
		case overlap.Cancel:
			counts.Cancelled++
			s.wasted += (s.now - r.started).Hours()
			s.running.remove(r)
			s.recorder.ended(r, s.now, Cancelled)
			s.apply(s.state.Leave(r))
		case overlap.Supersede, overlap.Drop:
			counts.Dropped++
			s.waiting[r.kind]--
			s.recorder.dropped(r)
		}
	}
}

func (s *jobSimulator) outcome() Outcome {
	o := Outcome{
		Job: s.plan.Job, Policy: s.plan.Rule.Policy, Limit: s.plan.Rule.Limit,
		Running: s.state.Running(), Waiting: s.state.Waiting(), PeakBacklog: s.peakBacklog,
		HoursWasted: rounded(s.wasted), MaxStaleHours: rounded(s.maxStale.Hours()),
		MeanStaleHours: rounded(s.staleArea / s.now.Hours()), Timeline: s.recorder.timeline(s.plan),
	}
	for i, kind := range s.plan.Kinds {
		c := s.counts[i]
		o.Started += c.Started
		o.Completed += c.Completed
		o.Cancelled += c.Cancelled
		o.Dropped += c.Dropped
		o.HoursLeft += float64(s.waiting[i]) * kind.Takes.Hours()
		if kind.Mode != "" {
			takes := rounded(kind.Takes.Hours())
			o.Schedules = append(o.Schedules, KindOutcome{Mode: kind.Mode, TakesHours: takes, Measured: kind.Measured, Counts: c})
		}
	}
	for _, end := range s.running {
		o.HoursLeft += (end.at - s.now).Hours()
	}
	o.HoursLeft = rounded(o.HoursLeft)
	return o
}

// rounded removes floating-point noise, and keeps hours accurate to a few milliseconds.
func rounded(x float64) float64 { return math.Round(x*1e6) / 1e6 }
