package builtin

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/testmodel"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

// startRegistry serves small models for de-en, en-de and en-fr. It returns a configuration with
// an empty cache that leads there.
func startRegistry(t *testing.T) (Config, *httptest.Server) {
	return startRegistryOf(t, [][2]string{{"de", "en"}, {"en", "de"}, {"en", "fr"}})
}

func startRegistryOf(t *testing.T, pairs [][2]string) (Config, *httptest.Server) {
	registry := new(testmodel.Registry)
	for _, pair := range pairs {
		_, err := registry.Add(pair[0], pair[1], smallBergamot(t))
		check(t, err)
	}
	server := httptest.NewServer(registry)
	t.Cleanup(server.Close)
	return Config{CacheDir: t.TempDir(), Registry: server.URL, Slots: 1}, server
}

func startPool(t *testing.T, cfg Config, models ...Model) *worker.Pool {
	t.Helper()
	cfg.Models = models
	engines, err := NewEngines(t.Context(), cfg)
	check(t, err)
	pool, err := worker.Start(t.Context(), worker.Config{
		Engines: engines, Queue: scheduler.Config{MaxQueued: 10}, BatchTimeout: time.Hour, EngineWait: time.Hour,
	})
	check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

// wantOffer checks the names of the models, in order. A missing one has a question mark.
func wantOffer(t *testing.T, pool *worker.Pool, want string) {
	t.Helper()
	var names []string
	for _, m := range pool.Status()[0].Models {
		names = append(names, m.Name+map[bool]string{true: "?"}[m.Missing])
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("it offers %s, want %s", got, want)
	}
}

func translateWith(t *testing.T, pool *worker.Pool, target, text string) worker.Result {
	t.Helper()
	done := make(chan worker.Result, 1)
	_, err := pool.Submit(t.Context(), worker.Work{
		Terms: scheduler.Terms{Model: "firefox:en-" + target}, Pair: worker.Pair{Source: "en", Target: target},
		Texts: []string{text}, Done: func(_ int, o worker.Outcome) { done <- o.Result },
	})
	check(t, err)
	return <-done
}

func TestFirefoxOffersEveryReleasedModelAndFetchesOnlyThoseInUse(t *testing.T) {
	cfg, _ := startRegistry(t)
	pool := startPool(t, cfg, named("firefox")...)
	wantOffer(t, pool, "firefox:de-en? firefox:en-de? firefox:en-fr?")
	check(t, translateWith(t, pool, "de", "a house").Err)
	wantOffer(t, pool, "firefox:de-en? firefox:en-de firefox:en-fr?")
	if pool.Status()[0].Models[1].Alphabet == "" {
		t.Error("the fetched model has no alphabet")
	}
}

func TestASentenceThatAFetchedModelCannotReadGetsAWarning(t *testing.T) {
	cfg, _ := startRegistry(t)
	pool := startPool(t, cfg, named("firefox")...)
	for text, want := range map[string]bool{"a house": false, "a 東京 house": true} {
		r := translateWith(t, pool, "de", text)
		if got := strings.Contains(strings.Join(r.Warnings, " "), "cannot read"); got != want || r.Err != nil {
			t.Errorf("%q gives %+v", text, r)
		}
	}
}

func TestAFirefoxPairIsFetchedAheadAndKeepsItsPlace(t *testing.T) {
	cfg, _ := startRegistry(t)
	wantOffer(t, startPool(t, cfg, named("firefox:en-fr", "firefox")...), "firefox:en-fr firefox:de-en? firefox:en-de?")
	wantOffer(t, startPool(t, cfg, named("firefox:deu-fr_CA")...), "firefox:de-en firefox:en-fr")
	wantOffer(t, startPool(t, cfg, Model{Name: "german", From: "firefox:en-de"}), "german")
}

func TestACachedModelStandsInForABetterOneOnlyWithoutTheRegistry(t *testing.T) {
	cfg, registry := startRegistryOf(t, [][2]string{{"hbs", "en"}, {"hr", "en"}, {"bs", "en"}})
	wantOffer(t, startPool(t, cfg, named("firefox:sr-en")...), "firefox:hbs-en")
	wantOffer(t, startPool(t, cfg, named("firefox:hr-en")...), "firefox:hr-en")

	offline := cfg
	offline.Offline = true
	wantOffer(t, startPool(t, offline, named("firefox:bs-en")...), "firefox:hbs-en")
	registry.Close()
	wantOffer(t, startPool(t, cfg, named("firefox:bs-en")...), "firefox:hbs-en")
}

func TestWhatIsCachedServesOfflineAndWithTheRegistryDown(t *testing.T) {
	cfg, registry := startRegistry(t)
	startPool(t, cfg, named("firefox:en-de")...)
	registry.Close()

	// The saved list still names the others, which fail by themselves.
	pool := startPool(t, cfg, named("firefox")...)
	wantOffer(t, pool, "firefox:de-en? firefox:en-de firefox:en-fr?")
	wantError(t, translateWith(t, pool, "fr", "a house").Err, "firefox:en-fr could not be fetched", registry.URL)
	check(t, translateWith(t, pool, "de", "a house").Err)

	offline := cfg
	offline.Offline = true
	wantOffer(t, startPool(t, offline, named("firefox")...), "firefox:en-de")
	wantOffer(t, startPool(t, offline, named("firefox:en-de")...), "firefox:en-de")

	var progress strings.Builder
	cfg.Registry, cfg.Progress = registry.URL+"/never-read", &progress
	wantOffer(t, startPool(t, cfg, named("firefox")...), "firefox:en-de")
	if !strings.Contains(progress.String(), "cannot be read") {
		t.Errorf("it said %q", &progress)
	}
}

func TestFirefoxRefusesWithTheCause(t *testing.T) {
	cfg, registry := startRegistry(t)
	for want, change := range map[string]func(*Config){
		"such as en-pt":                     func(c *Config) { c.Models = named("firefox:../x") },
		"no released Firefox model":         func(c *Config) { c.Models = named("firefox:en-ja") },
		"is many models":                    func(c *Config) { c.Models = []Model{{Name: "x", From: "firefox"}} },
		"is two models":                     func(c *Config) { c.Models = []Model{{Name: "x", From: "firefox:de-fr"}} },
		"does not support a beam":           func(c *Config) { c.Models = []Model{{Name: "firefox:en-de", Beam: 2}} },
		"only the native backend":           func(c *Config) { c.Backend = BackendCTranslate2 },
		"no Firefox model has been fetched": func(c *Config) { c.Offline = true },
		"firefox:en-de has not been":        func(c *Config) { c.Models, c.Offline = named("firefox:en-de"), true },
		"give --model-registry":             func(c *Config) { c.Registry = registry.URL + "/elsewhere" },
		"http or https URL":                 func(c *Config) { c.Registry = "mirror" },
	} {
		changed := cfg
		changed.Models = named("firefox")
		change(&changed)
		_, err := NewEngines(t.Context(), changed)
		wantError(t, err, want)
	}
}

func TestAFolderCalledFirefoxIsPreferredOnlyIfItIsAModel(t *testing.T) {
	cfg, _ := startRegistry(t)
	model := smallBergamot(t)
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll(filepath.Join("firefox", "browser"), 0o755))
	wantOffer(t, startPool(t, cfg, named("firefox")...), "firefox:de-en? firefox:en-de? firefox:en-fr?")
	check(t, os.CopyFS("firefox", os.DirFS(model)))
	wantOffer(t, startPool(t, cfg, named("firefox")...), "firefox")
}
