package t5

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tarry/tarry/internal/native/safetensors"
	"github.com/tarry/tarry/internal/native/weights"
)

// A store is the tensors of one or more open safetensors files.
type store struct {
	// path is the file that lists the tensors.
	path    string
	tensors map[string]storedTensor
	files   []*os.File
}

type storedTensor struct {
	safetensors.Tensor
	path, name string
}

// wrap adds the tensor's file and name to an error.
func (t storedTensor) wrap(err error) error {
	return fmt.Errorf("%s: tensor %q: %w", t.path, t.name, err)
}

func newStore(path string) *store {
	return &store{path: path, tensors: map[string]storedTensor{}}
}

// add opens a file, and returns its metadata.
func (s *store) add(path string) (map[string]string, error) {
	file, size, err := weights.Open(path)
	if err != nil {
		return nil, err
	}
	s.files = append(s.files, file)
	header, err := safetensors.Parse(file, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for name, tensor := range header.Tensors {
		s.tensors[name] = storedTensor{Tensor: tensor, path: path, name: name}
	}
	return header.Metadata, nil
}

// addCheckpoint opens the weights as the hub has them: one file, or shards with an index.
func (s *store) addCheckpoint(dir string) error {
	_, singleErr := s.add(filepath.Join(dir, CheckpointFile))
	if !errors.Is(singleErr, fs.ErrNotExist) {
		return singleErr
	}
	s.path = filepath.Join(dir, IndexFile)
	index, err := weights.ReadFile(s.path, maxJSONBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return singleErr
	}
	if err != nil {
		return err
	}
	shards, err := Shards(index)
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	for _, shard := range shards {
		if _, err := s.add(filepath.Join(dir, shard)); err != nil {
			return err
		}
	}
	return nil
}

// Shards returns the names of the files that an [IndexFile] lists. None has a folder in it.
func Shards(indexJSON []byte) ([]string, error) {
	var index struct {
		Files map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(indexJSON, &index); err != nil {
		return nil, err
	}
	names := slices.Compact(slices.Sorted(maps.Values(index.Files)))
	for _, name := range names {
		if !filepath.IsLocal(name) || filepath.Base(name) != name {
			return nil, fmt.Errorf("it lists %.80q, which is outside its folder", name)
		}
	}
	return names, nil
}

func (s *store) has(name string) bool {
	_, found := s.tensors[name]
	return found
}

// get returns a tensor, if it has the shape that the configuration implies.
func (s *store) get(name string, shape ...int) (storedTensor, error) {
	tensor, found := s.tensors[name]
	if !found {
		return storedTensor{}, fmt.Errorf("%s: tensor %q is missing", s.path, name)
	}
	if !slices.Equal(tensor.Shape, shape) {
		shown := tensor.Shape[:min(len(tensor.Shape), 8)]
		return storedTensor{}, tensor.wrap(fmt.Errorf("its shape is %v, and %s implies %v", shown, ConfigFile, shape))
	}
	return tensor, nil
}

// checkDepth refuses a checkpoint that has more layers than its configuration says, since
// leaving them out would give nonsense.
func (s *store) checkDepth(a architecture) error {
	for _, name := range a.tensorsPastTheEnd() {
		if s.has(name) {
			return s.tensors[name].wrap(fmt.Errorf("%s has no layer for it", ConfigFile))
		}
	}
	return nil
}

func (s *store) close() {
	for _, file := range s.files {
		_ = file.Close()
	}
}

// count returns the number of elements in a tensor whose shape has been checked.
func (t storedTensor) count() int64 {
	count := int64(1)
	for _, n := range t.Shape {
		count *= int64(n)
	}
	return count
}

// eachRow calls visit for each row of a float matrix, or once for a vector, and stops at the
// first error. It holds only a few rows in memory.
func (t storedTensor) eachRow(ctx context.Context, visit func(row []float32) error) error {
	const chunkElements = 1 << 16
	cols, count := t.Shape[len(t.Shape)-1], t.count()
	size := int64(max(chunkElements/cols, 1) * cols)
	buffer := make([]float32, min(size, count))
	for first := int64(0); first < count; first += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		chunk := buffer[:min(size, count-first)]
		if err := t.ReadFloats(chunk, first); err != nil {
			return t.wrap(err)
		}
		for row := range slices.Chunk(chunk, cols) {
			if err := visit(row); err != nil {
				return err
			}
		}
	}
	return nil
}
