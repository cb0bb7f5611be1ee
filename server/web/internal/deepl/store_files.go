package deepl

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/tarry/tarry/internal/atomicfile"
)

const (
	// fileVersion is the version of glossaryFile. A change that an older Tarry would misread needs a new one.
	fileVersion   = 1
	fileExtension = ".json"
)

type glossaryFile struct {
	Version int `json:"version"`
	storedGlossary
}

// glossaryFiles is a folder with one file for each glossary, named by its ID. With no folder, it does nothing.
type glossaryFiles struct{ dir string }

func newGlossaryFiles(stateDir string) glossaryFiles {
	if stateDir == "" {
		return glossaryFiles{}
	}
	return glossaryFiles{filepath.Join(stateDir, "glossaries")}
}

func (f glossaryFiles) path(id string) string { return filepath.Join(f.dir, id+fileExtension) }

func (f glossaryFiles) write(g *storedGlossary) error {
	if f.dir == "" {
		return nil
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	file, err := atomicfile.Create(f.path(g.ID))
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := json.NewEncoder(file).Encode(glossaryFile{fileVersion, *g}); err != nil {
		return err
	}
	return file.Commit()
}

func (f glossaryFiles) remove(id string) error {
	if f.dir == "" {
		return nil
	}
	err := os.Remove(f.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// readAll yields each glossary, or why it cannot be read.
func (f glossaryFiles) readAll() iter.Seq2[*storedGlossary, error] {
	return func(yield func(*storedGlossary, error) bool) {
		if f.dir == "" {
			return
		}
		entries, err := os.ReadDir(f.dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !yield(nil, err) {
			return
		}
		for _, entry := range entries {
			id, isGlossary := strings.CutSuffix(entry.Name(), fileExtension)
			if isGlossary && !yield(f.read(id)) {
				return
			}
		}
	}
}

func (f glossaryFiles) read(id string) (*storedGlossary, error) {
	content, err := os.ReadFile(f.path(id))
	if err != nil {
		return nil, err
	}
	g, err := decodeGlossary(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path(id), err)
	}
	if parsed, _ := uuid.Parse(id); parsed.String() != id { // Clients could list such a glossary, but might not find it.
		return nil, fmt.Errorf("%s: its name is not a UUID in lower case", f.path(id))
	}
	g.ID = id
	return g, nil
}

func decodeGlossary(content []byte) (*storedGlossary, error) {
	var file glossaryFile
	err := json.Unmarshal(content, &file) // A field of another type does not keep the version from being read.
	switch {
	case file.Version > fileVersion:
		return nil, fmt.Errorf("it has format version %d, and this Tarry knows only up to %d; use the Tarry that wrote it", file.Version, fileVersion)
	case err != nil:
		return nil, err
	case file.Version < 1:
		return nil, errors.New("it has no format version")
	}
	for i, stored := range file.Dictionaries {
		if stored == nil {
			return nil, errors.New("a dictionary is null")
		}
		file.Dictionaries[i], err = parseDictionary(stored.pair, stored.Entries, "tsv")
		if err != nil {
			return nil, fmt.Errorf("the entries of dictionary %d: %w", i+1, err)
		}
	}
	return &file.storedGlossary, nil
}
