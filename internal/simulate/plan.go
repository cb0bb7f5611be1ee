package simulate

import (
	"fmt"
	"iter"
	"time"

	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/overlap"
)

// A Plan is a recurring job, as far as overlap goes.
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

// PlanOf returns the plan of a configured job, from the given start. Measured returns how
// long a mode's real runs take, or zero; that beats a schedule's estimate.
func PlanOf(job *jobspec.Job, start time.Time, measured func(jobspec.Mode) time.Duration) (Plan, error) {
	plan := Plan{Job: job.Name, Rule: job.Rule}
	for i, s := range job.Schedules {
		kind := Kind{Mode: s.Mode, Takes: s.Takes}
		if took := measured(s.Mode); took > 0 {
			kind.Takes, kind.Measured = took, true
		}
		if kind.Takes == 0 {
			return Plan{}, fmt.Errorf("job %s cannot be simulated: no %s run has completed yet, and its schedule %d has no estimate such as \"takes: 2h\"", job.Name, s.Mode, i+1)
		}
		plan.Kinds = append(plan.Kinds, kind)
	}
	plan.Triggers = func(yield func(time.Duration, int) bool) {
		table := job.Timetable(start, start.Add(-time.Nanosecond))
		for next, ok := table.Next(); ok && yield(next.Sub(start), table.Advance(next)); {
			next, ok = table.Next()
		}
	}
	return plan, nil
}
