package native

import (
	"context"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/wake"
)

// maxPause is the longest that a lane stands still at a time. It earns that time back by
// running, so under a flood of less patient work it still gets an equal share of its core.
const maxPause = time.Second

// A core is one goroutine that computes, and the rows that it was given.
type core struct {
	load    load
	arrived wake.Signal

	mu    sync.Mutex
	inbox []*row

	lanes []*lane // by level. Only the core's goroutine touches them
}

func newCore() *core {
	return &core{arrived: wake.NewSignal()}
}

// submit hands over rows that are ranked, and counted in the core's load. It never blocks.
func (c *core) submit(rows []*row) {
	if len(rows) == 0 {
		return
	}
	c.mu.Lock()
	c.inbox = append(c.inbox, rows...)
	c.mu.Unlock()
	c.arrived.Notify()
}

// run computes until ctx ends or a pass panics, and returns the cause.
func (c *core) run(ctx context.Context) error {
	return panics.Catch(func() error { return c.compute(ctx) })
}

func (c *core) compute(ctx context.Context) error {
	c.start()
	defer c.stop()
	for ctx.Err() == nil {
		if !c.turn(time.Now) {
			_ = c.arrived.Wait(ctx) // The loop's condition sees the same error.
		}
	}
	return ctx.Err()
}

func (c *core) start() {
	for range levels {
		c.lanes = append(c.lanes, newLane(&c.load))
	}
}

func (c *core) stop() {
	for _, l := range c.lanes {
		l.stop()
	}
}

// turn runs one sublayer of the lane that is next, and reports whether any lane had work.
func (c *core) turn(now func() time.Time) bool {
	c.mu.Lock()
	arrived := c.inbox
	c.inbox = nil
	c.mu.Unlock()
	for _, r := range arrived {
		c.lanes[r.level()].add(r)
	}

	next := c.next()
	if next == nil {
		return false
	}
	start, rank := now(), next.rank
	next.resume()
	elapsed := now().Sub(start)
	for _, l := range c.lanes {
		switch {
		case l == next:
			l.paused = max(l.paused-elapsed, 0)
		case !l.isEmpty() && l.rank > rank:
			l.paused += elapsed
		}
	}
	return true
}

// next returns the lane with the lowest rank, unless another has stood still for too long.
func (c *core) next() (next *lane) {
	for _, l := range c.lanes {
		if !l.isEmpty() && (next == nil || l.rank < next.rank) {
			next = l
		}
	}
	for _, l := range c.lanes {
		if l.paused >= maxPause && l.paused > next.paused {
			next = l
		}
	}
	return next
}
