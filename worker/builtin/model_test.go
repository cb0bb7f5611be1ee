package builtin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestAFolderIsConvertedAgainOnlyWhenItChanges(t *testing.T) {
	m := newMachine(t, "python3")
	folder := t.TempDir()
	weights := filepath.Join(folder, "model.safetensors")
	check(t, os.WriteFile(weights, []byte("old"), 0o644))
	check(t, m.setUp(Config{Models: named(folder)}))
	m.wantSteps("python3 venv", "python install", "python prepare")

	t.Chdir(folder)
	cfg := Config{Models: named("."), Offline: true}
	check(t, m.setUp(cfg))
	m.wantSteps()

	check(t, os.WriteFile(weights, []byte("newer"), 0o644))
	check(t, m.setUp(cfg))
	m.wantSteps("python prepare")
	if models, err := List(m.cache); err != nil || len(models) != 1 || models[0].Name != folder {
		t.Errorf("List = %v, %v; want only %s", models, err, folder)
	}
}

func TestAModelOfAnotherFormatIsConvertedAgain(t *testing.T) {
	m := newMachine(t, "python3")
	check(t, m.setUp(Config{}))
	m.wantSteps("python3 venv", "python install", "python prepare")

	models, err := List(m.cache)
	check(t, err)
	stale := `{"format": 0, "revision": "` + defaultRevision + `"}`
	check(t, os.WriteFile(filepath.Join(models[0].Dir, manifestFile), []byte(stale), 0o644))
	check(t, m.setUp(Config{}))
	m.wantSteps("python prepare")
}

func TestABadModelNameFailsBeforeAnyWork(t *testing.T) {
	m := newMachine(t, "python3")
	for _, name := range []string{"", "./absent", "a/b/c", "--hub", "two words", "absent.argosmodel"} {
		wantError(t, m.setUp(Config{Models: named(name)}), "neither a path that exists nor a hub name")
	}
	wantError(t, m.setUp(Config{Models: []Model{{Name: "a/b"}, {Name: "a/b", Beam: 2}}}), "two different models are called a/b")
	wantError(t, m.setUp(Config{Models: []Model{{Name: "a/b", Beam: MaxBeam + 1}}}), "from 1 to 16")
	wantError(t, m.setUp(Config{ModelDir: t.TempDir()}), "holds no model")
	m.wantSteps()
}

func TestAnUnexpectedFailureToPrepareIsShownInFull(t *testing.T) {
	m := newMachine(t, "python3")
	m.failAt("prepare", "1")
	wantError(t, m.setUp(Config{}), DefaultModel, "some noise\nthe last words")
}

func TestListSortsModelsByName(t *testing.T) {
	m := newMachine(t, "python3")
	if models, err := List(m.cache); err != nil || len(models) > 0 {
		t.Errorf("List of no cache = %v, %v; want nothing", models, err)
	}

	check(t, m.setUp(Config{Models: named("z/a", "a/z", "z/a", "b/a")}))
	models, err := List(m.cache)
	check(t, err)
	var names []string
	for _, model := range models {
		names = append(names, model.Name)
	}
	if diff := cmp.Diff([]string{"a/z", "b/a", "z/a"}, names); diff != "" {
		t.Errorf("names (-want +got):\n%s", diff)
	}
}

func TestModelsThatShareWeightsArePreparedOnce(t *testing.T) {
	m := newMachine(t, "python3")
	check(t, m.setUp(Config{Models: []Model{{Name: "a/b"}, {Name: "careful", From: "a/b", Beam: 4}}}))
	m.wantSteps("python3 venv", "python install", "python prepare")
}

func TestAModelDirOffersWhatLooksLikeAModel(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, fstest.MapFS{
		"opus/config.json": {}, "en_es/metadata.json": {}, "en_es.argosmodel": {}, "en_fr.argosmodel": {},
		"notes.txt": {}, "lost+found/x": {}, "._en_fr.argosmodel": {},
	}))
	models, err := resolveModels("", Config{ModelDir: dir})
	check(t, err)
	var names []string
	for _, m := range models {
		names = append(names, fmt.Sprint(m.name, " ", m.onDemand))
	}
	if diff := cmp.Diff([]string{"en_es true", "en_fr true", "opus true"}, names); diff != "" {
		t.Errorf("models (-want +got):\n%s", diff)
	}
}

func TestTheConvertersEnvironmentIsMadeOnlyWhenNeededAndSaysItsSizeFirst(t *testing.T) {
	m := newMachine(t, "python3")
	t.Setenv(envFree, "20000000000")
	folder := filepath.Join(t.TempDir(), needsConverter)
	check(t, os.Mkdir(folder, 0o755))
	check(t, m.setUp(Config{}))
	m.wantSteps("python3 venv", "python install", "python prepare")

	wantError(t, m.setUp(Config{Models: named(folder), Offline: true}), "needs PyTorch", "tarry models fetch")
	var progress strings.Builder
	check(t, m.setUp(Config{Models: named(folder), Progress: &progress}))
	m.wantSteps("python3 venv", "python install", "python prepare")
	if before, _, _ := strings.Cut(progress.String(), "Installing"); !strings.Contains(before, "takes 6 GB") {
		t.Errorf("it said %q", &progress)
	}

	check(t, m.setUp(Config{Models: named("a/" + needsConverter)}))
	m.wantSteps("python prepare")
}
