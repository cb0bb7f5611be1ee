package firefox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tarry/tarry/internal/atomicfile"
)

// Released returns a registry's models. It saves their list, and asks the registry only if the saved
// one is maxAge old. If that fails, it returns the error together with the saved list's models.
func (c Cache) Released(ctx context.Context, r *Registry, maxAge time.Duration) ([]Model, error) {
	path := c.listPath(r)
	saved, fresh := readSavedList(path, maxAge)
	if fresh {
		return saved, nil
	}
	x, data, err := r.readIndex(ctx)
	if err != nil {
		return saved, err
	}
	_ = saveList(path, data) // A read-only cache serves all the same.
	return x.models(), nil
}

// LastReleased returns the models of the list that [Cache.Released] saved last, if there is one. It uses no network.
func (c Cache) LastReleased(r *Registry) []Model {
	saved, _ := readSavedList(c.listPath(r), 0)
	return saved
}

func (c Cache) listPath(r *Registry) string {
	return filepath.Join(c.dir, fmt.Sprintf(".registry-%.6x.json", sha256.Sum256([]byte(r.String()))))
}

func readSavedList(path string, maxAge time.Duration) (models []Model, fresh bool) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, false
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, false
	}
	x, err := parseIndex(data)
	if err != nil {
		return nil, false
	}
	return x.models(), time.Since(info.ModTime()).Abs() < maxAge
}

func saveList(path string, data []byte) error {
	out, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer out.Discard()
	if _, err := out.Write(data); err != nil {
		return err
	}
	return out.Commit()
}
