package quota

import (
	"container/list"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/wake"
)

// An evictor bounds a number of connections by closing old ones. Refusing the newest would let
// anyone shut everyone out, by opening connections and doing nothing.
type evictor struct {
	limit int
	grace time.Duration // how long a fresh entry is safe

	adding sync.Mutex  // is held during add, so that the ports take turns
	left   wake.Signal // tells add that an entry has left its list

	mu sync.Mutex
	// These hold *entry, the oldest first.
	fresh   list.List // have not been used yet
	used    list.List
	refused list.List
}

type entry struct {
	evict   func()
	added   time.Time
	list    *list.List // nil while it is in none
	element *list.Element
}

func newEvictor(limit int, grace time.Duration) *evictor {
	return &evictor{limit: limit, grace: grace, left: wake.NewSignal()}
}

// add makes room for a fresh entry, and adds it. It blocks while that would cut an entry's grace short.
func (e *evictor) add(evict func()) *entry {
	e.adding.Lock()
	defer e.adding.Unlock()
	for {
		victim, wait := e.takeVictim()
		switch {
		case victim != nil:
			victim.evict()
		case wait > 0:
			select {
			case <-e.left:
			case <-time.After(wait):
			}
		default:
			added := &entry{evict: evict, added: time.Now()}
			e.move(added, &e.fresh)
			return added
		}
	}
}

// takeVictim removes the entry to evict next, or says how long until there is one. It returns
// neither if there is room. Fresh entries and used ones cannot push each other below half.
func (e *evictor) takeVictim() (victim *entry, wait time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	from := &e.fresh
	switch {
	case e.fresh.Len()+e.used.Len()+e.refused.Len() < e.limit:
		return nil, 0
	case e.refused.Len() > 0:
		from = &e.refused
	case e.used.Len() > e.fresh.Len():
		from = &e.used
	}
	victim = from.Front().Value.(*entry)
	if wait := e.grace - time.Since(victim.added); from == &e.fresh && wait > 0 {
		return nil, wait
	}
	victim.moveTo(nil)
	return victim, 0
}

// move puts an entry at the end of a list, or in none if that is nil. It leaves it to the next add to make room.
func (e *evictor) move(moved *entry, to *list.List) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if moved.list != nil {
		e.left.Notify()
	}
	moved.moveTo(to)
}

func (e *entry) moveTo(to *list.List) {
	if e.list != nil {
		e.list.Remove(e.element)
	}
	e.list = to
	if to != nil {
		e.element = to.PushBack(e)
	}
}
