package builtin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/native/t5"
	"github.com/tarry/tarry/internal/testmodel"
)

func smallT5(t *testing.T) string {
	dir := t.TempDir()
	check(t, testmodel.RandomT5{}.WriteCheckpoint(dir))
	return dir
}

func smallBergamot(t *testing.T) string {
	dir := t.TempDir()
	check(t, testmodel.RandomBergamot{}.Write(dir))
	return dir
}

// A fakeHub serves one folder as every model.
type fakeHub struct {
	dir      string
	requests atomic.Int64
	down     atomic.Bool
}

func newFakeHub(t *testing.T) *fakeHub {
	h := &fakeHub{dir: smallT5(t)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		if h.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		if strings.Contains(r.URL.Path, DefaultModel) && !strings.Contains(r.URL.Path, defaultRevision) {
			t.Errorf("%s is not of the pinned revision", r.URL.Path)
		}
		http.ServeFile(w, r, filepath.Join(h.dir, path.Base(r.URL.Path)))
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_OFFLINE", "0")
	return h
}

// backends returns each model's backend, on a machine with or without a GPU's driver.
func (m *machine) backends(cfg Config, gpuDriver bool) (string, error) {
	cfg.CacheDir = m.cache
	s, err := newSetup(cfg)
	if err != nil {
		return "", err
	}
	s.gpuDriver = gpuDriver
	err = s.chooseBackends(m.t.Context())
	var backends []string
	for _, model := range s.models {
		backends = append(backends, model.backend)
	}
	return strings.Join(backends, " "), err
}

func (m *machine) wantBackends(cfg Config, want string) {
	m.t.Helper()
	got, err := m.backends(cfg, false)
	if err != nil || got != want {
		m.t.Errorf("%+v runs on %q, %v; want %q", cfg, got, err, want)
	}
}

func TestTheDefaultNeedsNoProgramAndKeepsOnlyTheInt8Model(t *testing.T) {
	m, hub := newMachine(t), newFakeHub(t)
	var progress strings.Builder
	check(t, m.setUp(Config{Backend: BackendAuto, Python: "absent", Progress: &progress}))
	if !strings.Contains(progress.String(), "B of ") {
		t.Errorf("it showed no progress: %q", &progress)
	}
	models, err := List(m.cache)
	if err != nil || len(models) != 1 || models[0].Name != DefaultModel || models[0].Backend != BackendNative || len(models[0].Pairs) == 0 {
		t.Fatalf("List = %+v, %v", models, err)
	}
	total, err := dirBytes(m.cache)
	if err != nil || total != models[0].Bytes || exists(filepath.Join(models[0].Dir, t5.CheckpointFile)) {
		t.Errorf("the cache holds %d bytes (%v), and the model %d", total, err, models[0].Bytes)
	}

	hub.down.Store(true)
	m.blockLock()
	m.wantBackends(Config{}, "native")
}

// blockLock makes the cache as good as read-only, even to root.
func (m *machine) blockLock() {
	lock := filepath.Join(m.cache, "setup.lock")
	check(m.t, os.Remove(lock))
	check(m.t, os.Symlink(filepath.Join("absent", "lock"), lock))
}

func TestAutoChoosesForEachModel(t *testing.T) {
	m, hub := newMachine(t), newFakeHub(t)
	marian := t.TempDir()
	check(t, os.WriteFile(filepath.Join(marian, "config.json"), []byte(`{"model_type": "marian"}`), 0o644))
	models := append(named(DefaultModel, hub.dir, smallBergamot(t), marian), Model{Name: "careful", From: DefaultModel, Beam: 4})
	m.wantBackends(Config{Models: models}, "native native native ctranslate2 ctranslate2")
	m.wantBackends(Config{Device: "cuda"}, "ctranslate2")
	m.wantBackends(Config{ComputeType: "float32"}, "ctranslate2")
}

func TestABackendSaysWhatItCannotDo(t *testing.T) {
	m, hub, bergamot := newMachine(t), newFakeHub(t), smallBergamot(t)
	for want, cfg := range map[string]Config{
		"does not support a beam of 2":            {Backend: BackendNative, Models: []Model{{Name: "a/b", Beam: 2}}},
		"does not support --device cuda":          {Backend: BackendNative, Device: "cuda"},
		"does not support --compute-type float32": {Backend: BackendNative, ComputeType: "float32"},
		"(it has no config.json)":                 {Backend: BackendNative, Models: named(t.TempDir())},
		"leave out --backend ctranslate2":         {Backend: BackendCTranslate2, Models: named(bergamot)},
		"and it does not support a beam of 3":     {Backend: BackendAuto, Models: []Model{{Name: bergamot, Beam: 3}}},
		"auto, native or ctranslate2":             {Backend: "onnx"},
	} {
		wantError(t, m.setUp(cfg), want)
	}
	if hub.requests.Load() > 0 {
		t.Error("the hub was asked")
	}
}

func TestTheHubIsAskedOnceAboutAModelOfAnotherKind(t *testing.T) {
	m, hub := newMachine(t), newFakeHub(t)
	check(t, os.Remove(filepath.Join(hub.dir, t5.CheckpointFile)))
	m.wantBackends(Config{}, "ctranslate2")

	hub.down.Store(true)
	m.wantBackends(Config{}, "ctranslate2")
	wantError(t, m.setUp(Config{Backend: BackendNative}), "it has no model.safetensors", "--backend auto")
	if models, err := List(m.cache); err != nil || len(models) > 0 {
		t.Errorf("List = %v, %v; want nothing", models, err)
	}
}

func TestShardsAreDownloaded(t *testing.T) {
	m, hub := newMachine(t), newFakeHub(t)
	check(t, os.RemoveAll(hub.dir))
	check(t, testmodel.RandomT5{Shards: 2}.WriteCheckpoint(hub.dir))
	m.wantBackends(Config{}, "native")
}

func TestAFailedNativeSetupSaysWhyAndLeavesNothing(t *testing.T) {
	m, hub := newMachine(t, "python3"), newFakeHub(t)
	auto := Config{Backend: BackendAuto}
	wantError(t, m.setUp(Config{Backend: BackendAuto, Offline: true}), "has not been fetched", "tarry models fetch")
	check(t, os.Truncate(filepath.Join(hub.dir, t5.CheckpointFile), 100))
	wantError(t, m.setUp(auto), DefaultModel, "could not be converted", t5.CheckpointFile)
	check(t, os.Remove(filepath.Join(hub.dir, t5.ConfigFile)))
	wantError(t, m.setUp(auto), "no such folder", t5.ConfigFile)
	hub.down.Store(true)
	wantError(t, m.setUp(auto), "could not be downloaded", "502", "check the network")

	m.wantSteps()
	if size, err := dirBytes(m.cache); err != nil || size > 0 {
		t.Errorf("%d bytes are left, %v", size, err)
	}
}

func TestAVocabularyThatTheNativeBackendCannotReadStaysOutOfTheCache(t *testing.T) {
	m, folder := newMachine(t, "python3"), smallT5(t)
	check(t, os.Truncate(filepath.Join(folder, t5.VocabularyFile), 101))
	wantError(t, m.setUp(Config{Backend: BackendAuto, Models: named(folder)}), folder, t5.VocabularyFile)
	if size, err := dirBytes(m.cache); err != nil || size > 0 {
		t.Errorf("%d bytes are left, %v", size, err)
	}

	// CTranslate2 reads more kinds of vocabulary, so a copy of its own goes on serving.
	check(t, m.setUp(Config{Backend: BackendCTranslate2, Models: named(folder)}))
	m.wantBackends(Config{Models: named(folder)}, "ctranslate2")
}

func TestAFolderIsConvertedForTheNativeBackendAgainWhenItChanges(t *testing.T) {
	m, folder := newMachine(t), smallT5(t)
	for i, wantConverted := range []bool{true, false, true} {
		if i == 2 {
			check(t, os.WriteFile(filepath.Join(folder, "new"), nil, 0o644))
		}
		var progress strings.Builder
		m.wantBackends(Config{Models: named(folder), Offline: true, Progress: &progress}, "native")
		if strings.Contains(progress.String(), "Converting") != wantConverted {
			t.Errorf("start %d said %q", i, &progress)
		}
	}
}

func TestACutOrMissingFileInTheCacheIsMadeAgain(t *testing.T) {
	m, _ := newMachine(t), newFakeHub(t)
	m.wantBackends(Config{}, "native")
	dir := entriesWithPrefix(cache(m.cache).nativeModels(), "t5-small")[0]
	for _, name := range []string{t5.ConvertedFile, t5.VocabularyFile, t5.ConfigFile} {
		for _, damage := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 10) }} {
			check(t, damage(filepath.Join(dir, name)))
			m.wantBackends(Config{}, "native")
			_, err := checkpoint.Read(dir)
			check(t, err)
		}
	}
}

