package firefox

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tarry/tarry/internal/native/checkpoint"
)

const (
	// lockRetry is how often a waiter tries a lock. A blocking wait could not be cancelled.
	lockRetry = 100 * time.Millisecond
	locksDir  = ".locks"
	// partialPrefix starts the name of a model's folder while it is being filled.
	partialPrefix = ".partial-"
)

// Fetch returns a model from the cache, and first downloads it if it is not there. It waits
// while another process fetches the same model. progress, which may be nil, is told how much
// of the weights has arrived.
func (c Cache) Fetch(ctx context.Context, r *Registry, name string, progress func(done, total int64)) (Cached, error) {
	m, found, err := c.Lookup(name)
	if found || err != nil {
		return m, err
	}
	// The list is read afresh, because a server may run for longer than an entry lasts.
	x, _, err := r.readIndex(ctx)
	if err != nil {
		return Cached{}, err
	}
	wanted, ok := x.releases[name]
	if !ok {
		return Cached{}, fmt.Errorf("the model registry %s does not list it any more", r)
	}

	unlock, err := c.lock(ctx, name)
	if err != nil {
		return Cached{}, err
	}
	defer unlock()
	// The lock's last holder may have done the work.
	m, found, err = c.Lookup(name)
	if found || err != nil {
		return m, err
	}
	c.removeAbandoned()
	err = c.install(name, func(dir string) error {
		m, err = r.downloadModel(ctx, x, wanted, dir, progress)
		return err
	})
	return m, err
}

// lock blocks until this caller alone may change a model. The system releases the lock of a
// process that dies, so it is never stale.
func (c Cache) lock(ctx context.Context, name string) (unlock func(), err error) {
	dir := filepath.Join(c.dir, locksDir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	file := flock.New(filepath.Join(dir, name))
	if _, err := file.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	return func() { file.Close() }, nil
}

// removeAbandoned removes what killed processes left of other models, which may never be fetched
// again. A failure only wastes disk space, so it is not reported.
func (c Cache) removeAbandoned() {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		name, isPartial := strings.CutPrefix(entry.Name(), partialPrefix)
		if !isPartial {
			continue
		}
		// A download that is under way holds its model's lock.
		lock := flock.New(filepath.Join(c.dir, locksDir, name))
		if locked, _ := lock.TryLock(); locked {
			_ = os.RemoveAll(filepath.Join(c.dir, entry.Name()))
		}
		lock.Close()
	}
}

// install makes a model's folder appear whole, in place of any damaged one. The caller holds its lock.
func (c Cache) install(name string, fill func(dir string) error) error {
	partial := filepath.Join(c.dir, partialPrefix+name)
	// A process that was killed may have left this behind.
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.Mkdir(partial, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := fill(partial); err != nil {
		return err
	}
	if err := os.RemoveAll(c.Dir(name)); err != nil {
		return err
	}
	return os.Rename(partial, c.Dir(name))
}

// downloadModel fills dir with a release's files and its record.
func (r *Registry) downloadModel(ctx context.Context, x index, wanted release, dir string, progress func(done, total int64)) (Cached, error) {
	base, err := r.baseOf(x)
	if err != nil {
		return Cached{}, err
	}
	files, err := wanted.filesToFetch()
	if err != nil {
		return Cached{}, err
	}
	for _, f := range files {
		err := r.download(ctx, base, f, dir, func(done int64) {
			if progress != nil && f.sha256 != "" {
				progress(min(done, f.maxBytes), f.maxBytes)
			}
		})
		if err != nil {
			return Cached{}, fmt.Errorf("%.80q: %w", path.Base(f.path), err)
		}
	}
	return writeRecord(wanted.Model, dir)
}

// writeRecord completes the folder of a model whose files have arrived.
func writeRecord(model Model, dir string) (Cached, error) {
	// Package bergamot reads the languages from translateLocally's file, which can list several sources.
	sources := make(map[string]string)
	for _, tag := range model.Sources {
		sources[tag] = tag
	}
	err := writeJSON(filepath.Join(dir, "model_info.json"), map[string]any{"srcTags": sources, "trgTag": model.Target})
	if err != nil {
		return Cached{}, err
	}
	info, err := checkpoint.Describe(dir)
	if err != nil {
		return Cached{}, fmt.Errorf("its vocabulary cannot be used: %w", err)
	}

	m := Cached{Model: model, Alphabet: info.Alphabet, FileBytes: make(map[string]int64)}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Cached{}, err
	}
	for _, entry := range entries {
		stat, err := entry.Info()
		if err != nil {
			return Cached{}, err
		}
		m.FileBytes[entry.Name()] = stat.Size()
	}
	return m, writeJSON(filepath.Join(dir, recordFile), m)
}
