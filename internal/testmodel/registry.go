package testmodel

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// A Registry is an [http.Handler] that serves models in the layout of Mozilla's bucket, with
// its list at /db/models.json. Its zero value is empty, and it is safe for concurrent use.
type Registry struct {
	mu      sync.Mutex
	entries map[string][]RegistryEntry // by direction
	files   map[string][]byte          // by path, gzipped
}

// A RegistryEntry is one model of the list.
type RegistryEntry struct {
	Architecture   string `json:"architecture"`
	ReleaseStatus  string `json:"releaseStatus"`
	SourceLanguage string `json:"sourceLanguage"`
	TargetLanguage string `json:"targetLanguage"`
	// Files has the keys "model", "lexicalShortlist", and "vocab" or else "srcVocab" and "trgVocab".
	Files map[string]*RegistryFile `json:"files"`
}

// A RegistryFile is one file of an entry. Only the model's has a size and a hash.
type RegistryFile struct {
	Path             string `json:"path"`
	UncompressedSize int    `json:"uncompressedSize,omitempty"`
	UncompressedHash string `json:"uncompressedHash,omitempty"`
}

// Add releases the Bergamot model in dir, under the registry's codes for its languages. Until the
// registry serves, the caller may change the entry's files.
func (r *Registry) Add(source, target, dir string) (RegistryEntry, error) {
	e := RegistryEntry{
		Architecture: "tiny", ReleaseStatus: "Release", SourceLanguage: source, TargetLanguage: target,
		Files: make(map[string]*RegistryFile),
	}
	direction := source + "-" + target
	patterns := map[string]string{
		"model": "model.*.bin", "lexicalShortlist": "lex.*.bin", "vocab": "vocab.*.spm", "srcVocab": "srcvocab.*", "trgVocab": "trgvocab.*",
	}
	for key, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		if len(paths) == 0 {
			continue
		}
		content, err := os.ReadFile(paths[0])
		if err != nil {
			return RegistryEntry{}, err
		}
		file := &RegistryFile{Path: "models/" + direction + "/exported/" + filepath.Base(paths[0]) + ".gz"}
		if key == "model" {
			file.UncompressedSize = len(content)
			file.UncompressedHash = fmt.Sprintf("%x", sha256.Sum256(content))
		}
		e.Files[key] = file
		r.Put(file.Path, Gzip(content))
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = make(map[string][]RegistryEntry)
	}
	r.entries[direction] = append(r.entries[direction], e)
	return e, nil
}

// Put sets the bytes that are served at a path, and returns those that were.
func (r *Registry) Put(path string, content []byte) (old []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.files == nil {
		r.files = make(map[string][]byte)
	}
	old = r.files[path]
	r.files[path] = content
	return old
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	path := strings.TrimPrefix(request.URL.Path, "/")
	r.mu.Lock()
	content, found := r.files[path]
	if path == "db/models.json" {
		content, _ = json.Marshal(map[string]any{"baseUrl": "http://" + request.Host, "models": r.entries})
		found = true
	}
	r.mu.Unlock()
	if !found {
		http.NotFound(w, request)
		return
	}
	_, _ = w.Write(content)
}

// Gzip returns a gzip file that stores the content as it is, which is the quickest to make.
func Gzip(content []byte) []byte {
	var file bytes.Buffer
	w, _ := gzip.NewWriterLevel(&file, gzip.NoCompression)
	_, _ = w.Write(content) // A buffer takes all.
	_ = w.Close()
	return file.Bytes()
}