func TestACacheWithOnlyCTranslate2sCopyStillServes(t *testing.T) {
	m, hub := newMachine(t, "python3"), newFakeHub(t)
	check(t, m.setUp(Config{Models: named(DefaultModel, "a/opus")}))
	if !exists(filepath.Join(m.cache, "models", "t5-small-588ad7240f77")) {
		t.Error("the default model is not where released versions keep it")
	}
	m.wantBackends(Config{Offline: true}, "ctranslate2")
	m.wantBackends(Config{Models: named("a/opus")}, "ctranslate2")
	if hub.requests.Load() > 0 {
		t.Error("the hub was asked")
	}

	hub.down.Store(true)
	var progress strings.Builder
	m.wantBackends(Config{Progress: &progress}, "ctranslate2")
	if !strings.Contains(progress.String(), "502") {
		t.Errorf("it did not say why: %q", &progress)
	}
	wantError(t, m.setUp(Config{Backend: BackendNative}), "502")

	hub.down.Store(false)
	m.blockLock()
	m.wantBackends(Config{}, "ctranslate2")
	check(t, os.Remove(filepath.Join(m.cache, "setup.lock")))
	m.wantBackends(Config{}, "native")
}

func TestAGPUIsKeptOnceCTranslate2IsSetUp(t *testing.T) {
	m, _ := newMachine(t, "python3"), newFakeHub(t)
	want := func(cfg Config, want string) {
		t.Helper()
		if got, err := m.backends(cfg, true); err != nil || got != want {
			t.Errorf("%+v runs on %q, %v; want %q", cfg, got, err, want)
		}
	}
	want(Config{Models: named(DefaultModel, "a/b")}, "native native")

	check(t, m.setUp(Config{}))
	want(Config{Models: named(DefaultModel, smallBergamot(t))}, "ctranslate2 native")
	want(Config{Models: named(DefaultModel, "a/b"), Offline: true}, "ctranslate2 native")
	want(Config{Device: "cpu"}, "native")
	want(Config{Backend: BackendNative}, "native")
}

