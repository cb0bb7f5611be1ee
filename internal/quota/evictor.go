package quota

import (
	"container/list"
	"sync"
	"time"
)

// An evictor bounds a number of connections by closing the oldest. Refusing the newest would let
// anyone shut everyone out, by opening connections and doing nothing.
type evictor struct {
	limit int
	// grace is about how long an entry is safe from eviction, because add slows down to match it.
	grace time.Duration

	mu      sync.Mutex
	entries list.List // of entry, the oldest first
}

type entry struct {
	added time.Time
	evict func()
}

// add makes room for an entry, and adds it. It blocks for at most grace divided by limit.
func (e *evictor) add(evict func()) *list.Element {
	if e.isFullOfYoung() {
		time.Sleep(e.grace / time.Duration(e.limit))
	}
	var evicted []entry
	e.mu.Lock()
	for e.entries.Len() >= e.limit {
		evicted = append(evicted, e.entries.Remove(e.entries.Front()).(entry))
	}
	added := e.entries.PushBack(entry{time.Now(), evict})
	e.mu.Unlock()
	for _, old := range evicted {
		old.evict()
	}
	return added
}

func (e *evictor) isFullOfYoung() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.entries.Len() >= e.limit && time.Since(e.entries.Front().Value.(entry).added) < e.grace
}

// putBack adds an entry that was removed earlier, and leaves it to the next add to make room.
func (e *evictor) putBack(evict func()) *list.Element {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.entries.PushBack(entry{time.Now(), evict})
}

// remove does nothing for nil, or for an entry that has gone.
func (e *evictor) remove(element *list.Element) {
	if element != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.entries.Remove(element)
	}
}
