package simulate

import (
	"fmt"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/overlap"
)

// A plan is judged on a year, or on judgedTriggers triggers if those come sooner.
const (
	judgedSpan     = 365 * day
	judgedTriggers = 600_000 // more than a year has minutes

	// Runs count as never completing if fewer than one in neverRatio do. A night that daylight
	// saving lengthens may let one through.
	neverRatio = 20
)

// Warnings says in plain words whether some of the plan's runs never complete, or its backlog
// only grows.
func Warnings(plan Plan) []string {
	s, _ := play(plan, judgedSpan, judgedTriggers)
	var warnings []string
	for i, kind := range plan.Kinds {
		runs, c := strings.TrimSpace(string(kind.Mode)+" runs"), s.counts[i]
		switch {
		case c.Completed*neverRatio < c.Cancelled:
			warnings = append(warnings, fmt.Sprintf(
				"its %s never complete: one takes %s, and prefer-new cancels it for the next trigger before that. "+
					"Use prefer-old or keep-latest, or trigger it less often", runs, kind.describe()))
		case c.Started == 0 && c.Dropped > 0:
			warnings = append(warnings, fmt.Sprintf(
				"its %s never complete, because none starts: at each of their triggers another run is in the way, and %s drops them. "+
					"Move schedule %d to a time when the job is idle", runs, plan.Rule.Policy, i+1))
		}
	}
	if plan.Rule.Policy == overlap.Wait && s.state.Waiting() > 0 && s.lastEmpty < s.now/2 {
		var takes []string
		for _, kind := range plan.Kinds {
			takes = append(takes, kind.describe())
		}
		warnings = append(warnings, fmt.Sprintf(
			"its backlog only grows: runs take %s, and are triggered faster than they end. Once %d wait, more are dropped. "+
				"Use keep-latest, raise the limit, or trigger it less often", strings.Join(takes, " and "), plan.Rule.MaxWaiting))
	}
	return warnings
}

func (k Kind) describe() string {
	if k.Measured {
		return Short(k.Takes) + " (measured)"
	}
	return Short(k.Takes)
}

// Short writes a duration as people do: 7h, 1h30m, 2.5s.
func Short(d time.Duration) string {
	switch {
	case d >= time.Hour:
		d = d.Round(time.Minute)
	case d >= time.Minute:
		d = d.Round(time.Second)
	case d >= time.Millisecond:
		d = d.Round(time.Millisecond)
	}
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
