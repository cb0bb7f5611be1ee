package builtin

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

// realCache sets up the real CTranslate2 and model, in a cache that later runs use again.
func realCache(t *testing.T) string {
	dir := os.Getenv("TARRY_CACHE_DIR")
	_, err := New(t.Context(), Config{CacheDir: dir, Backend: BackendCTranslate2, Progress: t.Output()})
	check(t, err)
	return dir
}

// cacheWithPackages returns a new cache that borrows the real environment, and has no model.
func cacheWithPackages(t *testing.T) string {
	s, err := newSetup(Config{CacheDir: realCache(t)})
	check(t, err)
	env, _ := s.findEnvironment(enginePackages)

	c := cache(t.TempDir())
	check(t, os.Mkdir(c.environments(), 0o755))
	check(t, os.Symlink(string(env), filepath.Join(c.environments(), filepath.Base(string(env)))))
	return string(c)
}

func TestTheRealModelTranslatesOfflineInAnyEnvironment(t *testing.T) {
	dir := realCache(t)

	// A module of the user's must not be imported in place of the real one.
	clutter := t.TempDir()
	check(t, os.WriteFile(filepath.Join(clutter, "json.py"), []byte("raise SystemExit(3)"), 0o644))
	t.Chdir(clutter)
	t.Setenv("PYTHONPATH", clutter)
	t.Setenv("PYTHONHOME", clutter)
	t.Setenv("PATH", "")

	engine, err := New(t.Context(), Config{CacheDir: dir, Backend: BackendCTranslate2, Offline: true, Slots: 3})
	check(t, err)
	pool, err := worker.Start(t.Context(), worker.Config{
		Engines:      []worker.Engine{engine},
		Queue:        scheduler.Config{MaxQueued: 1},
		BatchTimeout: time.Minute,
		EngineWait:   time.Minute,
	})
	check(t, err)
	defer pool.Close()
	if slots := pool.Status()[0].Slots; slots != 3 {
		t.Errorf("slots = %d, want 3", slots)
	}

	done := make(chan worker.Outcome, 1)
	_, err = pool.Submit(t.Context(), worker.Work{
		Terms: scheduler.Terms{Model: DefaultModel},
		Pair:  worker.Pair{Source: "en", Target: "de"},
		Texts: []string{"The house is wonderful."},
		Done:  func(_ int, outcome worker.Outcome) { done <- outcome },
	})
	check(t, err)
	if got := <-done; got.Err != nil || got.Text != "Das Haus ist wunderbar." {
		t.Errorf("got %q, %v", got.Text, got.Err)
	}
}

func TestListDescribesTheRealModel(t *testing.T) {
	models, err := List(realCache(t))
	check(t, err)
	i := slices.IndexFunc(models, func(m Installed) bool { return m.Name == DefaultModel && m.Backend == BackendCTranslate2 })
	if i < 0 {
		t.Fatalf("List = %v, without the default model", models)
	}
	want := []worker.Pair{{Source: "en", Target: "de"}, {Source: "en", Target: "fr"}, {Source: "en", Target: "ro"}}
	if diff := cmp.Diff(want, models[i].Pairs); diff != "" {
		t.Errorf("pairs (-want +got):\n%s", diff)
	}
	if size := models[i].Bytes; size < 60e6 || size > 70e6 {
		t.Errorf("it takes %d bytes, want the int8 model alone", size)
	}
}

func TestAFailedDownloadSaysWhatToDo(t *testing.T) {
	dir := cacheWithPackages(t)
	// The client would retry a 5xx for many seconds.
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HOME", t.TempDir()) // The client would copy from a cache that has the files.

	_, err := New(t.Context(), Config{CacheDir: dir, Backend: BackendCTranslate2})
	wantError(t, err, DefaultModel, "could not be downloaded", "403", "check the network")
	if left, err := os.ReadDir(cache(dir).models()); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestAFolderOfAnotherFamilyNamesTheCause(t *testing.T) {
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, "config.json"), []byte(`{"model_type": "bert"}`), 0o644))
	_, err := New(t.Context(), Config{CacheDir: cacheWithPackages(t), Models: named(folder)})
	wantError(t, err, folder, "cannot be used", "'bert'", "OPUS-MT")
}
