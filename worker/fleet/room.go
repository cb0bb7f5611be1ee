package fleet

import (
	"context"
	"sync"
)

// A room counts the batches that a post holds against its engine's slots.
type room struct {
	mu             sync.Mutex
	slots, express int
	urgent, other  int
	shut           bool          // by a batch that must be alone, until the room is empty
	grown          chan struct{} // closed when there may be more room; nil if nobody waits
}

func (r *room) resize(slots, express int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.slots, r.express = slots, express
	r.wake()
}

// await reports whether there is room for a batch, once there is or ctx has ended.
func (r *room) await(ctx context.Context, urgent bool) bool {
	return r.until(ctx, func() bool { return r.fits(urgent) })
}

// awaitSolitude blocks a batch that has entered alone until the others have left, or ctx ends.
func (r *room) awaitSolitude(ctx context.Context) {
	r.until(ctx, func() bool { return r.urgent+r.other == 1 })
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
func (r *room) enter(urgent, alone bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	fits := r.fits(urgent)
	if fits {
		r.count(urgent, +1)
		r.shut = alone
	}
	return fits
}

func (r *room) leave(urgent bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count(urgent, -1)
	r.shut = r.shut && r.urgent+r.other > 0
	r.wake()
}

func (r *room) fits(urgent bool) bool {
	return !r.shut && r.urgent+r.other < r.slots+r.express && (urgent || r.other < r.slots)
}

func (r *room) count(urgent bool, delta int) {
	if urgent {
		r.urgent += delta
	} else {
		r.other += delta
	}
}

func (r *room) wake() {
	if r.grown != nil {
		close(r.grown)
		r.grown = nil
	}
}
