package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/internal/simulate"
)

const (
	defaultSimulatedSpan    = 7 * 24 * time.Hour
	defaultSimulatedWaiting = 100
	defaultSimulatedLimit   = 3 // for the policy parallel, when all five are compared
)

func (o *simulateOptions) simulateOne() (simulation, error) {
	if o.every == 0 || o.takes == 0 {
		return simulation{}, errors.New("--every and --takes go together, as in --every 3h --takes 7h")
	}
	if o.rule.Policy != "" {
		s, outcomes, err := o.simulatePlans([]simulate.Plan{simulate.Every(o.every, o.takes, o.overrideRule(overlap.Rule{Limit: 1}))})
		if err == nil {
			s.data = outcomes[0]
		}
		return s, err
	}
	var plans []simulate.Plan
	for _, policy := range overlap.Policies() {
		rule := overlap.Rule{Policy: policy, Limit: 1, MaxWaiting: cmp.Or(o.rule.MaxWaiting, defaultSimulatedWaiting)}
		if policy == overlap.Parallel {
			rule.Limit = cmp.Or(o.rule.Limit, defaultSimulatedLimit)
		}
		plans = append(plans, simulate.Every(o.every, o.takes, rule))
	}
	s, _, err := o.simulatePlans(plans)
	return s, err
}

// overrideRule returns the rule with the values that the flags set.
func (o *simulateOptions) overrideRule(rule overlap.Rule) overlap.Rule {
	return overlap.Rule{
		Policy:     cmp.Or(o.rule.Policy, rule.Policy),
		Limit:      cmp.Or(o.rule.Limit, rule.Limit),
		MaxWaiting: cmp.Or(o.rule.MaxWaiting, rule.MaxWaiting, defaultSimulatedWaiting),
	}
}

func (o *simulateOptions) simulateConfigured(file *configFile, stderr io.Writer) (simulation, error) {
	if err := o.loadJobs(file); err != nil {
		return simulation{}, err
	}
	start := o.start
	if start.IsZero() {
		start = nextMonday(time.Now())
	}
	var plans []simulate.Plan
	for _, spec := range o.jobs.Jobs {
		if len(spec.Schedules) == 0 {
			continue
		}
		plan, err := o.planOf(spec, start)
		if err := cmp.Or(err, plan.Unknown()); err != nil {
			return simulation{}, err
		}
		plan.Rule = o.overrideRule(plan.Rule)
		plans = append(plans, plan)
	}
	if len(plans) == 0 {
		return simulation{}, fmt.Errorf("%s has no job with a schedule", file.path)
	}
	fmt.Fprintf(stderr, "tarry: time 0 is %s\n", start.Format("Monday 2006-01-02 15:04 MST"))
	s, _, err := o.simulatePlans(plans)
	return s, err
}

func nextMonday(now time.Time) time.Time {
	days := 7 - (int(now.Weekday())+6)%7
	return time.Date(now.Year(), now.Month(), now.Day()+days, 0, 0, 0, 0, now.Location())
}

func (o *simulateOptions) simulatePlans(plans []simulate.Plan) (s simulation, outcomes []simulate.Outcome, err error) {
	span := cmp.Or(o.span, defaultSimulatedSpan)
	for _, plan := range plans {
		if err := plan.Rule.Validate(); err != nil {
			return s, nil, fmt.Errorf("%w; see --limit and --max-waiting", err)
		}
		outcome, err := simulate.Play(plan, span)
		if err != nil {
			return s, nil, err
		}
		outcome.Warnings = simulate.Warnings(plan)
		outcomes = append(outcomes, outcome)
		s.timelines = append(s.timelines, outcome.Timeline)
	}
	s.data = outcomes
	s.print = func(w io.Writer) error { return printOutcomes(w, span, outcomes) }
	return s, outcomes, nil
}

func formatHours(h float64) string {
	switch {
	case h == 0:
		return "0"
	case h >= 100: // This may overflow a Duration.
		return fmt.Sprintf("%.0fh", h)
	}
	return simulate.Short(time.Duration(h * float64(time.Hour)).Round(10 * time.Millisecond))
}

func printOutcomes(out io.Writer, span time.Duration, outcomes []simulate.Outcome) error {
	w := newTable(out)
	counts := func(c simulate.Counts) string {
		return fmt.Sprintf("%d\t%d\t%d\t%d", c.Started, c.Completed, c.Cancelled, c.Dropped)
	}
	fmt.Fprintf(w, "%s\n\n", simulate.Legend)
	fmt.Fprintf(w, "AFTER %s\tSTARTED\tCOMPLETED\tCANCELLED\tDROPPED\tWAITING\tLEFT\tWASTED\tPEAK BACKLOG\tSTALEST\n", simulate.Short(span))
	for _, o := range outcomes {
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\t%s\t%d\t%s\n", o.Timeline.Title, counts(o.Counts),
			o.Waiting, formatHours(o.HoursLeft), formatHours(o.HoursWasted), o.PeakBacklog, formatHours(o.MaxStaleHours))
		for _, s := range o.Schedules {
			source := "estimated"
			if s.Measured {
				source = "measured"
			}
			fmt.Fprintf(w, "  %s, %s %s\t%s\t\t\t\t\t\n", s.Mode, source, formatHours(s.TakesHours), counts(s.Counts))
		}
	}
	for _, o := range outcomes {
		for _, warning := range o.Warnings {
			fmt.Fprintf(w, "\nwarning: %s: %s.\n", o.Timeline.Title, warning)
		}
	}
	return w.Flush()
}
