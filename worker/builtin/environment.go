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

var (
	//go:embed python/requirements.txt
	engineRequirements string
	//go:embed python/requirements-convert.txt
	converterRequirements string
)

// A kit is a set of pinned packages.
type kit struct {
	requirements string
	bytes        uint64 // room for the installed packages and their downloads together
	announcement string // with a place for the folder
}

var (
	engineKit    = kit{engineRequirements, 400e6, "Setting up CTranslate2 in %s. This happens once."}
	converterKit = kit{converterRequirements, 10e9, "This model needs CTranslate2's converter, with PyTorch and Transformers. On Linux that is a\n" +
		"download of about 3 GB, and takes 6 GB in %s.\nThis happens once, and that folder may be removed afterwards."}
)

// An environment is the directory of a Python virtual environment with a kit's
// packages. Its name is a digest of those, a dash, and a digest of Config.Python.
type environment string

func (e environment) python() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(string(e), "Scripts", "python.exe")
	}
	return filepath.Join(string(e), "bin", "python")
}

func (k kit) name(python string) string { return k.prefix() + digest(python) }

func (k kit) prefix() string { return digest(k.requirements, runtime.GOOS, runtime.GOARCH) + "-" }

// environments returns those that suit this setup, working or not. With no Python named,
// one made from any Python does.
func (s *setup) environments(k kit) []string {
	if s.python == "" {
		return entriesWithPrefix(s.cache.environments(), k.prefix())
	}
	return entriesWithPrefix(s.cache.environments(), k.name(s.python))
}

func (s *setup) findEnvironment(k kit) (environment, bool) {
	for _, dir := range s.environments(k) {
		// Its python is a link, which dangles once the Python behind it is removed.
		if env := environment(dir); exists(env.python()) {
			return env, true
		}
	}
	return "", false
}

func (s *setup) makeEnvironment(ctx context.Context, k kit) (environment, error) {
	uv, err := exec.LookPath("uv")
	installer := "uv"
	if err != nil {
		uv, installer = "", "pip"
	}
	base, err := s.findPython(ctx, uv == "")
	if err != nil {
		return "", err
	}
	if err := s.checkRoom(base, k); err != nil {
		return "", err
	}

	target := filepath.Join(s.cache.environments(), k.name(s.python))
	if len(s.environments(k)) > 0 {
		s.say("The Python that CTranslate2 was set up with is gone.")
	}
	s.say(k.announcement, target)
	s.say("Installing packages with %s, for %v", installer, base)

	return environment(target), install(target, func(dir, scratch string) error {
		return s.installPackages(ctx, k, uv, base, environment(dir), scratch)
	})
}

func (s *setup) checkRoom(base interpreter, k kit) error {
	if base.FreeBytes >= k.bytes {
		return nil
	}
	return s.diskFull(fmt.Sprintf("the packages need %s and %s is free",
		humanize.Bytes(k.bytes), humanize.Bytes(base.FreeBytes)))
}
