package builtin

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAFolderIsConvertedAgainOnlyWhenItChanges(t *testing.T) {
	m := newMachine(t, "python3")
	folder := t.TempDir()
	weights := filepath.Join(folder, "model.safetensors")
	check(t, os.WriteFile(weights, []byte("old"), 0o644))
	check(t, m.setUp(Config{Models: []string{folder}}))
	m.wantSteps("python3 venv", "python install", "python prepare")

	t.Chdir(folder)
	cfg := Config{Models: []string{"."}, Offline: true}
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
	for _, name := range []string{"", "./absent", "a/b/c", "--hub", "two words"} {
		wantError(t, m.setUp(Config{Models: []string{name}}), "neither a folder nor a hub name")
	}
	wantError(t, m.setUp(Config{Models: []string{"model.go"}}), "is a file")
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

	check(t, m.setUp(Config{Models: []string{"z/a", "a/z", "z/a", "b/a"}}))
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
