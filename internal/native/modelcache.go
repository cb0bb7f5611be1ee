package native

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/tarry/tarry/internal/native/checkpoint"
)

// A modelCache keeps some models in memory for good, and the others within bounds.
type modelCache struct {
	infos     []ModelInfo
	byName    map[string]Model
	permanent map[string]*model // by folder
	load      func(dir string) (*model, error)

	onDemand *lru // bounded by number
	unlisted *lru // bounded by bytes
}

func newModelCache(cfg Config, load func(dir string) (*model, error)) (*modelCache, error) {
	c := &modelCache{
		byName:    make(map[string]Model),
		permanent: make(map[string]*model),
		load:      load,
		onDemand:  newLRU(int64(cfg.MaxLoaded), func(string) (int64, error) { return 1, nil }, load),
		unlisted:  newLRU(cfg.MaxUnlistedBytes, loadedBytes, load),
	}
	for _, m := range cfg.Models {
		c.byName[m.Name] = m
		if m.Unlisted {
			continue
		}
		info, err := c.open(m)
		if err != nil {
			return nil, err
		}
		c.infos = append(c.infos, ModelInfo{Name: m.Name, Info: info})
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
	m, ok := c.byName[name]
	switch {
	case !ok:
		return nil, nil, errors.New("it is not one of this engine's")
	case c.permanent[m.Dir] != nil:
		return c.permanent[m.Dir], func() {}, nil
	case m.Unlisted:
		return c.unlisted.acquire(ctx, m.Dir, isUrgent)
	default:
		return c.onDemand.acquire(ctx, m.Dir, isUrgent)
	}
}

// loadedBytes estimates the memory that a model will take, from the size of its files. Once they
// are packed, Bergamot's tiny models take 14% more than their files, and its base models 9% more.
func loadedBytes(dir string) (int64, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 0, err
	}
	var total int64
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(dir, entry.Name()))
		if err != nil {
			return 0, err
		}
		total += info.Size()
	}
	return total + total/5, nil
}
