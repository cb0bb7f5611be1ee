package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// A setup is what one Config needs in the cache: the engine's source, a Python
// environment, and models.
type setup struct {
	cache     cache
	sourceDir string
	python    string // The absolute path of Config.Python, or empty.
	models    []model
	offline   bool
	progress  io.Writer
}

func newSetup(cfg Config) (*setup, error) {
	c, err := openCache(cfg.CacheDir)
	if err != nil {
		return nil, err
	}
	s := &setup{cache: c, offline: cfg.Offline, progress: cfg.Progress}
	if s.progress == nil {
		s.progress = io.Discard
	}
	if s.sourceDir, err = sourceDir(c); err != nil {
		return nil, err
	}
	if cfg.Python != "" {
		if s.python, err = lookUpPython(cfg.Python); err != nil {
			return nil, err
		}
	}
	if s.models, err = resolveModels(c, cfg); err != nil {
		return nil, err
	}
	return s, nil
}

// ensure makes what is missing, and returns the environment to run the engine in.
func (s *setup) ensure(ctx context.Context) (environment, error) {
	env, found := s.findEnvironment(engineKit)
	if found && exists(s.sourceDir) && !slices.ContainsFunc(s.models, model.missing) {
		return env, nil
	}

	env, err := s.makeMissing(ctx)
	switch {
	case err == nil:
		return env, nil
	case ctx.Err() != nil:
		// Whatever else was reported is the effect of killing a child.
		return "", fmt.Errorf("setting up the built-in engine: %w", context.Cause(ctx))
	default:
		return "", s.explainWrite(err)
	}
}

func (s *setup) makeMissing(ctx context.Context) (environment, error) {
	// These come before the lock so that a read-only cache gets the more useful error.
	if err := cmp.Or(s.checkAccess(), s.checkOffline()); err != nil {
		return "", err
	}
	unlock, err := s.cache.lock(ctx, s.progress)
	if err != nil {
		return "", err
	}
	defer unlock()
	s.cache.sweep()

	// Each part is looked for again, because the lock's last holder may have made it.
	if !exists(s.sourceDir) {
		if err := install(s.sourceDir, unpackSource); err != nil {
			return "", err
		}
	}
	env, found := s.findEnvironment(engineKit)
	if !found {
		if env, err = s.makeEnvironment(ctx, engineKit); err != nil {
			return "", err
		}
	}
	for _, m := range s.models {
		if !m.missing() {
			continue
		}
		if err := s.prepareModel(ctx, env, m); err != nil {
			return "", err
		}
	}
	return env, nil
}

// checkAccess fails if a part only seems to be missing, because it is closed to this user.
// That happens when one user fills the cache and another serves from it.
func (s *setup) checkAccess() error {
	paths := []string{s.sourceDir, s.cache.environments()}
	if _, found := s.findEnvironment(engineKit); !found {
		for _, dir := range s.environments(engineKit) {
			paths = append(paths, environment(dir).python())
		}
	}
	for _, m := range s.models {
		paths = append(paths, filepath.Join(m.dir, manifestFile))
	}
	for _, path := range paths {
		file, err := os.Open(path)
		if err == nil {
			file.Close()
		} else if errors.Is(err, os.ErrPermission) {
			if target, err := os.Readlink(path); err == nil {
				path += ", which links to " + target
			}
			return fmt.Errorf("this user may not read %s: make the cache and its Python readable, "+
				"or choose another place with --cache-dir", path)
		}
	}
	return nil
}

// checkOffline fails if a download is both needed and forbidden. Unpacking the source
// and converting a folder need none.
func (s *setup) checkOffline() error {
	if !s.offline {
		return nil
	}
	if _, found := s.findEnvironment(engineKit); !found {
		if len(s.environments(engineKit)) > 0 {
			return s.refuseOffline("the Python that the built-in engine was set up with is gone")
		}
		return s.refuseOffline("the built-in engine's Python packages are not installed")
	}
	for _, m := range s.models {
		if m.onHub && m.missing() {
			return s.refuseOffline("the model " + m.from + " has not been fetched")
		}
	}
	return nil
}

func (s *setup) refuseOffline(lack string) error {
	return fmt.Errorf("%s, and --offline forbids downloads: with a network, run `tarry models fetch` "+
		"with the same --cache-dir (%s), --model and --python", lack, s.cache)
}

// engineCommand runs the embedded Python, deaf to the user's PYTHONPATH, PYTHONHOME,
// working directory and locale.
func (s *setup) engineCommand(env environment) []string {
	return []string{env.python(), "-I", "-X", "utf8", s.sourceDir}
}

// explainWrite adds advice to err if it is a failure to write to the cache.
func (s *setup) explainWrite(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return s.diskFull(err.Error())
	case errors.Is(err, os.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("the built-in engine needs setting up in %s (%w): "+
			"make that writable, or choose another place with --cache-dir", s.cache, err)
	default:
		return err
	}
}

func (s *setup) diskFull(detail string) error {
	return fmt.Errorf("there is not enough disk space in %s (%s): "+
		"free some, or choose another disk with --cache-dir", s.cache, detail)
}

func (s *setup) say(format string, args ...any) {
	fmt.Fprintf(s.progress, format+"\n", args...)
}
