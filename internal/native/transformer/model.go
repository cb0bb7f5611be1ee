package transformer

import (
	"math"

	"github.com/tarry/tarry/internal/native/kernel"
)

// MaxTokens is the most tokens that a source or an output may have.
const MaxTokens = 1024

// A Model is a [Spec] that is packed for the CPU.
type Model struct {
	kernels *kernel.Set
	width   int // of a token's state, padded
	heads   headLayout
	preNorm bool

	encoder, decoder stack
	// positions has a row for each position, which is added to the embedding. It may be nil.
	positions []float32
	// crossKeys gives the keys and values of all the decoder's cross-attention layers.
	crossKeys *kernel.Matrix
	output    outputLayer

	start, end     int32
	alignmentHeads []Head
	pages          *pagePool
}

type stack struct {
	embedding *kernel.Table
	scales    []float32 // of the embedding's rows
	layers    []layer
	finalNorm *kernel.Norm
	// bias has the relative bias for each group of heads, by distance from −MaxTokens. It may be nil.
	bias [][]float32
}

// A layer lacks the sublayers whose in is nil.
type layer struct {
	self, ssru, cross, feedForward sublayer
	// down takes the place of feedForward.out if that sublayer has a ReLU and no gate.
	down *kernel.SparseMatrix
}

// A sublayer's in is all the matrices that read its input, stacked to make one product.
type sublayer struct {
	norm    *kernel.Norm
	in, out *kernel.Matrix
}

// New checks a spec and packs it. The model keeps none of the spec's int8 values.
func New(spec *Spec) (*Model, error) {
	if err := spec.validate(); err != nil {
		return nil, err
	}
	kernels, err := kernel.Default()
	if err != nil {
		return nil, err
	}
	p := packer{
		spec:   spec,
		heads:  newHeadLayout(spec.Heads, spec.attentionWidth()/spec.Heads),
		tables: make(map[*int8]*kernel.Table),
	}
	m := &Model{
		kernels:        kernels,
		width:          kernel.Pad(spec.width()),
		heads:          p.heads,
		preNorm:        spec.PreNorm,
		encoder:        p.stack(spec.Encoder),
		decoder:        p.stack(spec.Decoder),
		crossKeys:      p.crossKeys(),
		output:         p.output(),
		start:          spec.Start,
		end:            spec.End,
		alignmentHeads: spec.AlignmentHeads,
		pages:          newPagePool(len(spec.Decoder.Layers), p.heads),
	}
	if spec.Sinusoids {
		m.positions = sinusoids(spec.width())
	}
	return m, nil
}

// End returns the id that ends a source and a translation.
func (m *Model) End() int32 { return m.end }

// sinusoids returns Marian's position signal: sines and then cosines, at rates that fall
// from 1 to 1/10,000.
func sinusoids(width int) []float32 {
	rows := make([]float32, MaxTokens*kernel.Pad(width))
	half := width / 2
	for i := range half {
		rate := math.Pow(10000, -float64(i)/float64(max(half-1, 1)))
		for position := range MaxTokens {
			row := rows[position*kernel.Pad(width):]
			sin, cos := math.Sincos(float64(position) * rate)
			row[i], row[half+i] = float32(sin), float32(cos)
		}
	}
	return rows
}
