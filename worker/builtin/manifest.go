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
	content, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return manifest{}, err
	}
	var m manifest
	if err := json.Unmarshal(content, &m); err != nil {
		return manifest{}, err
	}
	if m.Format != manifestFormat {
		return manifest{}, fmt.Errorf("%s has format %d, not %d", dir, m.Format, manifestFormat)
	}
	return m, nil
}
