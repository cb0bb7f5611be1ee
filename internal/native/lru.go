package native

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/internal/wake"
)

// An lru keeps models loaded within a capacity, and unloads the least recently used to make room.
type lru struct {
	load func(dir string) (*model, error)
	// cost returns how much of the capacity a model takes. One that exceeds it all is loaded alone.
	cost     func(dir string) (int64, error)
	capacity int64 // zero for no bound

	// turn is held while waiting for room, so that later batches cannot keep every model in use.
	// An urgent batch that need not wait does not take it.
	turn     *semaphore.Weighted
	released wake.Signal

	mu      sync.Mutex
	entries []*lruEntry // the least recently used first
}

// An lruEntry is a model that is loaded or being loaded.
type lruEntry struct {
	dir   string
	cost  int64
	get   func() (*model, error)
	users int
}

func newLRU(capacity int64, cost func(dir string) (int64, error), load func(dir string) (*model, error)) *lru {
	return &lru{load: load, cost: cost, capacity: capacity, turn: semaphore.NewWeighted(1), released: wake.NewSignal()}
}

// acquire returns a folder's model, which stays loaded until the caller calls release. It blocks
// while the model loads, and while the capacity is taken by models that are in use.
func (c *lru) acquire(ctx context.Context, dir string, isUrgent bool) (_ *model, release func(), _ error) {
	e, err := c.waitForEntry(ctx, dir, isUrgent)
	if err != nil {
		return nil, nil, err
	}
	m, err := e.get()
	if err != nil {
		c.release(e, false) // The next batch tries again.
		return nil, nil, err
	}
	return m, func() { c.release(e, true) }, nil
}

func (c *lru) waitForEntry(ctx context.Context, dir string, isUrgent bool) (*lruEntry, error) {
	if isUrgent {
		e, err := c.use(dir)
		if e != nil || err != nil {
			return e, err
		}
	}
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.turn.Release(1)
	for {
		e, err := c.use(dir)
		if e != nil || err != nil {
			return e, err
		}
		if err := c.released.Wait(ctx); err != nil {
			return nil, err
		}
	}
}

// use adds a user to the folder's entry. It returns nil if there is none, and no room for one.
func (c *lru) use(dir string) (*lruEntry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var e *lruEntry
	if i := slices.IndexFunc(c.entries, func(e *lruEntry) bool { return e.dir == dir }); i >= 0 {
		e = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	} else {
		cost, err := c.cost(dir)
		if err != nil || !c.makeRoom(cost) {
			return nil, err
		}
		e = &lruEntry{dir: dir, cost: cost, get: sync.OnceValues(func() (*model, error) { return c.load(dir) })}
	}
	e.users++
	c.entries = append(c.entries, e)
	return e, nil
}

// makeRoom unloads the least recently used models until one of the given cost fits. If those in
// use leave too little room, it unloads none and fails.
func (c *lru) makeRoom(cost int64) bool {
	if c.capacity == 0 {
		return true
	}
	var loaded, inUse int64
	for _, e := range c.entries {
		loaded += e.cost
		if e.users > 0 {
			inUse += e.cost
		}
	}
	allowed := max(c.capacity-cost, 0)
	if inUse > allowed {
		return false
	}
	for loaded > allowed {
		i := slices.IndexFunc(c.entries, func(e *lruEntry) bool { return e.users == 0 })
		loaded -= c.entries[i].cost
		c.entries = slices.Delete(c.entries, i, i+1)
	}
	return true
}

func (c *lru) release(e *lruEntry, keep bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.users--
	if !keep {
		c.entries = slices.DeleteFunc(c.entries, func(other *lruEntry) bool { return other == e })
	}
	c.released.Notify()
}
