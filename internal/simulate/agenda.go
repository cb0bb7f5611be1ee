package simulate

import (
	"slices"
	"sort"
	"time"
)

// maxSpan bounds every duration, so that the sum of two cannot overflow.
const maxSpan = 100 * 365 * day

// An agenda holds what is running, in the order that it will end.
type agenda[T comparable] []due[T]

type due[T any] struct {
	at   time.Duration
	what T
}

func (a *agenda[T]) add(at time.Duration, what T) {
	*a = slices.Insert(*a, sort.Search(len(*a), func(i int) bool { return (*a)[i].at > at }), due[T]{at, what})
}

// remove returns when it would have ended.
func (a *agenda[T]) remove(what T) time.Duration {
	i := slices.IndexFunc(*a, func(d due[T]) bool { return d.what == what })
	at := (*a)[i].at
	*a = slices.Delete(*a, i, i+1)
	return at
}

// endsBy reports whether the first ends at or before the time.
func (a *agenda[T]) endsBy(t time.Duration) bool { return len(*a) > 0 && (*a)[0].at <= t }

func (a *agenda[T]) pop() (time.Duration, T) {
	first := (*a)[0]
	*a = slices.Delete(*a, 0, 1)
	return first.at, first.what
}
