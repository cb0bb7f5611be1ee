package native

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
)

// cacheOf returns a cache of on-demand models, and the names of those that it has loaded.
func cacheOf(t *testing.T, limit int, fail *error, names ...string) (*modelCache, *[]string) {
	cfg, byDir := Config{MaxLoaded: limit}, make(map[string]string)
	for _, name := range names {
		dir := randomDir(t)
		cfg.Models, byDir[dir] = append(cfg.Models, Model{Name: name, Dir: dir, OnDemand: true}), name
	}
	var loaded []string
	c, err := newModelCache(cfg, func(dir string) (*model, error) {
		loaded = append(loaded, byDir[dir])
		return new(model), *fail
	})
	if err != nil {
		t.Fatal(err)
	}
	return c, &loaded
}

func hold(t *testing.T, c *modelCache, name string) (release func()) {
	t.Helper()
	_, release, err := c.acquire(t.Context(), name, false)
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func TestTheLeastRecentlyUsedModelMakesRoom(t *testing.T) {
	c, loaded := cacheOf(t, 2, new(error), "a", "b", "c")
	for _, name := range []string{"a", "b", "a", "c", "a", "b"} {
		hold(t, c, name)()
	}
	if want := []string{"a", "b", "c", "b"}; !slices.Equal(*loaded, want) {
		t.Errorf("loaded %v, want %v", *loaded, want)
	}
}

func TestAModelInUseStaysAndBatchesWaitInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, loaded := cacheOf(t, 1, new(error), "a", "b")
		release := hold(t, c, "a")

		impatient, cancel := context.WithCancel(t.Context())
		go cancel()
		if _, _, err := c.acquire(impatient, "b", false); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want it cancelled", err)
		}
		for _, name := range []string{"b", "a"} {
			go func() { hold(t, c, name)() }()
			synctest.Wait()
		}
		release()
		synctest.Wait()
		if want := []string{"a", "b", "a"}; !slices.Equal(*loaded, want) {
			t.Errorf("loaded %v, want %v", *loaded, want)
		}
	})
}

func TestAnUrgentBatchUsesALoadedModelWhileOthersWaitForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, loaded := cacheOf(t, 1, new(error), "a", "b")
		defer hold(t, c, "a")()
		go func() { hold(t, c, "b")() }()
		synctest.Wait()

		_, release, err := c.acquire(t.Context(), "a", true)
		if err != nil || !slices.Equal(*loaded, []string{"a"}) {
			t.Fatalf("got %v after loading %v", err, *loaded)
		}
		release()
	})
}

func TestUnlistedModelsStayWithinTheirBytes(t *testing.T) {
	cfg := Config{MaxLoaded: 1, MaxUnlistedBytes: 360} // Room for 300 bytes of files.
	root := t.TempDir()
	sizes := map[string]int{"a": 100, "b": 100, "c": 100, "big": 200, "huge": 1000}
	for name := range sizes {
		cfg.Models = append(cfg.Models, Model{Name: name, Dir: filepath.Join(root, name), Unlisted: true})
	}
	var loaded []string
	c, err := newModelCache(cfg, func(dir string) (*model, error) {
		loaded = append(loaded, filepath.Base(dir))
		return new(model), nil
	})
	if err != nil || len(c.infos) > 0 {
		t.Fatalf("before the folders exist: %v, %v", c, err)
	}
	for name, size := range sizes {
		if err := os.CopyFS(filepath.Join(root, name), fstest.MapFS{"weights": {Data: make([]byte, size)}}); err != nil {
			t.Fatal(err)
		}
	}

	for name := range strings.FieldsSeq("a b c a big a big b huge huge a") {
		hold(t, c, name)()
	}
	if got, want := strings.Join(loaded, " "), "a b c big b huge a"; got != want {
		t.Errorf("loaded %s, want %s", got, want)
	}
}

func TestAFailedLoadIsTriedAgain(t *testing.T) {
	fail := errors.New("the disk is gone")
	c, _ := cacheOf(t, 1, &fail, "a")
	if _, _, err := c.acquire(t.Context(), "a", false); !errors.Is(err, fail) {
		t.Errorf("got %v, want %v", err, fail)
	}
	fail = nil
	hold(t, c, "a")()
}

func TestModelsOfOneFolderShareTheirWeights(t *testing.T) {
	dir := randomDir(t)
	c, err := newModelCache(Config{Models: []Model{{Name: "a", Dir: dir, OnDemand: true}, {Name: "b", Dir: dir}, {Name: "c", Dir: dir}}}, loadModel)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "b", "c"} {
		if m, _, err := c.acquire(t.Context(), name, false); err != nil || m != c.permanent[dir] {
			t.Errorf("%s has a model of its own, or failed: %v", name, err)
		}
	}
}
