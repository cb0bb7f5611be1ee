package safetensors

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/tarry/tarry/internal/native/weights"
)

// A Type is the type of a tensor's elements.
type Type string

// The types that can be read. A file may hold tensors of other types too.
const (
	F32  Type = "F32"
	F16  Type = "F16"
	BF16 Type = "BF16"
	I8   Type = "I8"
)

// size returns the bytes in an element, or 0 if the type cannot be read.
func (t Type) size() int {
	switch t {
	case F32:
		return 4
	case F16, BF16:
		return 2
	case I8:
		return 1
	}
	return 0
}

// ReadInt8 returns all the elements of an I8 tensor.
func (t Tensor) ReadInt8() ([]int8, error) {
	if t.Type != I8 {
		return nil, fmt.Errorf("its type is %.20q, not I8", t.Type)
	}
	values := make([]int8, t.data.Size())
	if len(values) == 0 {
		return values, nil
	}
	_, err := t.data.ReadAt(weights.Bytes(values), 0)
	return values, err
}

// ReadFloats fills floats with the elements from index first on. It refuses NaN and infinity.
func (t Tensor) ReadFloats(floats []float32, first int64) error {
	if t.Type != F32 && t.Type != F16 && t.Type != BF16 {
		return fmt.Errorf("its type is %.20q, not F32, F16 or BF16", t.Type)
	}
	data := make([]byte, len(floats)*t.Type.size())
	if _, err := t.data.ReadAt(data, first*int64(t.Type.size())); err != nil {
		return err
	}
	switch t.Type {
	case F16:
		for i := range floats {
			floats[i] = fromFloat16(binary.LittleEndian.Uint16(data[2*i:]))
		}
	case BF16:
		for i := range floats {
			floats[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(data[2*i:])) << 16)
		}
	default:
		weights.DecodeFloat32(floats, data)
	}
	return weights.CheckFinite(floats)
}

// fromFloat16 widens an IEEE 754 half. Its bits, moved into place, are a float32 that is
// 2^112 times too small, and that holds for subnormal numbers too.
func fromFloat16(half uint16) float32 {
	const exponent = 0x7c00
	bits := uint32(half&0x8000)<<16 | uint32(half&0x7fff)<<13
	if half&exponent == exponent {
		return math.Float32frombits(bits | 0x7f800000)
	}
	return math.Float32frombits(bits) * 0x1p112
}
