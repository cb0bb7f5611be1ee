package simulate

import (
	"fmt"
	"iter"
	"time"

	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/overlap"
)

// A Plan is the part of a recurring job that matters to overlap.
type Plan struct {
	Job  string
	Rule overlap.Rule
	// Kinds are its kinds of run, one for each schedule.
	Kinds []Kind
	// Triggers yields the time of each trigger, from zero on, and the index of its kind.
	Triggers iter.Seq2[time.Duration, int]
}

// A Kind is a kind of run.
type Kind struct {
	Mode  jobspec.Mode
	Takes time.Duration
	// Measured says that Takes comes from real runs.
	Measured bool
}

// Every returns the plan of a job that is triggered at an interval, from time zero.
func Every(interval, takes time.Duration, rule overlap.Rule) Plan {
	return Plan{Rule: rule, Kinds: []Kind{{Takes: takes}}, Triggers: func(yield func(time.Duration, int) bool) {
		for at := time.Duration(0); yield(at, 0); {
			at += min(interval, maxSpan)
		}
	}}
}

// PlanOf returns the plan of a configured job, from the given start. Takes returns how long a
// schedule's runs last, or zero if that is not known.
func PlanOf(job *jobspec.Job, start time.Time, takes func(jobspec.Schedule) (d time.Duration, measured bool)) Plan {
	plan := Plan{Job: job.Name, Rule: job.Rule}
	for _, s := range job.Schedules {
		kind := Kind{Mode: s.Mode}
		kind.Takes, kind.Measured = takes(s)
		plan.Kinds = append(plan.Kinds, kind)
	}
	plan.Triggers = func(yield func(time.Duration, int) bool) {
		table := job.Timetable(start, start.Add(-time.Nanosecond))
		for {
			next, ok := table.Next()
			if !ok || !yield(next.Sub(start), table.Advance(next)) {
				return
			}
		}
	}
	return plan
}

// Unknown returns an error if a kind of run has no known duration. Such a run is played as taking no time.
func (p Plan) Unknown() error {
	for i, kind := range p.Kinds {
		if kind.Takes == 0 {
			return fmt.Errorf(`job %s cannot be fully simulated: no %s run has completed yet, `+
				`and its schedule %d has no estimate such as "takes: 2h"`, p.Job, kind.Mode, i+1)
		}
	}
	return nil
}
