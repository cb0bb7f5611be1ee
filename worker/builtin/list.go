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

	"github.com/tarry/tarry/internal/firefox"
	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/worker"
)

// Installed is a converted or fetched model in the cache. One that came from a folder is named by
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
	// Backend is the one that reads this copy: [BackendNative] or [BackendCTranslate2].
	Backend string
	// Licence is an SPDX identifier, or empty if it is not known.
	Licence string
}

// List returns the models in a cache, sorted by name. One that was converted for both backends
// comes twice, the native copy first. cacheDir is as in [Config].
func List(cacheDir string) ([]Installed, error) {
	c, err := openCache(cacheDir)
	if err != nil {
		return nil, err
	}
	native, err := listIn(c.nativeModels(), describeNative)
	if err != nil {
		return nil, err
	}
	others, err := listIn(c.models(), describeCTranslate2)
	if err != nil {
		return nil, err
	}
	fetched, err := listFirefox(c.firefox())
	if err != nil {
		return nil, err
	}
	models := slices.Concat(native, others, fetched)
	slices.SortStableFunc(models, func(a, b Installed) int { return cmp.Compare(a.Name, b.Name) })
	return models, nil
}

func listIn(parent string, describe func(dir string) (Installed, error)) ([]Installed, error) {
	entries, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var models []Installed
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		m, err := describe(dir)
		if errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		if err != nil {
			continue // New would not use it either.
		}
		if m.Name == DefaultModel {
			m.Licence = defaultLicence
		}
		m.Dir = dir
		m.Bytes, err = dirBytes(dir)
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}

func listFirefox(c firefox.Cache) ([]Installed, error) {
	cached, err := c.Models()
	if err != nil {
		return nil, err
	}
	var models []Installed
	for _, m := range cached {
		dir := c.Dir(m.Name)
		size, err := dirBytes(dir)
		if err != nil {
			return nil, err
		}
		models = append(models, Installed{
			Name: firefox.Prefix + m.Name, Pairs: pairsOf(m), Dir: dir, Bytes: size, Backend: BackendNative, Licence: firefox.Licence,
		})
	}
	return models, nil
}

func describeNative(dir string) (Installed, error) {
	r, err := readJSON[record](filepath.Join(dir, recordFile))
	if err != nil {
		return Installed{}, err
	}
	info, err := checkpoint.Describe(dir)
	m := Installed{Name: r.Name, Backend: BackendNative}
	for _, pair := range info.Pairs {
		m.Pairs = append(m.Pairs, worker.Pair(pair))
	}
	return m, err
}

func describeCTranslate2(dir string) (Installed, error) {
	m, err := readManifest(dir)
	languages := slices.Sorted(maps.Keys(m.Languages))
	return Installed{Name: m.Name, Backend: BackendCTranslate2, Pairs: m.Pairs, Languages: languages}, err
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
