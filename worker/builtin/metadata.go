package builtin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tarry/tarry/worker"
)

// These match tarry_engine/manifest.py, which writes the file.
const (
	manifestFile   = "tarry.json"
	manifestFormat = 1
)

// A manifest describes a model that was converted for CTranslate2.
type manifest struct {
	Format   int    `json:"format"`
	Name     string `json:"name"`
	Revision string `json:"revision"`
	// Tokenizer is the name of a file, which tells the family.
	Tokenizer string        `json:"tokenizer"`
	Pairs     []worker.Pair `json:"pairs"`
	// Languages has, for each that is translated into all the others, the model's own name for it.
	Languages map[string]string `json:"languages"`
}

// readManifest fails unless dir holds a model that this version of the engine can load.
func readManifest(dir string) (manifest, error) {
	m, err := readJSON[manifest](filepath.Join(dir, manifestFile))
	if err == nil && m.Format != manifestFormat {
		return manifest{}, fmt.Errorf("%s has format %d, not %d", dir, m.Format, manifestFormat)
	}
	return m, err
}

const recordFile = "source.json"

// A record says what a folder in the native part of the cache was made from. That part's
// name holds the version of its format.
type record struct {
	Name     string `json:"name"`
	Revision string `json:"revision"`
	// Bytes is the size of the model's files. It shows a copy of the cache that was cut short.
	Bytes int64 `json:"bytes,omitempty"`
	// Unsupported, unless empty, says why the folder holds no model. It spares later starts
	// from asking the hub again.
	Unsupported string `json:"unsupported,omitempty"`
}

func readJSON[T any](path string) (value T, err error) {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &value)
	}
	return value, err
}

func (r record) write(dir string) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, recordFile), content, 0o644)
}
