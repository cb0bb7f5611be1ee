// Package t5 converts T5 checkpoints to int8, and reads the result.
//
// A converted folder has the checkpoint's config.json and spiece.model, and a safetensors
// file whose metadata gives [FormatVersion]. There each matrix is I8, under the name that
// Transformers gives it, and NAME.scale has an F32 for each row. Other tensors are F32.
// The output layer is rescaled for int8, so it is stored even if it was tied to the embedding.
package t5

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/tarry/tarry/internal/native/safetensors"
	"github.com/tarry/tarry/internal/native/transformer"
)

// The files of a checkpoint, and of a converted one.
const (
	ConfigFile     = "config.json"
	VocabularyFile = "spiece.model"
	CheckpointFile = "model.safetensors"
	IndexFile      = "model.safetensors.index.json"
	ConvertedFile  = "model.int8.safetensors"
)

// FormatVersion is the version of the folders that [Convert] writes.
const FormatVersion = "1"

const (
	versionKey  = "tarry_format"
	scaleSuffix = ".scale"
)

// Read loads the weights of a converted folder, whose configuration is given. It allocates
// little besides the result.
func Read(dir string, config *Config) (*transformer.Spec, error) {
	path := filepath.Join(dir, ConvertedFile)
	l := loader{store: newStore(path)}
	defer l.close()
	metadata, err := l.add(path)
	if err != nil {
		return nil, err
	}
	if version := metadata[versionKey]; version != FormatVersion {
		return nil, fmt.Errorf("%s: its format version is %.20q, and this release reads %q: convert the model again", path, version, FormatVersion)
	}

	spec := builder{config.architecture, &l}.spec()
	if err := cmp.Or(l.err, l.checkDepth(config.architecture)); err != nil {
		return nil, err
	}
	return spec, nil
}

// A loader is the tensorSource that reads a converted file. After the first error, which it
// keeps, its methods return zero values.
type loader struct {
	*store
	err error
}

func (l *loader) matrix(name string, rows, cols int) transformer.Matrix {
	scales := l.floats(name+scaleSuffix, rows)
	tensor, ok := l.find(name, rows, cols)
	if !ok {
		return transformer.Matrix{}
	}
	values, err := tensor.ReadInt8()
	if err != nil {
		l.err = tensor.wrap(err)
	}
	return transformer.Matrix{Rows: rows, Cols: cols, Values: values, Scales: scales}
}

func (l *loader) floats(name string, shape ...int) []float32 {
	tensor, ok := l.find(name, shape...)
	if !ok {
		return nil
	}
	// Only the size of a known type was checked against the file's.
	if tensor.Type != safetensors.F32 {
		l.err = tensor.wrap(fmt.Errorf("its type is %.20q, not F32", tensor.Type))
		return nil
	}
	floats := make([]float32, tensor.count())
	if err := tensor.ReadFloats(floats, 0); err != nil {
		l.err = tensor.wrap(err)
	}
	return floats
}

func (l *loader) find(name string, shape ...int) (tensor storedTensor, ok bool) {
	if l.err == nil {
		tensor, l.err = l.get(name, shape...)
	}
	return tensor, l.err == nil
}
