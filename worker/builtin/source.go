package builtin

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

// source is the Python engine.
// A pattern, unlike a directory's name, takes in __init__.py and leaves out __pycache__.
//
//go:embed python/__main__.py python/tarry_engine/*.py
var source embed.FS

// sourceDir returns where this version of the engine's source belongs, so that different
// versions of Tarry can share a cache.
func sourceDir(c cache) (string, error) {
	var parts []string
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := source.ReadFile(path)
		parts = append(parts, path, string(content))
		return err
	})
	return filepath.Join(c.sources(), digest(parts...)), err
}

func unpackSource(dir, _ string) error {
	root, err := fs.Sub(source, "python")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, root)
}
