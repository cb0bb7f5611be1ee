package fleet

import (
	"context"
	"sync"
)

// A capacity counts the batches that a worker holds for an engine against that engine's slots.
type capacity struct {
	mu          sync.Mutex
	slots       map[class]int // how many each class may use; urgent batches may use them all
	held        map[class]int
	total       int       // the sum of held
	urgentPulls int       // how many wait on an empty queue; one may be left from the engine's previous run
	exclusive   bool      // a batch must run alone, so no other may start until none is held
	changed     sync.Cond // its lock is mu
}

func newCapacity() *capacity {
	c := &capacity{held: make(map[class]int)}
	c.changed.L = &c.mu
	return c
}

func (c *capacity) resize(slots map[class]int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slots = slots
	c.changed.Broadcast()
}

func (c *capacity) countUrgentPull(delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.urgentPulls += delta
	c.changed.Broadcast()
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
	stop := context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.changed.Broadcast()
	})
	defer stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	for ctx.Err() == nil && !holds() {
		c.changed.Wait()
	}
	return ctx.Err() == nil
}

// tryAcquire counts a batch if it fits. The caller must then call release.
func (c *capacity) tryAcquire(cl class, alone bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	fits := c.fits(cl)
	if fits {
		c.held[cl]++
		c.total++
		c.exclusive = alone
	}
	return fits
}

func (c *capacity) release(cl class) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[cl]--
	c.total--
	c.exclusive = c.exclusive && c.total > 0
	c.changed.Broadcast()
}

func (c *capacity) fits(cl class) bool {
	return !c.exclusive && c.total < c.slots[classUrgent] && c.held[cl] < c.slots[cl]
}
