package checkpoint_test

import (
	"math"
	"slices"
)

// The reference is each family's forward pass, written plainly in float64. It reads the model's
// files by itself, shares no code with the readers or the engine, and keeps no cache: it
// computes every position of the target at once, as in training.

type (
	vector = []float64
	// A states has a vector for each position.
	states = []vector
)

// A reference returns the decoder's last states and its last layer's cross-attention, for a
// source and a target. Each position sees only the target's ids before it.
type reference interface {
	forward(source, target []int32) (last, alignment states)
	logit(last vector, id int32) float64
}

// dot is not instrumented, since the race detector makes it twenty times slower.
//
//go:norace
func dot[T float32 | float64](x vector, y []T) float64 {
	var sum float64
	for i := range x {
		sum += x[i] * float64(y[i])
	}
	return sum
}

// each returns the states whose elements f gives, in the shape of x.
func each(x states, f func(position, i int) float64) states {
	result := make(states, len(x))
	for position := range x {
		result[position] = make(vector, len(x[position]))
		for i := range x[position] {
			result[position][i] = f(position, i)
		}
	}
	return result
}

func zeros(positions, width int) states {
	result := make(states, positions)
	for position := range result {
		result[position] = make(vector, width)
	}
	return result
}

func add(x, y states) states {
	return each(x, func(p, i int) float64 { return x[p][i] + y[p][i] })
}

func relu(x states) states {
	return each(x, func(p, i int) float64 { return max(x[p][i], 0) })
}

// multiply applies a matrix that has a row for each output.
func multiply(x states, matrix []float32) states {
	inputs := len(x[0])
	return each(zeros(len(x), len(matrix)/inputs), func(p, row int) float64 { return dot(x[p], matrix[row*inputs:]) })
}

func softmax(scores vector) vector {
	largest := slices.Max(scores)
	result := make(vector, len(scores))
	var sum float64
	for i, score := range scores {
		result[i] = math.Exp(score - largest)
		sum += result[i]
	}
	for i := range result {
		result[i] /= sum
	}
	return result
}

// attend is multi-head attention, in which score turns the product of a query and a key into
// a score. It also returns the weights, averaged over the heads.
func attend(q, k, v states, heads int, score func(product float64, head, query, key int) float64) (result, mean states) {
	size := len(q[0]) / heads
	result, mean = zeros(len(q), len(q[0])), zeros(len(q), len(k))
	for head := range heads {
		start, end := head*size, (head+1)*size
		for query := range q {
			scores := make(vector, len(k))
			for key := range k {
				scores[key] = score(dot(q[query][start:end], k[key][start:end]), head, query, key)
			}
			for key, weight := range softmax(scores) {
				mean[query][key] += weight / float64(heads)
				for i := start; i < end; i++ {
					result[query][i] += weight * v[key][i]
				}
			}
		}
	}
	return result, mean
}
