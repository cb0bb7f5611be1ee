package builtin

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A machine has an empty cache, and nothing on its PATH but fakes.
type machine struct {
	t               *testing.T
	bin, cache, log string
}

func newMachine(t *testing.T, programs ...string) *machine {
	root := t.TempDir()
	m := &machine{t: t, bin: t.TempDir(), cache: filepath.Join(root, "cache"), log: filepath.Join(root, "log")}
	t.Setenv("PATH", m.bin)
	t.Setenv(envLog, m.log)
	t.Setenv("GORACE", "atexit_sleep_ms=0") // Or each fake lingers for a second.
	for _, name := range programs {
		m.add(name)
	}
	return m
}

// add puts a fake on PATH, and returns its path.
func (m *machine) add(name string) string {
	self, err := os.Executable()
	check(m.t, err)
	path := filepath.Join(m.bin, name)
	check(m.t, os.Symlink(self, path))
	return path
}

func (m *machine) setMinorVersion(name, minor string) {
	check(m.t, os.WriteFile(filepath.Join(m.bin, name+".minor"), []byte(minor), 0o644))
}

// setUp uses CTranslate2 unless cfg names a backend.
func (m *machine) setUp(cfg Config) error {
	cfg.CacheDir = m.cache
	cfg.Backend = cmp.Or(cfg.Backend, BackendCTranslate2)
	_, err := New(m.t.Context(), cfg)
	return err
}

func (m *machine) failAt(step, status string) {
	m.t.Setenv(envStep, step)
	m.t.Setenv(envStatus, status)
}

// pauseAt makes a step wait. The function returned blocks until a fake is waiting there,
// and closing its result lets that fake go on.
func (m *machine) pauseAt(step string) (reached func() net.Conn) {
	gate, err := net.Listen("tcp", "127.0.0.1:0")
	check(m.t, err)
	m.t.Cleanup(func() { gate.Close() })
	m.t.Setenv(envStep, step)
	m.t.Setenv(envGate, gate.Addr().String())
	return func() net.Conn {
		conn, err := gate.Accept()
		check(m.t, err)
		m.t.Cleanup(func() { conn.Close() })
		return conn
	}
}

func (m *machine) stopFailing() { m.t.Setenv(envStep, "") }

// wantSteps checks the steps that have run since the last call.
func (m *machine) wantSteps(want ...string) {
	m.t.Helper()
	content, err := os.ReadFile(m.log)
	if !errors.Is(err, fs.ErrNotExist) {
		check(m.t, errors.Join(err, os.Remove(m.log)))
	}
	got := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	if !slices.Equal(got, want) {
		m.t.Errorf("steps = %q, want %q", got, want)
	}
}

func (m *machine) leftovers() []string {
	paths, err := fs.Glob(os.DirFS(m.cache), "*/"+scratchPrefix+"*")
	check(m.t, err)
	return paths
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error lacks %q:\n%v", phrase, err)
		}
	}
}

func named(names ...string) (models []Model) {
	for _, name := range names {
		models = append(models, Model{Name: name})
	}
	return models
}
