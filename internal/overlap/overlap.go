// Package overlap decides what happens when new work arrives while the same work still runs.
//
// It is one state machine, with no goroutine, lock, I/O or clock, for stream keys,
// recurring jobs and the simulator. It guarantees that:
//   - Work starts only while less than its limit runs, cancelled work included.
//   - Work that waits starts in the order of its arrival, as soon as it may.
//   - No more waits than the waiting room holds, or than one under any other policy.
package overlap

import "slices"

// An Action is what must now be done with some work.
type Action uint8

const (
	// Start it. The state is owed a Leave when it ends.
	Start Action = iota + 1
	// Cancel it, for newer work. It counts as running until its Leave.
	Cancel
	// Supersede it: it waited, and newer work has taken its place. The state has forgotten it.
	Supersede
	// Drop it: it has just arrived, and has no place. The state has forgotten it.
	Drop
)

// An Order is an action, and the work that it is for.
type Order[T any] struct {
	Action Action
	Work   T
}

// A State is the running and waiting work of one key or job. The zero value is idle.
// Orders are returned after the state has changed, so carrying one out may call it again.
type State[T comparable] struct {
	running []runner[T] // the oldest first
	waiting []waiter[T] // likewise; the first cannot start yet
}

type runner[T any] struct {
	work      T
	cancelled bool
}

type waiter[T any] struct {
	work  T
	limit int
}

// Arrive adds work under a rule, which may differ from that of earlier work. If no order
// names the work, it waits.
func (s *State[T]) Arrive(work T, rule Rule) []Order[T] {
	var orders []Order[T]
	if rule.Policy == PreferNew || rule.Policy == KeepLatest {
		for _, w := range s.waiting {
			orders = append(orders, Order[T]{Supersede, w.work})
		}
		s.waiting = nil
	}
	if len(s.running) < rule.Limit {
		s.running = append(s.running, runner[T]{work: work})
		return append(orders, Order[T]{Start, work})
	}

	switch {
	case rule.Policy == Parallel, rule.Policy == PreferOld, rule.Policy == Wait && len(s.waiting) >= rule.MaxWaiting:
		return append(orders, Order[T]{Drop, work})
	case rule.Policy == PreferNew:
		orders = s.cancelDownTo(rule.Limit-1, orders)
	}
	s.waiting = append(s.waiting, waiter[T]{work, rule.Limit})
	return orders
}

// cancelDownTo cancels the oldest work until at most n will go on running.
func (s *State[T]) cancelDownTo(n int, orders []Order[T]) []Order[T] {
	for i := range s.running[:len(s.running)-n] {
		if r := &s.running[i]; !r.cancelled {
			r.cancelled = true
			orders = append(orders, Order[T]{Cancel, r.work})
		}
	}
	return orders
}

// Leave removes work that has ended, or that waits no longer. It may be work that the
// state has forgotten.
func (s *State[T]) Leave(work T) []Order[T] {
	if i := slices.IndexFunc(s.running, func(r runner[T]) bool { return r.work == work }); i >= 0 {
		s.running = slices.Delete(s.running, i, i+1)
	} else {
		s.waiting = slices.DeleteFunc(s.waiting, func(w waiter[T]) bool { return w.work == work })
	}

	var orders []Order[T]
	for len(s.waiting) > 0 && len(s.running) < s.waiting[0].limit {
		next := s.waiting[0].work
		s.waiting[0] = waiter[T]{}
		s.waiting, s.running = s.waiting[1:], append(s.running, runner[T]{work: next})
		orders = append(orders, Order[T]{Start, next})
	}
	return orders
}

// Running returns how much runs, cancelled work included.
func (s *State[T]) Running() int { return len(s.running) }

// Waiting returns how much waits. If nothing runs, nothing waits.
func (s *State[T]) Waiting() int { return len(s.waiting) }
