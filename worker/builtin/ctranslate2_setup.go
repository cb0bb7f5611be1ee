package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/worker"
)

// ensureCTranslate2 makes what is missing, and returns the environment to run the engine in.
func (s *setup) ensureCTranslate2(ctx context.Context, models []model) (environment, error) {
	env, err := s.findOrMake(ctx, models)
	if err != nil {
		return "", err
	}
	for _, m := range models {
		converted, err := readManifest(m.ctranslate2Dir)
		if err != nil {
			continue // The engine reports a damaged model when it loads it.
		}
		if err := checkPairs(converted.Pairs); err != nil {
			return "", fmt.Errorf("the model %s cannot be used: %w: in a folder with its files, "+
				"correct the codes in tokenizer_config.json, metadata.json or config.json", m.from, err)
		}
	}
	return env, nil
}

// checkPairs fails if there are pairs and none has valid tags. The pool would refuse the engine's
// whole offer for such a model, and restart it for ever.
func checkPairs(pairs []worker.Pair) (err error) {
	for _, p := range pairs {
		_, errSource := lang.Parse(p.Source)
		_, errTarget := lang.Parse(p.Target)
		err = cmp.Or(errSource, errTarget)
		if err == nil {
			break
		}
	}
	return err
}

func (s *setup) findOrMake(ctx context.Context, models []model) (environment, error) {
	if s.pythonErr != nil {
		return "", s.pythonErr
	}
	env, found := s.findEnvironment(enginePackages)
	isInstalled := found && !slices.ContainsFunc(models, model.needsCTranslate2Copy)
	if isInstalled && exists(s.sourceDir) {
		return env, nil
	}

	made, err := s.makeMissing(ctx, models)
	if err == nil {
		return made, nil
	}
	// A read-only cache that another release filled lacks only this release's source, and must go on serving.
	others := slices.DeleteFunc(entriesWithPrefix(s.cache.sources(), ""), func(dir string) bool {
		return !exists(filepath.Join(dir, "__main__.py"))
	})
	if !isInstalled || len(others) == 0 || ctx.Err() != nil {
		return "", s.explainFailure(ctx, err)
	}
	s.sourceDir = others[0]
	s.report("Another version's Python engine is used, since this version's cannot be unpacked: %v", err)
	return env, nil
}

func (s *setup) makeMissing(ctx context.Context, models []model) (environment, error) {
	// These come before the lock so that a read-only cache gets the more useful error.
	if err := cmp.Or(s.checkAccess(models), s.checkOffline(models)); err != nil {
		return "", err
	}
	unlock, err := s.cache.lock(ctx, s.Progress)
	if err != nil {
		return "", err
	}
	defer unlock()

	// Each part is looked for again, because the lock's last holder may have made it.
	if !exists(s.sourceDir) {
		if err := install(s.sourceDir, unpackSource); err != nil {
			return "", err
		}
	}
	env, err := s.ensureEnvironment(ctx, enginePackages)
	if err != nil {
		return "", err
	}
	for _, m := range models {
		if !m.needsCTranslate2Copy() {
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
func (s *setup) checkAccess(models []model) error {
	paths := []string{s.sourceDir, s.cache.environments()}
	if _, found := s.findEnvironment(enginePackages); !found {
		for _, dir := range s.environments(enginePackages) {
			paths = append(paths, environment(dir).python())
		}
	}
	for _, m := range models {
		paths = append(paths, filepath.Join(m.ctranslate2Dir, manifestFile))
	}
	for _, path := range paths {
		file, err := os.Open(path)
		if err == nil {
			file.Close()
		} else if errors.Is(err, os.ErrPermission) {
			if target, err := os.Readlink(path); err == nil {
				path += ", which links to " + target
			}
			return unreadable(path)
		}
	}
	return nil
}

// checkOffline fails if a download is both needed and forbidden. Unpacking the source
// and converting a folder need none.
func (s *setup) checkOffline(models []model) error {
	if !s.Offline {
		return nil
	}
	if _, found := s.findEnvironment(enginePackages); !found {
		if len(s.environments(enginePackages)) > 0 {
			return s.refuseOffline("the Python that CTranslate2 was set up with is gone")
		}
		return s.refuseOffline("CTranslate2's Python packages are not installed")
	}
	for _, m := range models {
		if m.onHub && m.needsCTranslate2Copy() {
			return s.refuseOffline("the model " + m.from + " has not been fetched")
		}
	}
	return nil
}

// engineCommand returns the command that runs the embedded source. It ignores the user's PYTHONPATH,
// PYTHONHOME, working directory and locale.
func (s *setup) engineCommand(env environment) []string {
	return []string{env.python(), "-I", "-X", "utf8", s.sourceDir}
}
