package builtin

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/child"
)

const (
	// oldestMinor is the oldest Python 3 that requirements.txt was resolved for.
	oldestMinor = 10
	// newestMinor is the newest that is looked for by its own name, as python3.N.
	newestMinor = 14
)

//go:embed python/probe.py
var probeScript string

// An interpreter is a Python on this machine, as probe.py describes it.
type interpreter struct {
	// Path is the program itself, behind any link or shim. An environment made from it
	// breaks visibly when it is removed, and does not drift to another version.
	Path    string `json:"path"`
	Version [2]int `json:"version"`
	// Platform is the system and the CPU that it was built for, such as "darwin-arm64".
	Platform  string `json:"platform"`
	CanAddPip bool   `json:"can_add_pip"`
	// FreeBytes is the free space on the cache's disk. Python has a portable way to ask for
	// it, and Go has none.
	FreeBytes uint64 `json:"free_bytes"`
}

func (p interpreter) String() string {
	return fmt.Sprintf("Python %d.%d (%s)", p.Version[0], p.Version[1], p.Path)
}

// lookUpPython returns the absolute path of the Python that the user named.
func lookUpPython(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", noPython([]string{err.Error()})
	}
	return filepath.Abs(path)
}

// findPython returns the user's Python, or else the first on PATH that will do.
func (s *setup) findPython(ctx context.Context, needPip bool) (interpreter, error) {
	candidates := []string{s.python}
	if s.python == "" {
		candidates = pythonsOnPath()
	}
	var problems []string
	for _, path := range candidates {
		p, err := s.probe(ctx, path)
		switch {
		case err != nil:
			problems = append(problems, fmt.Sprintf("%s does not run as Python: %v", path, err))
		case slices.Compare(p.Version[:], []int{3, oldestMinor}) < 0:
			problems = append(problems, fmt.Sprintf("%v is too old", p))
		case needPip && !p.CanAddPip:
			problems = append(problems, fmt.Sprintf("%v lacks its venv or ensurepip module: "+
				"install uv, or on Debian and Ubuntu the package python3-venv", p))
		default:
			return p, nil
		}
	}
	if len(problems) == 0 {
		problems = []string{"there is no python3 or python on PATH"}
	}
	return interpreter{}, noPython(slices.Compact(problems))
}

func noPython(problems []string) error {
	return fmt.Errorf("CTranslate2, the backend for GPUs, beams and other families of model, needs Python 3.%d or newer: "+
		"install it, or give its path with --python\n  %s", oldestMinor, strings.Join(problems, "\n  "))
}

func pythonsOnPath() []string {
	// Systems whose python3 is old often have a newer one beside it.
	names := []string{"python3", "python"}
	for minor := newestMinor; minor >= oldestMinor; minor-- {
		names = append(names, fmt.Sprintf("python3.%d", minor))
	}
	var paths []string
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *setup) probe(ctx context.Context, path string) (interpreter, error) {
	var out bytes.Buffer
	cmd := child.Command(ctx, path, "-I", "-c", probeScript, string(s.cache))
	cmd.Stdout = &out
	if err := run(cmd); err != nil {
		return interpreter{}, err
	}
	var p interpreter
	if json.Unmarshal(out.Bytes(), &p) != nil {
		return interpreter{}, errors.New("it did not report its version")
	}
	return p, nil
}
