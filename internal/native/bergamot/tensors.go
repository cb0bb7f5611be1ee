package bergamot

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/native/weights"
)

// tensors copies items out of a model file, each at most once. After the first error, which
// it keeps, its methods return zero values.
type tensors struct {
	items map[string]item
	err   error
}

func (t *tensors) fail(name string, err error) {
	if t.err == nil {
		t.err = fmt.Errorf("tensor %.80q: %w", name, err)
	}
}

// take removes an item, and checks that it has the shape and enough data for it.
func (t *tensors) take(name string, rows, cols int) (item, bool) {
	it, found := t.items[name]
	delete(t.items, name)

	needed := int64(rows)*int64(cols) + 4
	if it.kind == typeFloat32 {
		needed = 4 * int64(rows) * int64(cols)
	}
	switch {
	case !found:
		t.fail(name, errors.New("it is missing"))
	case it.kind != typeFloat32 && it.kind != typeInt8:
		t.fail(name, fmt.Errorf("its type is %#x, which is neither float32 nor intgemm8", it.kind))
	case !slices.Equal(it.shape, []int{rows, cols}):
		t.fail(name, fmt.Errorf("its shape is %v, not [%d %d]", it.shape, rows, cols))
	case int64(len(it.data)) < needed:
		t.fail(name, fmt.Errorf("it has %d bytes, and its shape needs %d", len(it.data), needed))
	}
	return it, t.err == nil
}

// width returns the number of columns that the file gives a matrix, kept within bounds.
func (t *tensors) width(name string) int {
	shape := t.items[name].shape
	if len(shape) != 2 {
		return 1
	}
	return min(max(shape[1], 1), maxDim)
}

func (t *tensors) vector(name string, size int) []float32 {
	it, ok := t.take(name, 1, size)
	if !ok {
		return nil
	}
	if it.kind != typeFloat32 {
		t.fail(name, errors.New("it is not float32"))
		return nil
	}
	return t.floats(name, it.data, size)
}

func (t *tensors) floats(name string, data []byte, count int) []float32 {
	floats := make([]float32, count)
	weights.DecodeFloat32(floats, data)
	if err := weights.CheckFinite(floats); err != nil {
		t.fail(name, err)
	}
	return floats
}

// embedding reads a matrix that is stored as its shape says, with a row for each token.
func (t *tensors) embedding(name string, tokens, dim int) transformer.Matrix {
	it, ok := t.take(name, tokens, dim)
	if !ok {
		return transformer.Matrix{}
	}
	if it.kind == typeInt8 {
		return t.quantized(name, it.data, tokens, dim)
	}
	return quantize(t.floats(name, it.data, tokens*dim), tokens, dim)
}

// linear reads a matrix whose shape is (inputs, outputs). Marian stores one in float32 as
// that shape says, and one in int8 transposed, which is the order that we need.
func (t *tensors) linear(name string, inputs, outputs int) transformer.Matrix {
	it, ok := t.take(name, inputs, outputs)
	if !ok {
		return transformer.Matrix{}
	}
	if it.kind == typeInt8 {
		return t.quantized(name, it.data, outputs, inputs)
	}
	stored := t.floats(name, it.data, inputs*outputs)
	transposed := make([]float32, len(stored))
	for i, x := range stored {
		transposed[i%outputs*inputs+i/outputs] = x
	}
	return quantize(transposed, outputs, inputs)
}

// quantized copies an int8 matrix, so that the model does not keep the whole file in memory.
func (t *tensors) quantized(name string, data []byte, rows, cols int) transformer.Matrix {
	divisor := t.floats(name, data[rows*cols:], 1)[0]
	scale := 1 / divisor
	if divisor <= 0 || math.IsInf(float64(scale), 0) {
		t.fail(name, fmt.Errorf("its quantization multiplier is %g", divisor))
	}
	values := make([]int8, rows*cols)
	copy(weights.Bytes(values), data)
	return transformer.Matrix{Rows: rows, Cols: cols, Values: values, Scales: slices.Repeat([]float32{scale}, rows)}
}

func quantize(floats []float32, rows, cols int) transformer.Matrix {
	m := transformer.Matrix{Rows: rows, Cols: cols, Values: make([]int8, rows*cols), Scales: make([]float32, rows)}
	for row := range rows {
		start, end := row*cols, (row+1)*cols
		m.Scales[row] = weights.Quantize(m.Values[start:end], floats[start:end])
	}
	return m
}

// finish returns the first error. A tensor that was never taken is one, because it belongs
// to a layer that we would silently leave out.
func (t *tensors) finish() error {
	for _, name := range slices.Sorted(maps.Keys(t.items)) {
		// QuantMultA is a fixed scale for activations, which we scale row by row.
		if !strings.HasSuffix(name, "_QuantMultA") && !strings.HasPrefix(name, "special:") {
			t.fail(name, errors.New("it belongs to no layer that is implemented"))
		}
	}
	return t.err
}
