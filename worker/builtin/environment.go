package builtin

import (
	"context"
	_ "embed"
	"errors"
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
	//go:embed python/requirements-socks.txt
	socksRequirements string
)

// A packageSet is a list of pinned Python packages.
type packageSet struct {
	requirements string
	bytes        uint64 // the disk space for the installed packages and their downloads together
	announcement string // a format string that takes the folder
	// unavailable has the error for each [interpreter.Platform] that some package has no wheel for.
	unavailable map[string]string
}

var (
	enginePackages = packageSet{
		requirements: engineRequirements,
		bytes:        400e6,
		announcement: "Setting up CTranslate2 in %s. This happens once.",
	}
	converterPackages = packageSet{
		requirements: converterRequirements,
		bytes:        10e9,
		announcement: "This model needs CTranslate2's converter, with PyTorch and Transformers. On Linux that is a\n" +
			"download of about 3 GB, and takes 6 GB in %s.\nThis happens once, and that folder may be removed afterwards.",
		unavailable: map[string]string{
			"darwin-x86_64": "converting this model needs PyTorch, which is no longer built for Intel Macs or an Intel Python: " +
				"give --model a copy that is converted for CTranslate2 already, or on Apple silicon give --python an arm64 Python",
		},
	}
)

// An environment is the directory of a Python virtual environment with one
// packageSet. Its name is a digest of the packages, a dash, and a digest of Config.Python.
type environment string

func (e environment) python() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(string(e), "Scripts", "python.exe")
	}
	return filepath.Join(string(e), "bin", "python")
}

func (set packageSet) name(python string) string { return set.prefix() + digest(python) }

func (set packageSet) prefix() string {
	return digest(set.requirements, runtime.GOOS, runtime.GOARCH) + "-"
}

// environments returns the paths of those that suit this setup, working or not. If the user
// named no Python, one that was made from any Python suits.
func (s *setup) environments(set packageSet) []string {
	if s.python == "" {
		return entriesWithPrefix(s.cache.environments(), set.prefix())
	}
	return entriesWithPrefix(s.cache.environments(), set.name(s.python))
}

func (s *setup) findEnvironment(set packageSet) (environment, bool) {
	for _, dir := range s.environments(set) {
		// Its python is a link, which dangles once the Python behind it is removed.
		if env := environment(dir); exists(env.python()) {
			return env, true
		}
	}
	return "", false
}

// ensureEnvironment returns an environment with the packages, which it makes if there is none.
func (s *setup) ensureEnvironment(ctx context.Context, set packageSet) (environment, error) {
	if env, found := s.findEnvironment(set); found {
		return env, nil
	}
	uv, err := exec.LookPath("uv")
	installer := "uv"
	if err != nil {
		uv, installer = "", "pip"
	}
	base, err := s.findPython(ctx, uv == "")
	if err != nil {
		return "", err
	}
	if reason, ok := set.unavailable[base.Platform]; ok {
		return "", errors.New(reason)
	}
	if base.FreeBytes < set.bytes {
		return "", s.diskFull(fmt.Sprintf("the packages need %s and %s is free",
			humanize.Bytes(set.bytes), humanize.Bytes(base.FreeBytes)))
	}

	target := filepath.Join(s.cache.environments(), set.name(s.python))
	if len(s.environments(set)) > 0 {
		s.report("The Python that CTranslate2 was set up with is gone.")
	}
	s.report(set.announcement, target)
	s.report("Installing packages with %s, for %v", installer, base)

	return environment(target), install(target, func(dir, scratch string) error {
		return s.installPackages(ctx, set, uv, base, environment(dir), scratch)
	})
}
