package builtin

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/dustin/go-humanize"
)

// environmentBytes is room for the installed packages and their downloads together.
const environmentBytes = 400_000_000

//go:embed python/requirements.txt
var requirements string

// An environment is the directory of a Python virtual environment with the pinned
// packages. Its name is a digest of those, a dash, and a digest of Config.Python.
type environment string

func (e environment) python() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(string(e), "Scripts", "python.exe")
	}
	return filepath.Join(string(e), "bin", "python")
}

func environmentName(python string) string { return environmentPrefix() + digest(python) }

func environmentPrefix() string { return digest(requirements, runtime.GOOS, runtime.GOARCH) + "-" }

// environments returns those that suit this setup, working or not. With no Python named,
// one made from any Python does.
func (s *setup) environments() []string {
	if s.python == "" {
		return entriesWithPrefix(s.cache.environments(), environmentPrefix())
	}
	return entriesWithPrefix(s.cache.environments(), environmentName(s.python))
}

func (s *setup) findEnvironment() (environment, bool) {
	for _, dir := range s.environments() {
		// Its python is a link, which dangles once the Python behind it is removed.
		if env := environment(dir); exists(env.python()) {
			return env, true
		}
	}
	return "", false
}

func (s *setup) makeEnvironment(ctx context.Context) (environment, error) {
	uv, err := exec.LookPath("uv")
	installer := "uv"
	if err != nil {
		uv, installer = "", "pip"
	}
	base, err := s.findPython(ctx, uv == "")
	if err != nil {
		return "", err
	}
	if err := s.checkRoom(base); err != nil {
		return "", err
	}

	if len(s.environments()) > 0 {
		s.say("The Python that the built-in engine was set up with is gone.")
	}
	s.say("Setting up the built-in engine in %s. This happens once.", s.cache)
	s.say("Installing packages with %s, for %v", installer, base)

	target := filepath.Join(s.cache.environments(), environmentName(s.python))
	return environment(target), install(target, func(dir, scratch string) error {
		return s.installPackages(ctx, uv, base, environment(dir), scratch)
	})
}

func (s *setup) checkRoom(base interpreter) error {
	if base.FreeBytes >= environmentBytes {
		return nil
	}
	return s.diskFull(fmt.Sprintf("the packages need %s and %s is free",
		humanize.Bytes(environmentBytes), humanize.Bytes(base.FreeBytes)))
}
