package transformer

// A Spec is a model's architecture and weights, as a reader finds them in its files.
// [New] checks that they fit together, and packs them for the CPU.
type Spec struct {
	// Heads is how many heads each attention layer has.
	Heads int
	// AttentionScale multiplies the product of a query and a key.
	AttentionScale float32
	// PreNorm makes a sublayer x + f(norm(x)). Otherwise it is norm(x + f(x)).
	PreNorm bool
	// RMSNorm leaves the mean in place, where layer normalization subtracts it.
	RMSNorm bool
	// NormEpsilon is added to the variance, under the root.
	NormEpsilon float32
	// EmbeddingScale multiplies a token's embedding.
	EmbeddingScale float32
	// Sinusoids adds Marian's position signal to each embedding.
	Sinusoids bool

	Encoder, Decoder Stack

	// Output turns the decoder's last state into logits. Its Values may be an embedding's,
	// which are then held once.
	Output Matrix
	// Shortlist, if set, returns the ids that a translation of the source may use. They are
	// rows of Output in ascending order, and include End.
	Shortlist func(source []int32) []int32
	// Start is the decoder's first input, or NoToken for zeros. End ends a source and a translation.
	Start, End int32
	// AlignmentHeads are the heads whose attention aligns a translation with its source. It is
	// empty if none are known to.
	AlignmentHeads []Head
	// AlignsInput says that those heads look at the source of the token that a step reads.
	// Otherwise they look at the source of the token that it writes.
	AlignsInput bool
}

// A Head names one head of the decoder's cross-attention. Both numbers count from 0.
type Head struct{ Layer, Index int }

// NoToken is the id of a token whose embedding is all zeros.
const NoToken = -1

// A Stack is an encoder or a decoder.
type Stack struct {
	// Embedding has a row for each token. The two stacks may share its Values.
	Embedding Matrix
	Layers    []Layer
	// FinalNorm, if set, follows the last layer.
	FinalNorm *Norm
	// RelativeBias, if set, returns what a head of every self-attention layer adds to its
	// score for a key that is so many positions after the query.
	RelativeBias func(head, distance int) float32
}

// A Layer has one of Self and SSRU, then Cross if it is a decoder's, and then FeedForward.
type Layer struct {
	Self        *Attention
	SSRU        *SSRU
	Cross       *Attention
	FeedForward FeedForward
}

// Attention is a multi-head attention sublayer. Each head has a run of adjacent rows in
// Query, Key and Value.
type Attention struct {
	Norm                      Norm
	Query, Key, Value, Output Matrix
}

// An SSRU is the recurrent sublayer that Bergamot's decoders have in place of self-attention:
// f = σ(Forget·x), c = f·c + (1−f)·(Input·x), and the result is ReLU(c).
type SSRU struct {
	Norm          Norm
	Input, Forget Matrix
}

// FeedForward is Down·ReLU(Up·x), or with a Gate, Down·(GELU(Gate·x) × Up·x).
type FeedForward struct {
	Norm     Norm
	Up, Down Matrix
	Gate     *Matrix
}

// A Norm holds the parameters of a normalization. A nil Bias means zeros.
type Norm struct {
	Gain, Bias []float32
}

// A Matrix is a linear layer in int8, with a row for each output and a column for each input.
type Matrix struct {
	Rows, Cols int
	// Values holds the rows one after another.
	Values []int8
	// Scales has, for each row, what its values are multiplied by.
	Scales []float32
	// Bias is added to each output. Nil means zeros.
	Bias []float32
}
