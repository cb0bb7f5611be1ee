package bergamot

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// optionsItem is the item in which Marian stores a model's architecture.
const optionsItem = "special:model.yml"

const (
	maxOptionsBytes = 1 << 16
	maxLayers       = 64
	maxDim          = 1 << 14
	maxVocabulary   = 1 << 20
)

// options are the settings of model.yml that differ between the models that we run.
type options struct {
	Dim            int    `yaml:"dim-emb"`
	Vocabularies   []int  `yaml:"dim-vocabs"`
	Heads          int    `yaml:"transformer-heads"`
	EncoderLayers  int    `yaml:"enc-depth"`
	DecoderLayers  int    `yaml:"dec-depth"`
	TiedAll        bool   `yaml:"tied-embeddings-all"`
	TiedSource     bool   `yaml:"tied-embeddings-src"`
	TiedOutput     bool   `yaml:"tied-embeddings"`
	AlignmentLayer string `yaml:"transformer-guided-alignment-layer"`
}

func parseOptions(data []byte) (options, error) {
	if len(data) > maxOptionsBytes {
		return options{}, fmt.Errorf("it has %d bytes, and the limit is %d", len(data), maxOptionsBytes)
	}
	text, _, _ := bytes.Cut(data, []byte{0})
	var all map[string]any
	if err := unmarshalYAML(text, &all); err != nil {
		return options{}, err
	}
	if err := checkImplemented(all); err != nil {
		return options{}, err
	}
	o := options{AlignmentLayer: "last"}
	if err := unmarshalYAML(text, &o); err != nil {
		return options{}, err
	}
	return o, o.check()
}

// checkImplemented refuses the settings that would change the arithmetic.
func checkImplemented(all map[string]any) error {
	// In a list of operations, d is dropout, which only training applies.
	for _, option := range []struct {
		name        string
		fallback    string // Marian's default.
		implemented []string
	}{
		{"type", "amun", []string{"transformer"}},
		{"transformer-decoder-autoreg", "self-attention", []string{"rnn"}},
		{"dec-cell", "gru", []string{"ssru"}},
		{"transformer-ffn-activation", "swish", []string{"relu"}},
		{"transformer-ffn-depth", "2", []string{"2"}},
		{"transformer-decoder-ffn-depth", "0", []string{"0", "2"}},
		{"transformer-preprocess", "", []string{"", "d"}},
		{"transformer-postprocess", "dan", []string{"dan", "an"}},
		{"transformer-postprocess-emb", "d", []string{"d", ""}},
		{"transformer-postprocess-top", "", []string{"", "d"}},
		{"transformer-tied-layers", "[]", []string{"[]"}},
		{"transformer-no-projection", "false", []string{"false"}},
		{"transformer-rnn-projection", "false", []string{"false"}},
		{"transformer-pool", "false", []string{"false"}},
		{"transformer-train-position-embeddings", "false", []string{"false"}},
		{"transformer-disable-position-embeddings", "false", []string{"false"}},
		{"layer-normalization", "false", []string{"false"}},
		{"output-omit-bias", "false", []string{"false"}},
		{"right-left", "false", []string{"false"}},
		{"ulr", "false", []string{"false"}},
		{"lemma-dim-emb", "0", []string{"0"}},
		{"factors-dim-emb", "0", []string{"0"}},
	} {
		value := option.fallback
		if set := all[option.name]; set != nil {
			value = fmt.Sprint(set)
		}
		if !slices.Contains(option.implemented, value) {
			return fmt.Errorf("%s is %.40q, and only %q is implemented", option.name, value, option.implemented[0])
		}
	}
	return nil
}

func (o options) check() error {
	if len(o.Vocabularies) != 2 {
		return fmt.Errorf("dim-vocabs has %d sizes, not 2", len(o.Vocabularies))
	}
	for _, size := range []struct {
		name         string
		value, limit int
	}{
		{"dim-emb", o.Dim, maxDim},
		{"dim-vocabs", o.Vocabularies[0], maxVocabulary},
		{"dim-vocabs", o.Vocabularies[1], maxVocabulary},
		{"transformer-heads", o.Heads, o.Dim},
		{"enc-depth", o.EncoderLayers, maxLayers},
		{"dec-depth", o.DecoderLayers, maxLayers},
	} {
		if size.value < 1 || size.value > size.limit {
			return fmt.Errorf("%s is %d, not between 1 and %d", size.name, size.value, size.limit)
		}
	}

	switch {
	case o.Dim%2 != 0 || o.Dim < 4:
		return fmt.Errorf("dim-emb is %d, and the position signal needs an even size of at least 4", o.Dim)
	case o.Dim%o.Heads != 0:
		return fmt.Errorf("transformer-heads is %d, which does not divide dim-emb, %d", o.Heads, o.Dim)
	case !o.TiedAll && !o.TiedOutput:
		return fmt.Errorf("tied-embeddings is %q, and only %q is implemented", "false", "true")
	case o.sharesEmbedding() && o.Vocabularies[0] != o.Vocabularies[1]:
		return fmt.Errorf("dim-vocabs is %v, but the embeddings are tied", o.Vocabularies)
	case o.alignmentLayer() < 0 || o.alignmentLayer() >= o.DecoderLayers:
		return fmt.Errorf("transformer-guided-alignment-layer is %.40q, which is no decoder layer", o.AlignmentLayer)
	}
	return nil
}

func (o options) sharesEmbedding() bool { return o.TiedAll || o.TiedSource }

// alignmentLayer counts from 0, where Marian counts from 1. It is negative if the option
// is not a number.
func (o options) alignmentLayer() int {
	if o.AlignmentLayer == "last" {
		return o.DecoderLayers - 1
	}
	layer, _ := strconv.Atoi(o.AlignmentLayer)
	return layer - 1
}
