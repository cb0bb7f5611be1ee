package builtin

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tarry/tarry/internal/firefox"
	"github.com/tarry/tarry/internal/native/t5"
)

const (
	// scratchPrefix marks a directory that matters only to the lock's holder.
	scratchPrefix = ".partial-"

	// lockRetry is how often a waiter tries the lock. A blocking wait could not be cancelled.
	lockRetry = 100 * time.Millisecond
)

// A cache is the absolute path of the directory that set-up fills. Anyone may read it at
// any time. Only the holder of its lock may change it.
type cache string

func openCache(dir string) (cache, error) {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("there is no cache directory (%w): name one with --cache-dir", err)
		}
		dir = filepath.Join(base, "tarry")
	}
	dir, err := filepath.Abs(dir)
	return cache(dir), err
}

func (c cache) sources() string      { return filepath.Join(string(c), "engine") }
func (c cache) environments() string { return filepath.Join(string(c), "envs") }
func (c cache) models() string       { return filepath.Join(string(c), "models") }

// nativeModels is named after its format, so that versions of Tarry can share a cache.
func (c cache) nativeModels() string { return filepath.Join(string(c), "native-v"+t5.FormatVersion) }

// firefox has locks of its own, so that a running engine's download waits for no conversion.
func (c cache) firefox() firefox.Cache { return firefox.NewCache(string(c)) }

// lock blocks until this caller alone may change the cache. The system releases the lock
// of a process that dies, so it is never stale.
func (c cache) lock(ctx context.Context, progress io.Writer) (unlock func(), err error) {
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return nil, err
	}
	file := flock.New(filepath.Join(string(c), "setup.lock"))
	held, err := file.TryLock()
	if err == nil && !held {
		fmt.Fprintf(progress, "Waiting for another process that is setting up %s\n", c)
		_, err = file.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		return nil, fmt.Errorf("locking the cache: %w", err)
	}
	c.removeScratch()
	return func() { file.Close() }, nil
}

// removeScratch removes what killed set-ups left behind. What cannot be removed only
// wastes space, and is tried again next time.
func (c cache) removeScratch() {
	for _, parent := range []string{c.sources(), c.environments(), c.models(), c.nativeModels()} {
		for _, dir := range entriesWithPrefix(parent, scratchPrefix) {
			os.RemoveAll(dir)
		}
	}
}

// install makes the directory target appear whole, in place of any that is there. build
// fills dir, and may put temporary files in scratch, which is on the same disk.
func install(target string, build func(dir, scratch string) error) error {
	// A fresh name keeps out any orphan of a killed set-up that is still writing.
	scratch := filepath.Join(filepath.Dir(target), scratchPrefix+rand.Text()[:8])
	defer os.RemoveAll(scratch)

	dir := filepath.Join(scratch, "new")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := build(dir, scratch); err != nil {
		return err
	}
	// Removing the old one where it stands could be interrupted, and leave half of it.
	if err := os.Rename(target, filepath.Join(scratch, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(dir, target)
}

// entriesWithPrefix returns paths in parent, in order. An unreadable parent has none.
func entriesWithPrefix(parent, prefix string) []string {
	entries, _ := os.ReadDir(parent)
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(parent, entry.Name()))
		}
	}
	return paths
}

// digest returns a short name that changes when any of parts does.
func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:6])
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
