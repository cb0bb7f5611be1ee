package native

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/wake"
)

// A modelCache keeps some models in memory for good, and a bounded number of the others.
type modelCache struct {
	infos     []ModelInfo
	dirs      map[string]string // by name
	permanent map[string]*model // by folder
	load      func(dir string) (*model, error)
	limit     int

	// turn is held while waiting for room, so that later batches cannot keep every model in use.
	// An urgent batch that need not wait does not take it.
	turn     *semaphore.Weighted
	released wake.Signal

	mu      sync.Mutex
	entries []*cacheEntry // the least recently used first
}

// A cacheEntry is an on-demand model that is loaded or being loaded.
type cacheEntry struct {
	dir   string
	get   func() (*model, error)
	users int
}

func newModelCache(cfg Config, load func(dir string) (*model, error)) (*modelCache, error) {
	c := &modelCache{
		dirs:      make(map[string]string),
		permanent: make(map[string]*model),
		load:      load,
		limit:     cfg.MaxLoaded,
		turn:      semaphore.NewWeighted(1),
		released:  wake.NewSignal(),
	}
	for _, m := range cfg.Models {
		info, err := c.open(m)
		if err != nil {
			return nil, err
		}
		c.infos = append(c.infos, ModelInfo{Name: m.Name, Info: info})
		c.dirs[m.Name] = m.Dir
	}
	return c, nil
}

// open describes a model, and loads it unless it is on demand.
func (c *modelCache) open(m Model) (checkpoint.Info, error) {
	if loaded := c.permanent[m.Dir]; loaded != nil {
		return loaded.Info, nil
	}
	if m.OnDemand {
		return checkpoint.Describe(m.Dir)
	}
	loaded, err := c.load(m.Dir)
	if err != nil {
		return checkpoint.Info{}, err
	}
	c.permanent[m.Dir] = loaded
	return loaded.Info, nil
}

// acquire returns a model, which stays loaded until the caller calls release. It blocks
// while the model loads, and while the cache is full of models that are in use.
func (c *modelCache) acquire(ctx context.Context, name string, isUrgent bool) (_ *model, release func(), _ error) {
	dir, ok := c.dirs[name]
	if !ok {
		return nil, nil, errors.New("it is not one of this engine's")
	}
	if m := c.permanent[dir]; m != nil {
		return m, func() {}, nil
	}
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

func (c *modelCache) waitForEntry(ctx context.Context, dir string, isUrgent bool) (*cacheEntry, error) {
	if isUrgent {
		if e := c.use(dir); e != nil {
			return e, nil
		}
	}
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.turn.Release(1)
	for {
		if e := c.use(dir); e != nil {
			return e, nil
		}
		if err := c.released.Wait(ctx); err != nil {
			return nil, err
		}
	}
}

// use adds a user to the folder's entry. It returns nil if there is none, and no room for one.
func (c *modelCache) use(dir string) *cacheEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	var e *cacheEntry
	if i := slices.IndexFunc(c.entries, func(e *cacheEntry) bool { return e.dir == dir }); i >= 0 {
		e = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	} else if c.makeRoom() {
		e = &cacheEntry{dir: dir, get: sync.OnceValues(func() (*model, error) { return c.load(dir) })}
	} else {
		return nil
	}
	e.users++
	c.entries = append(c.entries, e)
	return e
}

// makeRoom unloads the least recently used model if the cache is full. It fails if all are in use.
func (c *modelCache) makeRoom() bool {
	if c.limit == 0 || len(c.entries) < c.limit {
		return true
	}
	unused := slices.IndexFunc(c.entries, func(e *cacheEntry) bool { return e.users == 0 })
	if unused < 0 {
		return false
	}
	c.entries = slices.Delete(c.entries, unused, unused+1)
	return true
}

func (c *modelCache) release(e *cacheEntry, keep bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.users--
	if !keep {
		c.entries = slices.DeleteFunc(c.entries, func(other *cacheEntry) bool { return other == e })
	}
	c.released.Notify()
}
