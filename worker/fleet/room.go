package fleet

import (
	"context"
	"sync"
)

// slotCounts is how many slots of each sort an engine has.
type slotCounts struct{ ordinary, express, reserved int }

// A room counts the batches that a post holds against its engine's slots.
type room struct {
	mu          sync.Mutex
	slots       slotCounts
	held        map[class]int
	total       int           // the sum of held
	urgentPulls int           // those that wait on an empty queue; one of the engine's previous run may be left
	shut        bool          // by a batch that must be alone, until the room is empty
	grown       chan struct{} // closed when there may be more room; nil if nobody waits
}

func (r *room) resize(slots slotCounts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.slots = slots
	r.wake()
}

func (r *room) countUrgentPull(delta int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.urgentPulls += delta
	r.wake()
}

// await reports whether there is room for a batch, once there is or ctx has ended. Urgent
// batches have the first claim, so the others wait until that queue is known to be empty.
func (r *room) await(ctx context.Context, c class) bool {
	return r.until(ctx, func() bool { return r.fits(c) && (c == classUrgent || r.urgentPulls > 0) })
}

// awaitSolitude blocks a batch that has entered alone until the others have left, or ctx ends.
func (r *room) awaitSolitude(ctx context.Context) {
	r.until(ctx, func() bool { return r.total == 1 })
}

func (r *room) until(ctx context.Context, holds func() bool) bool {
	for ctx.Err() == nil {
		r.mu.Lock()
		if holds() {
			r.mu.Unlock()
			return true
		}
		if r.grown == nil {
			r.grown = make(chan struct{})
		}
		grown := r.grown
		r.mu.Unlock()

		select {
		case <-grown:
		case <-ctx.Done():
		}
	}
	return false
}

// enter counts a batch if it fits. The caller then owes the room a leave.
func (r *room) enter(c class, alone bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	fits := r.fits(c)
	if fits {
		r.count(c, +1)
		r.shut = alone
	}
	return fits
}

func (r *room) leave(c class) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count(c, -1)
	r.shut = r.shut && r.total > 0
	r.wake()
}

func (r *room) fits(c class) bool {
	switch {
	case r.shut || r.total >= r.slots.ordinary+r.slots.express+r.slots.reserved:
		return false
	case c == classReserved:
		return r.held[c] < r.slots.reserved
	case c == classOther:
		return r.held[c] < r.slots.ordinary
	}
	return true
}

func (r *room) count(c class, delta int) {
	r.held[c] += delta
	r.total += delta
}

func (r *room) wake() {
	if r.grown != nil {
		close(r.grown)
		r.grown = nil
	}
}
