package fleet

import (
	"context"
	"sync"
)

// slotCounts is how many slots of each sort an engine has.
type slotCounts struct{ ordinary, express, reserved int }

// A capacity counts the batches that a worker holds for an engine against that engine's slots.
type capacity struct {
	mu          sync.Mutex
	slots       slotCounts
	held        map[class]int
	total       int           // the sum of held
	urgentPulls int           // how many wait on an empty queue; one may be left from the engine's previous run
	exclusive   bool          // a batch must run alone, so no other may start until none is held
	changed     chan struct{} // closed when a wait may be over; nil if nobody waits
}

func (c *capacity) resize(slots slotCounts) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slots = slots
	c.broadcast()
}

func (c *capacity) countUrgentPull(delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.urgentPulls += delta
	c.broadcast()
}

// waitForSlot blocks until a batch of the class would fit, and returns false if ctx ends first.
// Urgent batches go first, so the other classes also wait until the urgent queue is known to be empty.
func (c *capacity) waitForSlot(ctx context.Context, cl class) bool {
	return c.waitUntil(ctx, func() bool { return c.fits(cl) && (cl == classUrgent || c.urgentPulls > 0) })
}

// waitUntilAlone blocks until the caller's batch is the only one that is held, or ctx ends.
func (c *capacity) waitUntilAlone(ctx context.Context) {
	c.waitUntil(ctx, func() bool { return c.total == 1 })
}

func (c *capacity) waitUntil(ctx context.Context, holds func() bool) bool {
	for ctx.Err() == nil {
		c.mu.Lock()
		if holds() {
			c.mu.Unlock()
			return true
		}
		if c.changed == nil {
			c.changed = make(chan struct{})
		}
		changed := c.changed
		c.mu.Unlock()

		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

// tryAcquire counts a batch if it fits. The caller must then call release.
func (c *capacity) tryAcquire(cl class, alone bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	fits := c.fits(cl)
	if fits {
		c.count(cl, +1)
		c.exclusive = alone
	}
	return fits
}

func (c *capacity) release(cl class) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count(cl, -1)
	c.exclusive = c.exclusive && c.total > 0
	c.broadcast()
}

func (c *capacity) fits(cl class) bool {
	switch {
	case c.exclusive || c.total >= c.slots.ordinary+c.slots.express+c.slots.reserved:
		return false
	case cl == classReserved:
		return c.held[cl] < c.slots.reserved
	case cl == classOther:
		return c.held[cl] < c.slots.ordinary
	}
	return true
}

func (c *capacity) count(cl class, delta int) {
	c.held[cl] += delta
	c.total += delta
}

func (c *capacity) broadcast() {
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}
