package firefox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// formatVersion is in the name of the cache's folder, so that versions of Tarry can share its parent.
	formatVersion = "1"
	recordFile    = "source.json"
)

// A Cache is a folder that has a folder for each model that has been fetched. Its other entries
// have names that start with a dot. It need not exist yet.
type Cache struct{ dir string }

// NewCache returns the cache whose folder is in parent.
func NewCache(parent string) Cache { return Cache{filepath.Join(parent, "firefox-v"+formatVersion)} }

// Dir returns the folder of a model, which package checkpoint can read once the model is there.
func (c Cache) Dir(name string) string { return filepath.Join(c.dir, name) }

// A Cached is a model in a cache, as its record describes it.
type Cached struct {
	Model
	// Alphabet is as in checkpoint.Info. It is recorded so that a start need not read every vocabulary.
	Alphabet string `json:"alphabet"`
	// FileBytes has the size of each file, by name. It shows a copy of the cache that was cut short.
	FileBytes map[string]int64 `json:"file_bytes"`
}

// Lookup returns a model if it is there and whole. It fails only if it may not be read.
func (c Cache) Lookup(name string) (_ Cached, found bool, _ error) {
	m, err := c.read(name)
	if errors.Is(err, fs.ErrPermission) {
		return Cached{}, false, err
	}
	return m, err == nil, nil // What is damaged is fetched again.
}

func (c Cache) read(name string) (m Cached, err error) {
	data, err := os.ReadFile(filepath.Join(c.Dir(name), recordFile))
	if err != nil {
		return Cached{}, err
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return Cached{}, err
	}
	if m.Name != name || len(m.FileBytes) == 0 {
		return Cached{}, fmt.Errorf("%s is not the record of %s", recordFile, name)
	}
	for file, size := range m.FileBytes {
		info, err := os.Stat(filepath.Join(c.Dir(name), file))
		if err != nil {
			return Cached{}, err
		}
		if info.Size() != size {
			return Cached{}, fmt.Errorf("%s has %d bytes, not %d", file, info.Size(), size)
		}
	}
	return m, nil
}

// Models returns the models that are there and whole, in the order of preference.
func (c Cache) Models() ([]Model, error) {
	entries, err := os.ReadDir(c.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var models []Model
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		m, found, err := c.Lookup(entry.Name())
		if err != nil {
			return nil, err
		}
		if found {
			models = append(models, m.Model)
		}
	}
	sortModels(models)
	return models, nil
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
