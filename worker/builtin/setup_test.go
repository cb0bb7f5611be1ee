package builtin

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestUVIsUsedIfPresent(t *testing.T) {
	m := newMachine(t, "python3", "uv")
	t.Setenv(envNoPip, "1") // uv does not need it.
	check(t, m.setUp(Config{}))
	m.wantSteps("uv venv", "uv install", "python prepare")
}

func TestVenvAndPipAreUsedOtherwise(t *testing.T) {
	m := newMachine(t, "python3")
	check(t, m.setUp(Config{}))
	m.wantSteps("python3 venv", "python install", "python prepare")
}

func TestASecondStartNeedsNoProgramLockOrNetwork(t *testing.T) {
	m := newMachine(t, "python3")
	check(t, m.setUp(Config{}))
	m.wantSteps("python3 venv", "python install", "python prepare")

	unlock, err := cache(m.cache).lock(t.Context(), io.Discard)
	check(t, err)
	defer unlock()
	t.Setenv("PATH", "")
	var progress strings.Builder
	check(t, m.setUp(Config{Offline: true, Progress: &progress}))
	m.wantSteps()
	if progress.Len() > 0 {
		t.Errorf("progress = %q, want none", &progress)
	}
}

func TestNewSourceNeedsNoNewPackages(t *testing.T) {
	m := newMachine(t, "python3")
	check(t, m.setUp(Config{}))
	m.wantSteps("python3 venv", "python install", "python prepare")

	dir, err := sourceDir(cache(m.cache))
	check(t, errors.Join(err, os.Rename(dir, dir+"-of-another-version")))
	check(t, m.setUp(Config{Offline: true}))
	m.wantSteps()
	if !exists(filepath.Join(dir, "tarry_engine", "__init__.py")) {
		t.Error("the source was not unpacked again")
	}
}

func TestAReadOnlyCacheServesWithAnotherVersionsSource(t *testing.T) {
	m := newMachine(t, "python3")
	check(t, m.setUp(Config{}))
	dir, err := sourceDir(cache(m.cache))
	other := dir + "-of-another-version"
	check(t, errors.Join(err, os.Rename(dir, other)))
	m.blockLock()

	s, err := newSetup(Config{CacheDir: m.cache, Offline: true})
	check(t, err)
	if _, err := s.ensureCTranslate2(t.Context(), s.models); err != nil || s.sourceDir != other {
		t.Errorf("got %v, with the source in %s", err, s.sourceDir)
	}
	check(t, os.RemoveAll(other))
	wantError(t, m.setUp(Config{Offline: true}), "locking the cache")
}

func TestTwoSetupsAtOnceDoTheWorkOnce(t *testing.T) {
	m := newMachine(t, "python3", "uv")
	reached := m.pauseAt("install")
	results := make(chan error, 2)
	go func() { results <- m.setUp(Config{}) }()
	first := reached()

	said, progress := io.Pipe()
	go func() { results <- m.setUp(Config{Progress: progress}) }()
	line, err := bufio.NewReader(said).ReadString('\n')
	check(t, errors.Join(err, said.Close()))
	if !strings.HasPrefix(line, "Waiting for another process") {
		t.Errorf("the second set-up said %q", line)
	}

	check(t, errors.Join(first.Close(), <-results, <-results))
	m.wantSteps("uv venv", "uv install", "python prepare")
}

func TestWaitingForTheLockEndsWithTheContext(t *testing.T) {
	m := newMachine(t, "python3")
	unlock, err := cache(m.cache).lock(t.Context(), io.Discard)
	check(t, err)
	defer unlock()

	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := New(ctx, Config{CacheDir: m.cache, Backend: BackendCTranslate2}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("New = %v, want the context's error", err)
	}
}

func TestAKilledSetupIsFinishedByTheNext(t *testing.T) {
	all := []string{"uv venv", "uv install", "python prepare"}
	for _, tc := range []struct {
		step          string
		before, after []string
	}{
		{"install", all[:2], all},
		{"prepare", all, all[2:]},
	} {
		t.Run(tc.step, func(t *testing.T) {
			m := newMachine(t, "python3", "uv")
			reached := m.pauseAt(tc.step)
			victim := exec.CommandContext(t.Context(), m.add("tarry"), m.cache)
			check(t, victim.Start())
			reached()
			check(t, victim.Process.Kill())
			wantError(t, victim.Wait(), "killed")
			m.wantSteps(tc.before...)
			if len(m.leftovers()) == 0 {
				t.Fatal("the set-up was not killed midway")
			}
			if models, err := List(m.cache); err != nil || len(models) > 0 {
				t.Errorf("List = %v, %v; want nothing", models, err)
			}

			m.stopFailing()
			check(t, m.setUp(Config{}))
			m.wantSteps(tc.after...)
			if left := m.leftovers(); len(left) > 0 {
				t.Errorf("left behind: %q", left)
			}
		})
	}
}

func TestACancelledSetupCleansUp(t *testing.T) {
	m := newMachine(t, "python3")
	reached := m.pauseAt("install")
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() {
		_, err := New(ctx, Config{CacheDir: m.cache, Backend: BackendCTranslate2})
		result <- err
	}()
	reached()
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("New = %v, want the context's error", err)
	}
	if left := m.leftovers(); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestOfflineSaysWhatToFetch(t *testing.T) {
	m := newMachine(t, "python3")
	wantError(t, m.setUp(Config{Offline: true}), "packages are not installed", "tarry models fetch", m.cache)
	m.wantSteps()

	check(t, m.setUp(Config{}))
	wantError(t, m.setUp(Config{Offline: true, Models: named("a/b")}), "a/b has not been fetched", "--cache-dir")
}

func TestAFailedInstallShowsItsOutputAndCanBeRetried(t *testing.T) {
	m := newMachine(t, "python3")
	m.failAt("install", "1")
	wantError(t, m.setUp(Config{}), "could not be installed", "the last words", "Check the network")
	m.wantSteps("python3 venv", "python install")

	m.stopFailing()
	check(t, m.setUp(Config{}))
	m.wantSteps("python3 venv", "python install", "python prepare")
}

func TestAFullDiskSaysWhatToDo(t *testing.T) {
	advice := "free some, or choose another disk with --cache-dir"

	t.Run("before the packages", func(t *testing.T) {
		m := newMachine(t, "python3")
		t.Setenv(envFree, "20000000")
		wantError(t, m.setUp(Config{}), "need 400 MB and 20 MB is free", m.cache, advice)
		m.wantSteps()
	})
	t.Run("during the packages", func(t *testing.T) {
		m := newMachine(t, "python3")
		t.Setenv(envFree, "400000000 0")
		m.failAt("install", "1")
		wantError(t, m.setUp(Config{}), "it filled up", advice)
	})
	t.Run("during the model", func(t *testing.T) {
		m := newMachine(t, "python3")
		m.failAt("prepare", "12")
		wantError(t, m.setUp(Config{}), "(the last words)", advice)
	})
	t.Run("during a write of our own", func(t *testing.T) {
		err := &os.PathError{Op: "write", Path: "cli.py", Err: syscall.ENOSPC}
		wantError(t, new(setup).explainFailure(t.Context(), err), "cli.py", advice)
	})
}

func TestNegativeSlotsAreRefused(t *testing.T) {
	wantError(t, newMachine(t).setUp(Config{Slots: -1}), "-1 slots")
}
