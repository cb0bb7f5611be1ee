package builtin

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAMissingPythonSaysWhatToDo(t *testing.T) {
	m := newMachine(t, "uv")
	wantError(t, m.setUp(Config{}), "needs Python 3.10 or newer", "--python", "no python3 or python on PATH")
	wantError(t, m.setUp(Config{Python: "python-of-mine"}), "needs Python 3.10 or newer", "python-of-mine")
	m.wantSteps()
}

func TestAnOldPythonIsRefusedOrPassedOver(t *testing.T) {
	m := newMachine(t, "python3")
	m.setMinorVersion("python3", "9")
	wantError(t, m.setUp(Config{}), "Python 3.9", "too old")

	m.add("python3.10")
	m.setMinorVersion("python3.10", "10")
	wantError(t, m.setUp(Config{Python: "python3"}), "too old")
	check(t, m.setUp(Config{}))
	m.wantSteps("python3.10 venv", "python install", "python prepare")
}

func TestABrokenPythonShowsItsOutput(t *testing.T) {
	m := newMachine(t, "python3")
	m.failAt("probe", "127")
	wantError(t, m.setUp(Config{}), "does not run as Python", "the last words")
}

func TestAPythonWithoutEnsurepipNamesThePackage(t *testing.T) {
	m := newMachine(t, "python3")
	t.Setenv(envNoPip, "1")
	wantError(t, m.setUp(Config{}), "python3-venv", "install uv")
}

func TestAnEnvironmentIsRemadeWhenItsPythonIsGone(t *testing.T) {
	m := newMachine(t, "python3.11")
	check(t, m.setUp(Config{}))
	m.wantSteps("python3.11 venv", "python install", "python prepare")

	check(t, os.Remove(filepath.Join(m.bin, "python3.11")))
	m.add("python3.12")
	wantError(t, m.setUp(Config{Offline: true}), "is gone", "tarry models fetch")
	check(t, m.setUp(Config{}))
	m.wantSteps("python3.12 venv", "python install")
}

func TestANamedPythonGetsItsOwnEnvironment(t *testing.T) {
	m := newMachine(t, "python3.11", "python3.12")
	check(t, m.setUp(Config{Python: "python3.11"}))
	m.wantSteps("python3.11 venv", "python install", "python prepare")

	check(t, m.setUp(Config{Offline: true})) // With none named, that one will do.
	check(t, m.setUp(Config{Python: "python3.12"}))
	m.wantSteps("python3.12 venv", "python install")
}