func TestNewRunsAMixOnCTranslate2IfItCan(t *testing.T) {
	m, _ := newMachine(t, "python3"), newFakeHub(t)
	careful := Model{Name: "careful", From: DefaultModel, Beam: 4}
	engine, err := New(t.Context(), Config{CacheDir: m.cache, Models: append(named(DefaultModel), careful)})
	if _, ok := engine.(pythonEngine); !ok {
		t.Errorf("New = %T, %v", engine, err)
	}
	_, err = New(t.Context(), Config{CacheDir: m.cache, Models: append(named(smallBergamot(t)), careful)})
	wantError(t, err, "NewEngines")
}

func TestEnginesKeepTheOrderOfTheModels(t *testing.T) {
	var models []model
	for i, backend := range []string{BackendCTranslate2, BackendNative, BackendNative, BackendCTranslate2, BackendCTranslate2, BackendNative, BackendCTranslate2} {
		models = append(models, model{name: fmt.Sprint(i), backend: backend, onDemand: i >= 4})
	}
	var got []string
	for _, group := range groupByBackend(models) {
		names := ""
		for _, m := range group {
			names += m.name
		}
		got = append(got, names)
	}
	if diff := cmp.Diff([]string{"0", "12", "3", "5", "46"}, got); diff != "" {
		t.Errorf("engines (-want +got):\n%s", diff)
	}
}

func TestAModelDirOffersBergamotFoldersAndReportsADamagedOne(t *testing.T) {
	m, dir := newMachine(t), t.TempDir()
	folder := filepath.Join(dir, "en-pt")
	check(t, os.CopyFS(folder, os.DirFS(smallBergamot(t))))
	m.wantBackends(Config{ModelDir: dir}, "native")

	for _, vocabulary := range entriesWithPrefix(folder, "vocab") {
		check(t, os.Remove(vocabulary))
	}
	wantError(t, m.setUp(Config{Backend: BackendAuto, ModelDir: dir}), folder, "vocab")
}
