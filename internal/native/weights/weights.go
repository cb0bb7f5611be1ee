// Package weights holds the conversions that the readers of model files share.
package weights

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"
)

// ErrNotFinite reports a weight that would turn every result into NaN.
var ErrNotFinite = errors.New("it holds a NaN or an infinity")

// Quantize rounds a row of finite numbers into values, and returns what those are to be
// multiplied by. The largest magnitude becomes 127.
func Quantize(values []int8, row []float32) (scale float32) {
	var largest float64
	for _, x := range row {
		if magnitude := math.Abs(float64(x)); magnitude > largest {
			largest = magnitude
		}
	}
	if largest == 0 {
		clear(values)
		return 0
	}
	factor := math.MaxInt8 / largest
	for i, x := range row {
		values[i] = int8(math.RoundToEven(float64(x) * factor))
	}
	return float32(largest / math.MaxInt8)
}

// DecodeFloat32 fills floats from little-endian data, which must be long enough.
func DecodeFloat32(floats []float32, data []byte) {
	for i := range floats {
		floats[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
}

// CheckFinite returns [ErrNotFinite] unless every number is finite.
func CheckFinite(floats []float32) error {
	const exponent = 0x7f800000
	for _, x := range floats {
		if math.Float32bits(x)&exponent == exponent {
			return ErrNotFinite
		}
	}
	return nil
}

// Bytes returns the memory of values, so that a file is read into it without a copy.
func Bytes(values []int8) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}
