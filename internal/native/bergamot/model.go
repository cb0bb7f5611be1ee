// Package bergamot reads the translation models of the Bergamot project, in the folders that
// Firefox and translateLocally ship.
//
// They are Marian transformers with SSRU decoders. [Find] says which file is which, and
// [ParseModel] and [ParseShortlist] read the two binary formats.
package bergamot

import (
	"errors"
	"fmt"
	"math"

	"github.com/tarry/tarry/internal/native/transformer"
)

// endID is the id of </s> in every vocabulary that Marian trains.
const endID = 0

// ParseModel reads a model in Marian's binary format. The result does not point into data,
// and has no shortlist.
func ParseModel(data []byte) (*transformer.Spec, error) {
	items, err := parseItems(data)
	if err != nil {
		return nil, err
	}
	stored, found := items[optionsItem]
	if !found {
		return nil, errors.New("it lacks " + optionsItem)
	}
	o, err := parseOptions(stored.data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", optionsItem, err)
	}

	b := builder{tensors: tensors{items: items}, options: o}
	spec := b.spec()
	if err := b.finish(); err != nil {
		return nil, err
	}
	return spec, nil
}

// A builder knows what Marian names the tensors of each layer.
type builder struct {
	tensors
	options
}

func (b *builder) spec() *transformer.Spec {
	spec := &transformer.Spec{
		Heads:          b.Heads,
		AttentionScale: float32(1 / math.Sqrt(float64(b.Dim/b.Heads))),
		NormEpsilon:    1e-6,
		EmbeddingScale: float32(math.Sqrt(float64(b.Dim))),
		Sinusoids:      true,
		Start:          transformer.NoToken,
		End:            endID,
		// Marian trains only the first head of that layer to align.
		AlignmentHeads: []transformer.Head{{Layer: b.alignmentLayer(), Index: 0}},
	}
	if b.sharesEmbedding() {
		spec.Encoder.Embedding = b.embedding("Wemb", b.Vocabularies[0], b.Dim)
		spec.Decoder.Embedding = spec.Encoder.Embedding
	} else {
		spec.Encoder.Embedding = b.embedding("encoder_Wemb", b.Vocabularies[0], b.Dim)
		spec.Decoder.Embedding = b.embedding("decoder_Wemb", b.Vocabularies[1], b.Dim)
	}
	spec.Output = spec.Decoder.Embedding
	spec.Output.Bias = b.vector("decoder_ff_logit_out_b", b.Vocabularies[1])

	for i := range b.EncoderLayers {
		layer := fmt.Sprintf("encoder_l%d", i+1)
		spec.Encoder.Layers = append(spec.Encoder.Layers, transformer.Layer{
			Self:        b.attention(layer + "_self"),
			FeedForward: b.feedForward(layer + "_ffn"),
		})
	}
	for i := range b.DecoderLayers {
		layer := fmt.Sprintf("decoder_l%d", i+1)
		spec.Decoder.Layers = append(spec.Decoder.Layers, transformer.Layer{
			SSRU:        b.ssru(layer + "_rnn"),
			Cross:       b.attention(layer + "_context"),
			FeedForward: b.feedForward(layer + "_ffn"),
		})
	}
	return spec
}

func (b *builder) attention(prefix string) *transformer.Attention {
	return &transformer.Attention{
		Query:  b.affine(prefix, "q", b.Dim, b.Dim),
		Key:    b.affine(prefix, "k", b.Dim, b.Dim),
		Value:  b.affine(prefix, "v", b.Dim, b.Dim),
		Output: b.affine(prefix, "o", b.Dim, b.Dim),
		Norm:   b.norm(prefix + "_Wo"),
	}
}

func (b *builder) ssru(prefix string) *transformer.SSRU {
	return &transformer.SSRU{
		Input:  b.linear(prefix+"_W", b.Dim, b.Dim),
		Forget: b.affine(prefix, "f", b.Dim, b.Dim),
		Norm:   b.norm(prefix + "_ffn"),
	}
}

func (b *builder) feedForward(prefix string) transformer.FeedForward {
	hidden := b.width(prefix + "_W1")
	return transformer.FeedForward{
		Up:   b.affine(prefix, "1", b.Dim, hidden),
		Down: b.affine(prefix, "2", hidden, b.Dim),
		Norm: b.norm(prefix + "_ffn"),
	}
}

func (b *builder) affine(prefix, suffix string, inputs, outputs int) transformer.Matrix {
	m := b.linear(prefix+"_W"+suffix, inputs, outputs)
	m.Bias = b.vector(prefix+"_b"+suffix, outputs)
	return m
}

func (b *builder) norm(prefix string) transformer.Norm {
	return transformer.Norm{
		Gain: b.vector(prefix+"_ln_scale", b.Dim),
		Bias: b.vector(prefix+"_ln_bias", b.Dim),
	}
}
