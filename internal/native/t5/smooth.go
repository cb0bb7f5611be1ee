package t5

import (
	"cmp"
	"context"
	"math"
)

// smoothOutput rescales the output layer and the norm before it, without changing the logits.
//
// A few elements of the decoder's last state are a hundred times larger than most, and
// their columns of weights are that much smaller. In int8 they would leave the others a bit
// or two. So each column is divided by its root mean square, and the norm's gain is
// multiplied by it, as in SmoothQuant.
func (p *plan) smoothOutput(ctx context.Context) error {
	sizes, err := columnSizes(ctx, p.tensors[outputTensor])
	if err != nil {
		return err
	}
	p.adjust = map[string]func(row []float32){
		outputTensor: func(row []float32) {
			for i := range row {
				row[i] /= sizes[i]
			}
		},
		outputNormTensor: func(gain []float32) {
			for i := range gain {
				gain[i] *= sizes[i]
			}
		},
	}
	return nil
}

// columnSizes returns each column's root mean square, or 1 where that is 0.
func columnSizes(ctx context.Context, matrix storedTensor) ([]float32, error) {
	rows, cols := matrix.Shape[0], matrix.Shape[1]
	squares := make([]float64, cols)
	err := matrix.eachRow(ctx, func(row []float32) error {
		for i, x := range row {
			squares[i] += float64(x) * float64(x)
		}
		return nil
	})
	sizes := make([]float32, cols)
	for i, sum := range squares {
		sizes[i] = cmp.Or(float32(math.Sqrt(sum/float64(rows))), 1)
	}
	return sizes, err
}
