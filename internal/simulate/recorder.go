package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A recorder records what a jobSimulator does as a timeline, until it is stopped.
type recorder struct {
	span    time.Duration // set when it is stopped
	stopped bool
	lanes   []lane
	drops   []Bar
	levels  []Bar // of the backlog
}

// A lane is a row of runs that do not overlap.
type lane struct {
	bars []Bar
	busy bool
}

func (rec *recorder) started(r *run) {
	if rec.stopped {
		return
	}
	r.lane = slices.IndexFunc(rec.lanes, func(l lane) bool { return !l.busy })
	if r.lane < 0 {
		r.lane = len(rec.lanes)
		rec.lanes = append(rec.lanes, lane{})
	}
	rec.lanes[r.lane].busy = true
}

func (rec *recorder) ended(r *run, at time.Duration, mark Mark) {
	if !rec.stopped {
		rec.lanes[r.lane] = lane{bars: append(rec.lanes[r.lane].bars, Bar{From: r.started, To: at, Mark: mark})}
	}
}

func (rec *recorder) dropped(r *run) {
	if !rec.stopped {
		rec.drops = append(rec.drops, Bar{From: r.triggered, To: r.triggered, Mark: Dropped})
	}
}

func (rec *recorder) backlog(at time.Duration, waiting int) {
	if rec.stopped {
		return
	}
	if n := len(rec.levels); n > 0 {
		rec.levels[n-1].To = at
	}
	rec.levels = append(rec.levels, Bar{From: at, To: at, Mark: Waiting, Level: waiting})
}

func (rec *recorder) stop(s *jobSimulator) {
	if rec.stopped {
		return
	}
	for _, running := range s.running {
		rec.ended(running.work, s.now, Unfinished)
	}
	rec.backlog(s.now, 0)
	rec.span = s.now
	rec.stopped = true
}

func (rec *recorder) timeline(plan Plan) Timeline {
	t := Timeline{Title: plan.Rule.String(), Span: rec.span}
	if plan.Job != "" {
		t.Title = fmt.Sprintf("%s (%v)", plan.Job, plan.Rule)
	}
	for _, l := range rec.lanes {
		t.Rows = append(t.Rows, Row{Label: "runs", Bars: l.bars})
	}
	if peak := slices.MaxFunc(rec.levels, func(a, b Bar) int { return cmp.Compare(a.Level, b.Level) }).Level; peak > 0 {
		t.Rows = append(t.Rows, Row{Label: "waiting", Bars: rec.levels, Peak: peak})
	}
	if len(rec.drops) > 0 {
		t.Rows = append(t.Rows, Row{Label: "dropped", Bars: rec.drops})
	}
	return t
}
