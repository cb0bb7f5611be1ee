package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/child"
)

// defaultRevision pins DefaultModel, so that everyone gets the weights that were tested.
const defaultRevision = "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"

// The exit statuses of tarry_engine/errors.py.
const (
	exitUnsupportedModel = 10
	exitDownloadFailed   = 11
	exitDiskFull         = 12
)

var hubName = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)

// A model is one entry of Config.Models.
type model struct {
	name   string // As given.
	origin string // Its name on the hub, or its folder's absolute path.
	onHub  bool
	// revision is the hub's, or a digest that changes when the folder does.
	revision string
	dir      string // Where its converted form belongs.
}

func resolveModels(c cache, names []string) ([]model, error) {
	if len(names) == 0 {
		names = []string{DefaultModel}
	}
	var models []model
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		m, err := resolveModel(name)
		if err != nil {
			return nil, err
		}
		m.dir = filepath.Join(c.models(), filepath.Base(m.origin)+"-"+digest(m.origin))
		models = append(models, m)
	}
	return models, nil
}

// resolveModel prefers a folder to a model on the hub of the same name.
func resolveModel(name string) (model, error) {
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return resolveFolder(name)
	case err == nil:
		return model{}, fmt.Errorf("the model %s is a file: name the folder that holds the checkpoint", name)
	case name == DefaultModel:
		return model{name: name, origin: name, onHub: true, revision: defaultRevision}, nil
	case hubName.MatchString(name):
		return model{name: name, origin: name, onHub: true, revision: "main"}, nil
	default:
		return model{}, fmt.Errorf("the model %q is neither a folder nor a hub name such as %s", name, DefaultModel)
	}
}

// resolveFolder judges a folder by its files' sizes and times, since reading the weights
// would slow every start. Times are in seconds, which is all that archives and images keep.
func resolveFolder(name string) (model, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return model{}, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return model{}, fmt.Errorf("reading the model %s: %w", name, err)
	}
	var files []string
	for _, entry := range entries {
		// Stat follows links, which are all that the hub client's own folders hold.
		info, err := os.Stat(filepath.Join(path, entry.Name()))
		if err == nil && info.Mode().IsRegular() {
			files = append(files, fmt.Sprintln(entry.Name(), info.Size(), info.ModTime().Unix()))
		}
	}
	return model{name: name, origin: path, revision: digest(files...)}, nil
}

// missing reports whether the cache lacks an up-to-date conversion of m.
func (m model) missing() bool {
	have, err := readManifest(m.dir)
	return err != nil || have.Revision != m.revision
}

func (s *setup) prepareModel(ctx context.Context, env environment, m model) error {
	argv := append(s.engineCommand(env), "prepare", "--name", m.origin, "--revision", m.revision)
	if m.onHub {
		argv = append(argv, "--hub")
		s.say("Downloading %s from Hugging Face", m.name)
	} else {
		s.say("Reading the model in %s", m.name)
	}
	return install(m.dir, func(dir, _ string) error {
		cmd := child.Command(ctx, argv[0], append(argv[1:], "--output", dir)...)
		// Plain HTTP writes only to dir, and reports a full disk by its errno. The hub's
		// other transport is native code with a cache directory of its own.
		cmd.Env = append(cmd.Environ(), "HF_HUB_DISABLE_XET=1")
		cmd.Stdout = s.progress
		return s.explainPrepare(env, m, run(cmd))
	})
}

// explainPrepare adds advice to a failure of the prepare command.
func (s *setup) explainPrepare(env environment, m model, err error) error {
	failure, ok := errors.AsType[*childError](err)
	if !ok {
		return err
	}
	// With a status of its own, the command's last line is the cause.
	cause := failure.lastWords[strings.LastIndexByte(failure.lastWords, '\n')+1:]
	switch failure.status {
	case exitUnsupportedModel:
		return fmt.Errorf("the model %s cannot be used: %s; the built-in engine takes "+
			"T5 checkpoints in safetensors form, such as %s", m.name, cause, DefaultModel)
	case exitDownloadFailed:
		return fmt.Errorf("the model %s could not be downloaded (%s): check the network and try again. "+
			"For a proxy set HTTPS_PROXY, for a mirror set HF_ENDPOINT, or give --model a folder", m.name, cause)
	case exitDiskFull:
		return s.diskFull(cause)
	default:
		return fmt.Errorf("preparing the model %s: %w\nIf the Python packages are damaged, "+
			"remove %s and try again", m.name, err, env)
	}
}
