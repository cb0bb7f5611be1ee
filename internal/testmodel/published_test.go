package testmodel

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

func useEmptyCache(t *testing.T) {
	t.Helper()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
}

func TestAFolderIsFilledOnceAndSeenOnlyWhole(t *testing.T) {
	useEmptyCache(t)
	var fills atomic.Int32
	fill := func(dir string) error {
		fills.Add(1)
		return os.WriteFile(filepath.Join(dir, "weights"), nil, 0o666)
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			dir, err := cached(t.Context(), "model", fill)
			if err == nil {
				_, err = os.Stat(filepath.Join(dir, "weights"))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if fills.Load() != 1 {
		t.Errorf("it was filled %d times", fills.Load())
	}
}

func TestAFailedFetchLeavesNothingForTheNext(t *testing.T) {
	useEmptyCache(t)
	failure := errors.New("the download broke off")
	_, err := cached(t.Context(), "model", func(dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o666), failure)
	})
	if !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	dir, err := cached(t.Context(), "model", func(string) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		t.Errorf("got %v, %v", entries, err)
	}
}
