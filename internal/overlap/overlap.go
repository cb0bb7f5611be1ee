// Package overlap decides what happens when new work arrives while the same work still runs.
//
// It is one state machine, with no goroutine, lock, I/O or clock. A stream's overlap keys,
// recurring jobs and the simulator all use it. It guarantees that:
//   - Work starts only while fewer than its limit are running. Cancelled work counts until it ends.
//   - Waiting work starts in order of arrival, as soon as it may.
//   - At most MaxWaiting pieces of work wait under the policy Wait, and at most one under the others.
package overlap

import "slices"

// An Action is what must now be done with some work.
type Action uint8

const (
	// Start means to start the work. The caller must call Leave when it ends.
	Start Action = iota + 1
	// Cancel means to stop the work in favour of newer work. It counts as running until its Leave.
	Cancel
	// Supersede means that newer work has replaced this waiting work. The state has forgotten it.
	Supersede
	// Drop means that there is no room for work that has just arrived. The state has forgotten it.
	Drop
)

// A Command is an action, and the work that it is for.
type Command[T any] struct {
	Action Action
	Work   T
}

// A State is the running and waiting work of one overlap key or job. The zero value is idle.
// Commands are returned after the state has changed, so carrying one out may call it again.
type State[T comparable] struct {
	running []runningWork[T] // the oldest first
	waiting []waitingWork[T] // the oldest first, which cannot start yet
}

type runningWork[T any] struct {
	work      T
	cancelled bool
}

type waitingWork[T any] struct {
	work  T
	limit int
}

// Arrive adds work under a rule, which may differ from that of earlier work. If no command
// names the work, it waits.
func (s *State[T]) Arrive(work T, rule Rule) []Command[T] {
	var commands []Command[T]
	if rule.Policy == PreferNew || rule.Policy == KeepLatest {
		for _, w := range s.waiting {
			commands = append(commands, Command[T]{Supersede, w.work})
		}
		s.waiting = nil
	}
	if len(s.running) < rule.Limit {
		s.running = append(s.running, runningWork[T]{work: work})
		return append(commands, Command[T]{Start, work})
	}

	switch {
	case rule.Policy == Parallel, rule.Policy == PreferOld, rule.Policy == Wait && len(s.waiting) >= rule.MaxWaiting:
		return append(commands, Command[T]{Drop, work})
	case rule.Policy == PreferNew:
		commands = s.cancelDownTo(rule.Limit-1, commands)
	}
	s.waiting = append(s.waiting, waitingWork[T]{work, rule.Limit})
	return commands
}

// cancelDownTo cancels the oldest work until at most n will go on running.
func (s *State[T]) cancelDownTo(n int, commands []Command[T]) []Command[T] {
	for i := range s.running[:len(s.running)-n] {
		if r := &s.running[i]; !r.cancelled {
			r.cancelled = true
			commands = append(commands, Command[T]{Cancel, r.work})
		}
	}
	return commands
}

// Leave removes work that has ended, or that waits no longer. It may be work that the
// state has forgotten.
func (s *State[T]) Leave(work T) []Command[T] {
	if i := slices.IndexFunc(s.running, func(r runningWork[T]) bool { return r.work == work }); i >= 0 {
		s.running = slices.Delete(s.running, i, i+1)
	} else {
		s.waiting = slices.DeleteFunc(s.waiting, func(w waitingWork[T]) bool { return w.work == work })
	}

	var commands []Command[T]
	for len(s.waiting) > 0 && len(s.running) < s.waiting[0].limit {
		next := s.waiting[0].work
		s.waiting[0] = waitingWork[T]{}
		s.waiting = s.waiting[1:]
		s.running = append(s.running, runningWork[T]{work: next})
		commands = append(commands, Command[T]{Start, next})
	}
	return commands
}

// Running returns how much runs, cancelled work included.
func (s *State[T]) Running() int { return len(s.running) }

// Waiting returns how much waits. If nothing runs, nothing waits.
func (s *State[T]) Waiting() int { return len(s.waiting) }
