// Package safetensors reads and writes Hugging Face's format for tensors: the length of a
// JSON header, that header, and the tensors' bytes. It reads a tensor only when asked to.
package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

const (
	maxHeaderBytes = 16 << 20
	metadataKey    = "__metadata__"
)

// A File is the parsed header of a safetensors file.
type File struct {
	Metadata map[string]string
	Tensors  map[string]Tensor
}

// A Tensor is an array whose elements have not been read yet.
type Tensor struct {
	Type  Type
	Shape []int
	data  *io.SectionReader
}

// entry is how the header describes a tensor. Its offsets count from the header's end.
type entry struct {
	Type    Type     `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// Parse reads the header of a file of the given size. It checks that the tensors lie inside
// the file and do not overlap, so reading them all takes no more memory than the file's size.
func Parse(r io.ReaderAt, size int64) (*File, error) {
	header, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(header, &fields); err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}

	file := &File{Tensors: map[string]Tensor{}}
	entries := map[string]entry{}
	for name, field := range fields {
		if name == metadataKey {
			err = json.Unmarshal(field, &file.Metadata)
		} else {
			var e entry
			err = json.Unmarshal(field, &e)
			entries[name] = e
		}
		if err != nil {
			return nil, fmt.Errorf("its header is damaged at %.80q: %w", name, err)
		}
	}

	byOffset := func(a, b string) int {
		x, y := entries[a].Offsets, entries[b].Offsets
		return cmp.Or(slices.Compare(x[:], y[:]), cmp.Compare(a, b))
	}
	dataStart := int64(8 + len(header))
	var previousEnd int64
	for _, name := range slices.SortedFunc(maps.Keys(entries), byOffset) {
		e := entries[name]
		start, end := e.Offsets[0], e.Offsets[1]
		switch {
		case start < previousEnd || end < start:
			return nil, fmt.Errorf("tensor %.80q overlaps another, or has offsets out of order", name)
		case end > size-dataStart:
			return nil, fmt.Errorf("it is cut short, before the end of tensor %.80q", name)
		case e.Type.size() > 0 && !fills(e.Shape, e.Type.size(), end-start):
			return nil, fmt.Errorf("tensor %.80q has %d bytes, which do not fit its shape", name, end-start)
		}
		file.Tensors[name] = Tensor{Type: e.Type, Shape: e.Shape, data: io.NewSectionReader(r, dataStart+start, end-start)}
		previousEnd = end
	}
	return file, nil
}

func readHeader(r io.ReaderAt, size int64) ([]byte, error) {
	content := io.NewSectionReader(r, 0, size)
	var length uint64
	if err := binary.Read(content, binary.LittleEndian, &length); err != nil {
		return nil, fmt.Errorf("it is cut short: %w", err)
	}
	if length > maxHeaderBytes {
		return nil, errors.New("it is not a safetensors file")
	}
	if int64(length) > size-8 {
		return nil, errors.New("it is cut short, inside its header")
	}
	header := make([]byte, length)
	_, err := io.ReadFull(content, header)
	return header, err
}

// fills reports whether an array takes exactly so many bytes. It divides, since a product
// could overflow.
func fills(shape []int, elementBytes int, bytes int64) bool {
	if slices.Contains(shape, 0) {
		return bytes == 0
	}
	for _, n := range shape {
		if n < 0 || bytes%int64(n) != 0 {
			return false
		}
		bytes /= int64(n)
	}
	return bytes == int64(elementBytes)
}
