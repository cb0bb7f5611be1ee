package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/tarry/tarry/internal/firefox"
)

// A setup is one completed Config, and what it needs in the cache.
type setup struct {
	Config
	cache     cache
	models    []model
	registry  *firefox.Registry
	gpuDriver bool

	// These matter only to CTranslate2.
	sourceDir string
	python    string // The absolute path of Config.Python, or empty.
	pythonErr error  // Why Config.Python was not found.
}

func newSetup(cfg Config) (*setup, error) {
	if err := cfg.complete(); err != nil {
		return nil, err
	}
	c, err := openCache(cfg.CacheDir)
	if err != nil {
		return nil, err
	}
	s := &setup{Config: cfg, cache: c, gpuDriver: hasGPUDriver()}
	s.registry, err = firefox.NewRegistry(cfg.Registry)
	if err != nil {
		return nil, err
	}
	s.sourceDir, err = sourceDir(c)
	if err != nil {
		return nil, err
	}
	if cfg.Python != "" {
		s.python, s.pythonErr = lookUpPython(cfg.Python)
	}
	s.models, err = resolveModels(c, cfg)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *setup) refuseOffline(missing string) error {
	return fmt.Errorf("%s, and --offline forbids downloads: with a network, run `tarry models fetch` "+
		"with the same --cache-dir (%s), --config, --model, --backend, --device, --compute-type and --python", missing, s.cache)
}

func unreadable(path string) error {
	return fmt.Errorf("this user may not read %s: make it readable, or choose another place with --cache-dir", path)
}

// explainFailure turns a failure to fill the cache into what the user should be told. It returns nil
// for nil, unless ctx has ended.
func (s *setup) explainFailure(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		// Whatever else was reported is the effect of being stopped.
		return fmt.Errorf("setting up the built-in engine: %w", context.Cause(ctx))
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

func (s *setup) report(format string, args ...any) {
	fmt.Fprintf(s.Progress, format+"\n", args...)
}
