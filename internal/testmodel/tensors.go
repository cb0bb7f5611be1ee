package testmodel

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// A Tensor is an array of weights, stored row by row.
type Tensor struct {
	Shape  []int
	Values []float32
}

// A generator fills a model with random tensors.
type generator struct {
	random  *rand.Rand
	tensors map[string]Tensor
}

func newGenerator(seed uint64) generator {
	return generator{random: rand.New(rand.NewPCG(seed, 0)), tensors: map[string]Tensor{}}
}

// add makes a tensor whose values are normally distributed.
func (g generator) add(name string, mean, deviation float64, shape ...int) {
	count := 1
	for _, n := range shape {
		count *= n
	}
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(mean + deviation*g.random.NormFloat64())
	}
	g.tensors[name] = Tensor{Shape: shape, Values: values}
}

// unitDeviation is that of weights whose outputs are about as large as their inputs.
func unitDeviation(inputs int) float64 { return 1 / math.Sqrt(float64(inputs)) }

func appendFloats(data []byte, floats ...float32) []byte {
	for _, x := range floats {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
	}
	return data
}

func writeFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			return err
		}
	}
	return nil
}
