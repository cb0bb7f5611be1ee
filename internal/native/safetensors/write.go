package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"io"
)

// A Declaration names a tensor that is about to be written.
type Declaration struct {
	Name  string
	Type  Type
	Shape []int
}

// WriteHeader starts a file. The caller then writes each tensor's little-endian elements,
// in the order of their declarations.
func WriteHeader(w io.Writer, metadata map[string]string, tensors []Declaration) error {
	fields := map[string]any{}
	if metadata != nil {
		fields[metadataKey] = metadata
	}
	var offset int64
	for _, t := range tensors {
		bytes := int64(t.Type.size())
		for _, n := range t.Shape {
			bytes *= int64(n)
		}
		fields[t.Name] = entry{Type: t.Type, Shape: t.Shape, Offsets: [2]int64{offset, offset + bytes}}
		offset += bytes
	}
	header, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	// Spaces align the data, for readers that map the file.
	for len(header)%8 != 0 {
		header = append(header, ' ')
	}
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(header)))
	_, err = w.Write(append(length, header...))
	return err
}
