package t5

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"path/filepath"

	"github.com/tarry/tarry/internal/atomicfile"
	"github.com/tarry/tarry/internal/native/safetensors"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/native/weights"
	"github.com/tarry/tarry/internal/sentencepiece"
)

// Convert quantizes the checkpoint in the folder from, and writes it into the folder to,
// which it makes if need be. It holds only a few rows in memory. The weights appear last
// and at once, so a folder that has them is complete.
func Convert(ctx context.Context, from, to string) error {
	config, err := ReadConfig(from)
	if err != nil {
		return err
	}
	if _, err := ReadVocabulary(from, config); err != nil {
		return err
	}
	p := plan{store: newStore(filepath.Join(from, CheckpointFile))}
	defer p.close()
	if err := p.addCheckpoint(from); err != nil {
		return err
	}
	p.findEmbedding()
	if config.Tied && !p.has(outputTensor) {
		// Smoothing makes the output layer differ from the embedding.
		p.tensors[outputTensor] = p.tensors[embeddingTensor]
	}
	builder{config.architecture, &p}.spec()
	if err := cmp.Or(p.err, p.checkDepth(config.architecture)); err != nil {
		return err
	}
	if err := p.smoothOutput(ctx); err != nil {
		return err
	}

	if err := copyFile(from, to, VocabularyFile, sentencepiece.MaxFileBytes); err != nil {
		return err
	}
	if err := copyFile(from, to, ConfigFile, maxJSONBytes); err != nil {
		return err
	}
	return writeFile(filepath.Join(to, ConvertedFile), func(w io.Writer) error { return p.write(ctx, w) })
}

// A plan is the tensorSource that lists what a model needs of a checkpoint, and reads nothing.
type plan struct {
	*store
	steps []step
	// adjust has, for some tensors, a function that changes each row before it is written.
	adjust map[string]func(row []float32)
	err    error
}

type step struct {
	name     string
	source   storedTensor
	quantize bool
}

func (p *plan) matrix(name string, rows, cols int) transformer.Matrix {
	p.need(name, true, rows, cols)
	return transformer.Matrix{}
}

func (p *plan) floats(name string, shape ...int) []float32 {
	p.need(name, false, shape...)
	return nil
}

func (p *plan) need(name string, quantize bool, shape ...int) {
	source, err := p.get(name, shape...)
	if p.err == nil {
		p.err = err
	}
	p.steps = append(p.steps, step{name: name, source: source, quantize: quantize})
}

// findEmbedding gives the embedding its usual name. A checkpoint keeps one name of a tensor
// that layers share, and which one depends on the program that saved it.
func (p *plan) findEmbedding() {
	for _, name := range []string{embeddingTensor, "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"} {
		if p.has(name) {
			p.tensors[embeddingTensor] = p.tensors[name]
			return
		}
	}
}

func (p *plan) write(ctx context.Context, w io.Writer) error {
	var tensors []safetensors.Declaration
	for _, s := range p.steps {
		shape := s.source.Shape
		if s.quantize {
			tensors = append(tensors,
				safetensors.Declaration{Name: s.name, Type: safetensors.I8, Shape: shape},
				safetensors.Declaration{Name: s.name + scaleSuffix, Type: safetensors.F32, Shape: shape[:1]})
		} else {
			tensors = append(tensors, safetensors.Declaration{Name: s.name, Type: safetensors.F32, Shape: shape})
		}
	}
	if err := safetensors.WriteHeader(w, map[string]string{versionKey: FormatVersion}, tensors); err != nil {
		return err
	}
	for _, s := range p.steps {
		write := writeFloats
		if s.quantize {
			write = writeQuantized
		}
		if err := write(ctx, w, s.source, p.adjust[s.name]); err != nil {
			return err
		}
	}
	return nil
}

func writeFloats(ctx context.Context, w io.Writer, tensor storedTensor, adjust func(row []float32)) error {
	return tensor.eachRow(ctx, func(row []float32) error {
		if adjust != nil {
			adjust(row)
		}
		return binary.Write(w, binary.LittleEndian, row)
	})
}

// writeQuantized writes a matrix's int8 values, and then the scale of each row.
func writeQuantized(ctx context.Context, w io.Writer, matrix storedTensor, adjust func(row []float32)) error {
	values := make([]int8, matrix.Shape[1])
	var scales []float32
	err := matrix.eachRow(ctx, func(row []float32) error {
		if adjust != nil {
			adjust(row)
		}
		scales = append(scales, weights.Quantize(values, row))
		_, err := w.Write(weights.Bytes(values))
		return err
	})
	if err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, scales)
}

func copyFile(from, to, name string, limit int64) error {
	data, err := weights.ReadFile(filepath.Join(from, name), limit)
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(to, name), func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// writeFile replaces a file with what write produces, or leaves it alone if that fails.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	buffered := bufio.NewWriterSize(file, 1<<20)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Commit()
}
