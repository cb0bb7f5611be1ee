package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A drawing notes what a player does, until it is stopped.
type drawing struct {
	span    time.Duration // set when it is stopped
	stopped bool
	lanes   []lane
	drops   []Bar
	levels  []Bar // of the backlog
}

// A lane is runs that follow each other.
type lane struct {
	bars []Bar
	busy bool
}

func (d *drawing) started(r *run) {
	if d.stopped {
		return
	}
	if r.lane = slices.IndexFunc(d.lanes, func(l lane) bool { return !l.busy }); r.lane < 0 {
		r.lane, d.lanes = len(d.lanes), append(d.lanes, lane{})
	}
	d.lanes[r.lane].busy = true
}

func (d *drawing) ended(r *run, at time.Duration, mark Mark) {
	if !d.stopped {
		d.lanes[r.lane] = lane{bars: append(d.lanes[r.lane].bars, Bar{From: r.started, To: at, Mark: mark})}
	}
}

func (d *drawing) dropped(r *run) {
	if !d.stopped {
		d.drops = append(d.drops, Bar{From: r.triggered, To: r.triggered, Mark: Dropped})
	}
}

func (d *drawing) backlog(at time.Duration, waiting int) {
	if d.stopped {
		return
	}
	if n := len(d.levels); n > 0 {
		d.levels[n-1].To = at
	}
	d.levels = append(d.levels, Bar{From: at, To: at, Mark: Waiting, Level: waiting})
}

func (d *drawing) stop(p *player) {
	if d.stopped {
		return
	}
	for _, running := range p.running {
		d.ended(running.what, p.now, Unfinished)
	}
	d.backlog(p.now, 0)
	d.span, d.stopped = p.now, true
}

func (d *drawing) timeline(plan Plan) Timeline {
	t := Timeline{Title: plan.Rule.String(), Span: d.span}
	if plan.Job != "" {
		t.Title = fmt.Sprintf("%s (%v)", plan.Job, plan.Rule)
	}
	for _, l := range d.lanes {
		t.Rows = append(t.Rows, Row{Label: "runs", Bars: l.bars})
	}
	if peak := slices.MaxFunc(d.levels, func(a, b Bar) int { return cmp.Compare(a.Level, b.Level) }).Level; peak > 0 {
		t.Rows = append(t.Rows, Row{Label: "waiting", Bars: d.levels, Peak: peak})
	}
	if len(d.drops) > 0 {
		t.Rows = append(t.Rows, Row{Label: "dropped", Bars: d.drops})
	}
	return t
}
