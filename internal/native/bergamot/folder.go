package bergamot

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/native/weights"
)

// ErrNoModel means that a folder has no file that is named like one of a Bergamot model's.
var ErrNoModel = errors.New("it holds no Bergamot model")

const (
	// configFile is where translateLocally lists a model's files.
	configFile       = "config.intgemm8bitalpha.yml"
	maxMetadataBytes = 1 << 20
)

// Files are the paths of a model's files. Any of them may end in .gz.
type Files struct {
	Model string
	// SourceVocabulary and TargetVocabulary are the same path if the vocabulary is shared.
	SourceVocabulary, TargetVocabulary string
	// Shortlist is empty if the model has none.
	Shortlist string
}

// Find returns the files of the model in dir. It takes them from translateLocally's
// configuration if there is one, and otherwise goes by the names that Firefox gives them.
func Find(dir string) (Files, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Files{}, err
	}
	f := folder{dir: dir, paths: map[string]string{}}
	for _, entry := range entries {
		// Entries are sorted, so a file comes before its compressed copy, and is preferred.
		name := strings.TrimSuffix(entry.Name(), ".gz")
		if f.paths[name] == "" {
			f.paths[name] = filepath.Join(dir, entry.Name())
		}
	}
	if config := f.paths[configFile]; config != "" {
		return f.fromConfig(config)
	}
	return f.fromNames()
}

type folder struct {
	dir string
	// paths has the path of each file, by its name without .gz.
	paths map[string]string
}

func (f folder) fromConfig(path string) (Files, error) {
	data, err := weights.ReadFile(path, maxMetadataBytes)
	if err != nil {
		return Files{}, err
	}
	var config struct{ Models, Vocabs, Shortlist []string }
	if err := unmarshalYAML(data, &config); err != nil {
		return Files{}, fmt.Errorf("%s: %w", path, err)
	}
	if len(config.Models) != 1 || len(config.Vocabs) != 2 {
		return Files{}, fmt.Errorf("%s: it lists %d models and %d vocabs, not 1 and 2", path, len(config.Models), len(config.Vocabs))
	}

	// What follows a shortlist's name are its options.
	names := slices.Concat(config.Models, config.Vocabs, config.Shortlist)
	var paths [4]string
	for i, name := range names[:min(len(names), len(paths))] {
		paths[i] = f.paths[strings.TrimSuffix(filepath.Clean(name), ".gz")]
		if paths[i] == "" {
			return Files{}, fmt.Errorf("%s: it lists %.80q, which is not in its folder", path, name)
		}
	}
	return Files{Model: paths[0], SourceVocabulary: paths[1], TargetVocabulary: paths[2], Shortlist: paths[3]}, nil
}

func (f folder) fromNames() (Files, error) {
	// Neither CTranslate2's model.bin nor a stray model.old.bin beside it makes a Bergamot model.
	isQuantized := len(f.glob("model.*intgemm*.bin")) > 0
	isFloat := len(f.glob("model.*.bin")) > 0 && len(f.glob("*vocab*.spm")) > 0
	hasShortlist := len(f.glob("lex*.s2t.bin")) > 0
	if !isQuantized && !isFloat && !hasShortlist {
		return Files{}, fmt.Errorf("%s: %w", f.dir, ErrNoModel)
	}

	model, modelErr := f.match("model.*.bin")
	shared, sharedErr := f.match("vocab*.spm")
	source, sourceErr := f.match("srcvocab*.spm")
	target, targetErr := f.match("trgvocab*.spm")
	shortlist, shortlistErr := f.match("lex*.bin")
	if err := cmp.Or(modelErr, sharedErr, sourceErr, targetErr, shortlistErr); err != nil {
		return Files{}, err
	}
	if model == "" {
		return Files{}, fmt.Errorf("%s: it has a Bergamot model's shortlist, but lacks model.*.bin", f.dir)
	}
	if source == "" && target == "" {
		source, target = shared, shared
	}
	if source == "" || target == "" {
		return Files{}, fmt.Errorf("%s: it needs vocab.*.spm, or both srcvocab.*.spm and trgvocab.*.spm", f.dir)
	}
	return Files{Model: model, SourceVocabulary: source, TargetVocabulary: target, Shortlist: shortlist}, nil
}

// glob returns the names that fit the pattern, sorted.
func (f folder) glob(pattern string) []string {
	var names []string
	for name := range f.paths {
		if matched, _ := filepath.Match(pattern, name); matched {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// match returns the path of the one file whose name fits the pattern, or "" if none does.
func (f folder) match(pattern string) (string, error) {
	names := f.glob(pattern)
	switch len(names) {
	case 0:
		return "", nil
	case 1:
		return f.paths[names[0]], nil
	default:
		return "", fmt.Errorf("%s: it has both %s and %s: keep each model in a folder of its own", f.dir, names[0], names[1])
	}
}
