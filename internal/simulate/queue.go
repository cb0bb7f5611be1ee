package simulate

import (
	"slices"
	"sort"
	"time"
)

// maxSpan bounds every duration, so that the sum of two cannot overflow.
const maxSpan = 100 * 365 * day

// An eventQueue holds the work that is running, in the order that it will end.
type eventQueue[T comparable] []event[T]

// An event is the end of some work.
type event[T any] struct {
	at   time.Duration
	work T
}

func (q *eventQueue[T]) add(at time.Duration, work T) {
	*q = slices.Insert(*q, sort.Search(len(*q), func(i int) bool { return (*q)[i].at > at }), event[T]{at, work})
}

// remove takes work out, and returns when it would have ended.
func (q *eventQueue[T]) remove(work T) time.Duration {
	i := slices.IndexFunc(*q, func(e event[T]) bool { return e.work == work })
	at := (*q)[i].at
	*q = slices.Delete(*q, i, i+1)
	return at
}

// endsBy reports whether the first work ends at or before the time.
func (q *eventQueue[T]) endsBy(t time.Duration) bool { return len(*q) > 0 && (*q)[0].at <= t }

func (q *eventQueue[T]) pop() (time.Duration, T) {
	first := (*q)[0]
	*q = slices.Delete(*q, 0, 1)
	return first.at, first.work
}
