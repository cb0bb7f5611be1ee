package kernel

// Multiply applies the layer w to each row of x, which was quantized for it. dst has a row
// of w.Outputs() for each.
func (s *Set) Multiply(dst []float32, x *Quantized, w *Matrix) {
	requireProduct(dst, x, w)
	s.multiply(dst, x, w, false)
}

// MultiplyAdd is like [Set.Multiply], but adds the results to dst.
func (s *Set) MultiplyAdd(dst []float32, x *Quantized, w *Matrix) {
	requireProduct(dst, x, w)
	s.multiply(dst, x, w, true)
}

func requireProduct(dst []float32, x *Quantized, w *Matrix) {
	rows := len(x.rows)
	require(rows > 0 && len(dst) == rows*w.outputs && len(x.blocks)*blockSize == rows*w.inputs && x.limit <= w.limit)
}

func multiplyGo(dst []float32, x *Quantized, w *Matrix, add bool) {
	blocks := w.inputs / blockSize
	for r, row := range x.rows {
		for output := range w.outputs {
			sum := dotPacked(x.blocks[r*blocks:][:blocks], w.weights[w.index(output, 0):])
			result := float32(sum)*row.scale*w.scales[output] + w.bias[output]
			if add {
				result += dst[r*w.outputs+output]
			}
			dst[r*w.outputs+output] = result
		}
	}
}

// dotPacked returns the dot product of x and the output whose first weight is weights[0].
func dotPacked(x []block, weights []uint8) (sum int32) {
	at := 0
	for b := range x {
		for i := 0; i < blockSize; i += groupSize {
			v, w := (*[groupSize]int8)(x[b].values[i:]), (*[groupSize]uint8)(weights[at:])
			sum += int32(v[0])*weight(w[0]) + int32(v[1])*weight(w[1]) + int32(v[2])*weight(w[2]) + int32(v[3])*weight(w[3])
			at += panelWidth * groupSize
		}
	}
	return sum
}
