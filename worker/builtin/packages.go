package builtin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/child"
	"github.com/tarry/tarry/internal/hub"
)

// heartbeat is how often a long installation shows that it is alive.
const heartbeat = 10 * time.Second

// installPackages fills env, using uv unless that is empty. The environment survives its
// later renaming because only its python is ever run, never its scripts.
func (s *setup) installPackages(
	ctx context.Context, set packageSet, uv string, base interpreter, env environment, scratch string,
) error {
	stop := s.startHeartbeat()
	defer stop()

	list := filepath.Join(scratch, "requirements.txt")
	if err := os.WriteFile(list, []byte(set.requirements+socksRequirements), 0o644); err != nil {
		return err
	}
	for _, argv := range installCommands(uv, base, env, list) {
		cmd := child.Command(ctx, argv[0], argv[1:]...)
		// uv would take settings from a project in the user's working directory.
		cmd.Dir = scratch
		cmd.Env = append(cmd.Environ(), "TMPDIR="+scratch, "TMP="+scratch, "PYTHONHOME=", "PYTHONPATH=")
		if err := run(cmd); err != nil {
			return s.explainInstall(ctx, uv, base, err)
		}
	}
	return nil
}

// installCommands returns the commands that fill env. They keep no download cache, so that all they
// write is on the disk that was checked. They take only wheels, since a build would fail slowly.
func installCommands(uv string, base interpreter, env environment, list string) [][]string {
	if uv == "" {
		return [][]string{
			{base.Path, "-I", "-m", "venv", string(env)},
			{
				env.python(), "-I", "-m", "pip", "install", "--quiet", "--no-input", "--no-cache-dir",
				"--disable-pip-version-check", "--no-user", "--only-binary=:all:", "--requirement", list,
			},
		}
	}
	return [][]string{
		{uv, "venv", "--no-cache", "--no-project", "--no-python-downloads", "--python", base.Path, string(env)},
		{
			// Without bytecode, every start from a read-only cache would compile it again.
			uv, "pip", "install", "--no-cache", "--no-python-downloads", "--compile-bytecode",
			"--python", env.python(), "--only-binary=:all:", "--requirement", list,
		},
	}
}

// explainInstall adds advice to an installer's failure. Its exit status is the same for
// every cause, so the disk is measured again to tell which it was.
func (s *setup) explainInstall(ctx context.Context, uv string, base interpreter, cause error) error {
	if now, err := s.probe(ctx, base.Path); err == nil && now.FreeBytes < enginePackages.bytes/4 {
		return s.diskFull("it filled up while packages were being installed")
	}
	if uv == "" && hub.UsesSOCKS() {
		return fmt.Errorf("CTranslate2's packages could not be installed: %w\n"+
			"pip cannot use a SOCKS proxy: install uv, which can, or set HTTPS_PROXY to an HTTP proxy", cause)
	}
	return fmt.Errorf("CTranslate2's packages could not be installed: %w\n"+
		"Check the network and try again. For a proxy set HTTPS_PROXY, and for a mirror set "+
		"UV_DEFAULT_INDEX or PIP_INDEX_URL. If a package has no wheel for %v, choose another with --python",
		cause, base)
}

// startHeartbeat reports the time taken until stop is called. The installers' own output is a
// hundred lines that matter only if they fail.
func (s *setup) startHeartbeat() (stop func()) {
	start, done := time.Now(), make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			select {
			case <-time.After(heartbeat):
				s.report("  still installing after %v", time.Since(start).Round(time.Second))
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		wg.Wait()
	}
}
