package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/firefox"
	"github.com/tarry/tarry/internal/native/checkpoint"
)

// defaultRevision pins DefaultModel, so that everyone gets the weights that were tested.
const defaultRevision = "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"

const defaultLicence = "Apache-2.0"

const argosExtension = ".argosmodel"

var hubName = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)

// A model is one of Config.Models, or one in Config.ModelDir.
type model struct {
	name     string // As it is offered.
	beam     int
	onDemand bool

	from   string // As given.
	origin string // Its name on the hub, or its absolute path.
	onHub  bool
	// fromRegistry is true of a name for some of Firefox's models, until set-up replaces it with them.
	fromRegistry bool
	// lazy is set for one of Firefox's models that is fetched and loaded on first use.
	lazy *firefox.Model
	// revision is the hub's, or a digest that changes when the files do.
	revision string

	ctranslate2Dir string // Where CTranslate2's copy belongs.
	nativeDir      string // Where the native backend reads it.
	// nativeOnly is true of a folder that the native backend reads as it is, such as Bergamot's.
	nativeOnly bool
	backend    string // It is empty until one is chosen.
}

func resolveModels(c cache, cfg Config) ([]model, error) {
	if len(cfg.Models) == 0 && cfg.ModelDir == "" {
		cfg.Models = []Model{{Name: DefaultModel}}
	}
	onDemand, err := modelsIn(cfg.ModelDir)
	if err != nil {
		return nil, err
	}
	var models []model
	for i, given := range slices.Concat(cfg.Models, onDemand) {
		m := model{name: given.Name, beam: cmp.Or(given.Beam, 1), from: cmp.Or(given.From, given.Name)}
		m.onDemand = i >= len(cfg.Models)
		if m.beam < 1 || m.beam > MaxBeam {
			return nil, fmt.Errorf("the beam of the model %s must be from 1 to %d", m.name, MaxBeam)
		}
		if err := m.locate(); err != nil {
			return nil, err
		}
		if err := m.setDirs(c); err != nil {
			return nil, err
		}

		j := slices.IndexFunc(models, func(other model) bool { return other.name == m.name })
		switch {
		case j < 0:
			models = append(models, m)
		case models[j].origin != m.origin || models[j].beam != m.beam && !m.onDemand:
			return nil, fmt.Errorf("two different models are called %s", m.name)
		}
	}
	return models, nil
}

// modelsIn returns the Argos packages in dir, and its folders that look like models.
func modelsIn(dir string) (models []Model, err error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("the folder of models: %w", err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		name, isPackage := strings.CutSuffix(entry.Name(), argosExtension)
		isModel := isPackage || looksLikeModel(path)
		unpacked := isPackage && exists(filepath.Join(dir, name))
		if isModel && !unpacked && name != "" && name[0] != '.' {
			models = append(models, Model{Name: name, From: path})
		}
	}
	if len(models) == 0 {
		return nil, fmt.Errorf("%s holds no model: it should have a folder or an %s file for each", dir, argosExtension)
	}
	return models, nil
}

// looksLikeModel reports whether path is a folder with one of the files that mark a model.
func looksLikeModel(path string) bool {
	isNative, _ := hasNativeFiles(path) // setDirs reports any damage.
	return isNative || exists(filepath.Join(path, "config.json")) || exists(filepath.Join(path, "metadata.json"))
}

// locate sets m's origin and revision. It prefers a path to a hub model of the same name.
func (m *model) locate() (err error) {
	m.origin = m.from
	switch {
	case isFirefox(m.from):
		m.fromRegistry = true
		m.nativeOnly = true
		if m.from != Firefox {
			_, err = parseFirefoxPair(m.from)
		}
	case exists(m.from):
		m.origin, err = filepath.Abs(m.from)
		if err == nil {
			m.revision = revisionOf(m.origin)
		}
	case m.from == DefaultModel:
		m.onHub = true
		m.revision = defaultRevision
	case hubName.MatchString(m.from) && filepath.Ext(m.from) != argosExtension:
		m.onHub = true
		m.revision = "main"
	default:
		err = fmt.Errorf("the model %q is neither a path that exists nor a hub name such as %s", m.from, DefaultModel)
	}
	return err
}

// setDirs sets where each backend finds m.
func (m *model) setDirs(c cache) error {
	if m.fromRegistry {
		return nil
	}
	folder := filepath.Base(m.origin) + "-" + digest(m.origin)
	m.ctranslate2Dir = filepath.Join(c.models(), folder)
	m.nativeDir = filepath.Join(c.nativeModels(), folder)
	if m.onHub {
		return nil
	}
	found, err := hasNativeFiles(m.origin)
	if found {
		m.nativeDir = m.origin
		m.nativeOnly = true
	}
	return err
}

// hasNativeFiles reports whether path is a folder in one of the native backend's own formats.
// For one that is damaged, it reports true and an error.
func hasNativeFiles(path string) (bool, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return false, err
	}
	_, err = checkpoint.FamilyOf(path)
	if errors.Is(err, checkpoint.ErrUnsupported) {
		return false, nil
	}
	return !errors.Is(err, fs.ErrPermission), err
}

// revisionOf returns a digest of the sizes and times of a model's files, since reading the weights
// would slow every start. Times are in seconds, which is all that archives and images keep.
func revisionOf(path string) string {
	var files []string
	// An Argos package has its weights one folder down.
	paths := slices.Concat([]string{path}, entriesWithPrefix(path, ""), entriesWithPrefix(filepath.Join(path, "model"), ""))
	for _, file := range paths {
		// Stat follows links, which are all that the hub client's own folders hold.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			files = append(files, fmt.Sprintln(filepath.Base(file), info.Size(), info.ModTime().Unix()))
		}
	}
	return digest(files...)
}

// needsCTranslate2Copy reports whether the cache lacks an up-to-date copy of m for CTranslate2.
func (m model) needsCTranslate2Copy() bool {
	have, err := readManifest(m.ctranslate2Dir)
	return err != nil || have.Revision != m.revision
}
