package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// A Scheduler is a bounded queue of sentences, safe for concurrent use.
type Scheduler[T any] struct {
	mu      sync.Mutex
	core    *core[T]
	free    []Slot          // express, then reserved, then the longest free; none can serve a waiting sentence
	takers  []chan Batch[T] // by free slot; each holds one, so that handing over never blocks
	wrapped chan struct{}   // closed when the counter restarts; nil if no admission waits for that
}

// New returns an empty scheduler.
func New[T any](cfg Config) (*Scheduler[T], error) {
	c, err := newCore[T](cfg)
	if err != nil {
		return nil, err
	}
	return &Scheduler[T]{core: c}, nil
}

// Admit queues the whole group, or returns [ErrFull], [ErrTooMany] or ctx's error.
//
// It blocks only when the sequence numbers are used up, until nothing waits or runs.
// So a caller that holds an unfinished sentence must not call it.
func (s *Scheduler[T]) Admit(ctx context.Context, terms Terms, group []Sentence[T]) error {
	for {
		wrapped, err := s.tryAdmit(terms, group)
		if wrapped == nil {
			return err
		}
		select {
		case <-wrapped:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Scheduler[T]) tryAdmit(terms Terms, group []Sentence[T]) (wrapped <-chan struct{}, err error) {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	if err := s.core.admit(terms, group); !errors.Is(err, errWrapping) {
		return nil, err
	}
	if s.wrapped == nil {
		s.wrapped = make(chan struct{})
	}
	return s.wrapped, nil
}

// Take blocks until there is a batch for the slot, or ctx ends. The caller must pass each
// of the batch's sentences once to [Scheduler.Finish] or [Scheduler.Retry].
func (s *Scheduler[T]) Take(ctx context.Context, slot Slot) (Batch[T], error) {
	if err := ctx.Err(); err != nil {
		return Batch[T]{}, err
	}
	taker := make(chan Batch[T], 1)

	s.mu.Lock()
	place := s.placeFor(slot)
	s.free = slices.Insert(s.free, place, slot)
	s.takers = slices.Insert(s.takers, place, taker)
	s.dispatchAndUnlock()

	select {
	case batch := <-taker:
		return batch, nil
	case <-ctx.Done():
	}

	s.mu.Lock()
	defer s.dispatchAndUnlock()
	i := slices.Index(s.takers, taker)
	if i < 0 {
		return <-taker, nil // The batch was handed over just as ctx ended.
	}
	s.forget(i)
	return Batch[T]{}, ctx.Err()
}

// placeFor returns where the slot belongs among the free ones.
func (s *Scheduler[T]) placeFor(slot Slot) int {
	if !slot.Express && !slot.Reserved {
		return len(s.free)
	}
	place := 0
	for !slot.Express && place < len(s.free) && s.free[place].Express {
		place++
	}
	return place
}

func (s *Scheduler[T]) forget(i int) {
	s.free = slices.Delete(s.free, i, i+1)
	s.takers = slices.Delete(s.takers, i, i+1)
}

// Cancel removes the group's waiting sentences. Those that run stay counted until
// they are finished, and are not retried.
func (s *Scheduler[T]) Cancel(group []Sentence[T]) {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	for i := range group {
		s.core.cancel(&group[i])
	}
}

// Reprioritize gives the group a new patience.
func (s *Scheduler[T]) Reprioritize(group []Sentence[T], patience int32) {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	for i := range group {
		s.core.reprioritize(&group[i], patience)
	}
}

// Finish releases a sentence that was taken.
func (s *Scheduler[T]) Finish(sentence *Sentence[T]) {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	s.core.finish(sentence)
}

// Retry puts sentences that were taken back in their old places. It releases those
// that were cancelled meanwhile.
func (s *Scheduler[T]) Retry(sentences []*Sentence[T]) {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	for _, sentence := range sentences {
		s.core.retry(sentence)
	}
}

// Evict removes and returns all of a model's waiting sentences, in order.
func (s *Scheduler[T]) Evict(model string) []*Sentence[T] {
	s.mu.Lock()
	defer s.dispatchAndUnlock()
	return s.core.evict(model)
}

// Waiting returns how many of a model's sentences wait.
func (s *Scheduler[T]) Waiting(model string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.core.lines[model]; l != nil {
		return l.len()
	}
	return 0
}

// Stats returns the current counts.
func (s *Scheduler[T]) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.core.stats
}

// dispatchAndUnlock gives batches to the free slots, wakes the admissions that can go on, and
// releases the lock. Every change ends with it, so no slot stays free while it could have work.
func (s *Scheduler[T]) dispatchAndUnlock() {
	var served []int
	s.core.dispatch(s.free, func(i int, batch Batch[T]) {
		s.takers[i] <- batch
		served = append(served, i)
	})
	slices.Sort(served)
	for _, i := range slices.Backward(served) {
		s.forget(i)
	}
	if s.wrapped != nil && !s.core.wrapping {
		close(s.wrapped)
		s.wrapped = nil
	}
	s.mu.Unlock()
}
