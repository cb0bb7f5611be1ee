package t5

import (
	"fmt"

	"github.com/tarry/tarry/internal/native/transformer"
)

const (
	embeddingTensor  = "shared.weight"
	outputTensor     = "lm_head.weight"
	outputNormTensor = "decoder.final_layer_norm.weight"
)

// A tensorSource supplies a checkpoint's tensors. [Read] has one that loads them, and
// [Convert] one that lists them, so that only this file knows their names and shapes.
type tensorSource interface {
	has(name string) bool
	matrix(name string, rows, cols int) transformer.Matrix
	floats(name string, shape ...int) []float32
}

// A builder knows what Transformers names the tensors of each layer.
type builder struct {
	architecture
	tensorSource
}

func (b builder) spec() *transformer.Spec {
	embedding := b.matrix(embeddingTensor, b.Vocabulary, b.Dim)
	return &transformer.Spec{
		Heads:          b.Heads,
		AttentionScale: 1,
		PreNorm:        true,
		RMSNorm:        true,
		NormEpsilon:    b.NormEpsilon,
		EmbeddingScale: 1,
		Encoder:        b.encoder(embedding),
		Decoder:        b.decoder(embedding),
		Output:         b.output(embedding),
		Start:          int32(b.Start),
		End:            int32(b.End),
		AlignmentHeads: b.AlignmentHeads(),
		AlignsInput:    true,
	}
}

func (b builder) encoder(embedding transformer.Matrix) transformer.Stack {
	stack := b.stack("encoder", embedding, true)
	for i := range b.EncoderLayers {
		block := fmt.Sprintf("encoder.block.%d.layer.", i)
		stack.Layers = append(stack.Layers, transformer.Layer{
			Self:        b.attention(block+"0", "SelfAttention"),
			FeedForward: b.feedForward(block + "1"),
		})
	}
	return stack
}

func (b builder) decoder(embedding transformer.Matrix) transformer.Stack {
	stack := b.stack("decoder", embedding, false)
	for i := range b.DecoderLayers {
		block := fmt.Sprintf("decoder.block.%d.layer.", i)
		stack.Layers = append(stack.Layers, transformer.Layer{
			Self:        b.attention(block+"0", "SelfAttention"),
			Cross:       b.attention(block+"1", "EncDecAttention"),
			FeedForward: b.feedForward(block + "2"),
		})
	}
	return stack
}

// stack returns a stack without its layers. The first layer's relative bias serves them all.
func (b builder) stack(name string, embedding transformer.Matrix, bidirectional bool) transformer.Stack {
	table := b.floats(name+".block.0.layer.0.SelfAttention.relative_attention_bias.weight", b.Buckets, b.Heads)
	return transformer.Stack{
		Embedding:    embedding,
		FinalNorm:    &transformer.Norm{Gain: b.floats(name+".final_layer_norm.weight", b.Dim)},
		RelativeBias: b.relativeBias(table, bidirectional),
	}
}

func (b builder) attention(sublayer, kind string) *transformer.Attention {
	prefix := sublayer + "." + kind
	inner := b.Heads * b.HeadDim
	return &transformer.Attention{
		Norm:   b.norm(sublayer),
		Query:  b.matrix(prefix+".q.weight", inner, b.Dim),
		Key:    b.matrix(prefix+".k.weight", inner, b.Dim),
		Value:  b.matrix(prefix+".v.weight", inner, b.Dim),
		Output: b.matrix(prefix+".o.weight", b.Dim, inner),
	}
}

func (b builder) feedForward(sublayer string) transformer.FeedForward {
	prefix := sublayer + ".DenseReluDense"
	f := transformer.FeedForward{Norm: b.norm(sublayer)}
	if b.gated() {
		f.Gate = new(b.matrix(prefix+".wi_0.weight", b.HiddenDim, b.Dim))
		f.Up = b.matrix(prefix+".wi_1.weight", b.HiddenDim, b.Dim)
	} else {
		f.Up = b.matrix(prefix+".wi.weight", b.HiddenDim, b.Dim)
	}
	f.Down = b.matrix(prefix+".wo.weight", b.Dim, b.HiddenDim)
	return f
}

func (b builder) norm(sublayer string) transformer.Norm {
	return transformer.Norm{Gain: b.floats(sublayer+".layer_norm.weight", b.Dim)}
}

// output returns the output layer, with the scale of the decoder's state folded in. A stored
// one is used even if the embeddings are said to be tied, as Transformers 5 always says so.
func (b builder) output(embedding transformer.Matrix) transformer.Matrix {
	output := embedding
	if !b.Tied || b.has(outputTensor) {
		output = b.matrix(outputTensor, b.Vocabulary, b.Dim)
	}
	scales := make([]float32, len(output.Scales))
	for i, scale := range output.Scales {
		scales[i] = scale * b.outputScale()
	}
	output.Scales = scales
	return output
}

// tensorsPastTheEnd names a tensor of the layer that would follow each stack's last one.
func (a architecture) tensorsPastTheEnd() []string {
	const format = "%s.block.%d.layer.0.layer_norm.weight"
	return []string{fmt.Sprintf(format, "encoder", a.EncoderLayers), fmt.Sprintf(format, "decoder", a.DecoderLayers)}
}
