package builtin

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tarry/tarry/worker"
)

// Installed is a converted model in the cache. One that came from a folder is named by
// that folder's absolute path.
type Installed struct {
	Name  string
	Pairs []worker.Pair
	// Languages are, beside Pairs, each translated into all the others.
	Languages []string
	// Dir holds the converted model, or only a note of a folder that needed no conversion.
	// Removing it uninstalls the model.
	Dir string
	// Bytes is the size of the files in Dir.
	Bytes int64
}

// List returns the models in a cache, sorted by name. cacheDir is as in [Config].
func List(cacheDir string) ([]Installed, error) {
	c, err := openCache(cacheDir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(c.models())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var models []Installed
	for _, entry := range entries {
		dir := filepath.Join(c.models(), entry.Name())
		m, err := readManifest(dir)
		if errors.Is(err, fs.ErrPermission) && !strings.HasPrefix(entry.Name(), scratchPrefix) {
			return nil, err
		}
		if err != nil {
			continue // New would not use it either.
		}
		size, err := dirBytes(dir)
		if err != nil {
			return nil, err
		}
		models = append(models, Installed{Name: m.Name, Pairs: m.Pairs, Languages: slices.Sorted(maps.Keys(m.Languages)), Dir: dir, Bytes: size})
	}
	slices.SortFunc(models, func(a, b Installed) int { return cmp.Compare(a.Name, b.Name) })
	return models, nil
}

func dirBytes(dir string) (int64, error) {
	var total int64
	err := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		total += info.Size()
		return nil
	})
	return total, err
}
