package testmodel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/tarry/tarry/internal/native/safetensors"
	"github.com/tarry/tarry/internal/native/t5"
)

// RandomT5 describes a T5 model with random weights. Its zero value is a small one from
// English to German and French. Its translations are nonsense, and may never end.
type RandomT5 struct {
	Seed uint64

	Dim, HiddenDim, Heads, HeadDim int
	EncoderLayers, DecoderLayers   int
	// Vocabulary is the number of pieces. As in t5-small, the embedding has a few more rows.
	Vocabulary int
	// Gated gives it FLAN-T5's gated feed-forward layers, and Untied its own output layer.
	Gated, Untied bool

	// Type is that of the checkpoint's tensors: F32, which is the default, F16 or BF16.
	Type safetensors.Type
	// Shards, if it is more than 1, is how many files hold them.
	Shards int
	// Edit, if set, may change config.json and the tensors before they are written.
	Edit func(config map[string]any, tensors map[string]Tensor)
}

// Write puts the model into dir, converted for the native engine.
func (m RandomT5) Write(dir string) error {
	checkpoint, err := os.MkdirTemp("", "random-t5")
	if err != nil {
		return err
	}
	defer os.RemoveAll(checkpoint)
	if err := m.WriteCheckpoint(checkpoint); err != nil {
		return err
	}
	return t5.Convert(context.Background(), checkpoint, dir)
}

// WriteCheckpoint puts the model into dir as a hub would have it.
func (m RandomT5) WriteCheckpoint(dir string) error {
	m.Dim = cmp.Or(m.Dim, 64)
	m.HiddenDim = cmp.Or(m.HiddenDim, 128)
	m.Heads = cmp.Or(m.Heads, 4)
	m.HeadDim = cmp.Or(m.HeadDim, 16)
	m.EncoderLayers = cmp.Or(m.EncoderLayers, 2)
	m.DecoderLayers = cmp.Or(m.DecoderLayers, 2)
	m.Vocabulary = cmp.Or(m.Vocabulary, 120)
	m.Type = cmp.Or(m.Type, safetensors.F32)

	config, tensors := m.config(), m.tensors()
	if m.Edit != nil {
		m.Edit(config, tensors)
	}
	files, err := m.encode(tensors)
	if err != nil {
		return err
	}
	files[t5.VocabularyFile] = vocabulary(m.Vocabulary, "<pad>", "</s>", "<unk>")
	files[t5.ConfigFile], err = json.Marshal(config)
	if err != nil {
		return err
	}
	return writeFiles(dir, files)
}

const (
	t5ExtraRows = 8
	t5Buckets   = 8
)

func (m RandomT5) config() map[string]any {
	config := map[string]any{
		"model_type":                      "t5",
		"vocab_size":                      m.Vocabulary + t5ExtraRows,
		"d_model":                         m.Dim,
		"d_ff":                            m.HiddenDim,
		"d_kv":                            m.HeadDim,
		"num_heads":                       m.Heads,
		"num_layers":                      m.EncoderLayers,
		"num_decoder_layers":              m.DecoderLayers,
		"relative_attention_num_buckets":  t5Buckets,
		"relative_attention_max_distance": 12,
		"tie_word_embeddings":             !m.Untied,
		"task_specific_params": map[string]any{
			"translation_en_to_de": map[string]any{"prefix": "German: "},
			"translation_en_to_fr": map[string]any{"prefix": "French: "},
		},
	}
	if m.Gated {
		config["feed_forward_proj"] = "gated-gelu"
	}
	return config
}

func (m RandomT5) tensors() map[string]Tensor {
	g := newGenerator(m.Seed)
	linear := func(name string, outputs, inputs int) {
		g.add(name+".weight", 0, unitDeviation(inputs), outputs, inputs)
	}
	attention := func(sublayer, kind string) {
		inner := m.Heads * m.HeadDim
		g.add(sublayer+".layer_norm.weight", 1, 0.2, m.Dim)
		// T5 does not scale its scores, so its queries are smaller.
		g.add(sublayer+kind+".q.weight", 0, unitDeviation(m.Dim*m.HeadDim), inner, m.Dim)
		linear(sublayer+kind+".k", inner, m.Dim)
		linear(sublayer+kind+".v", inner, m.Dim)
		linear(sublayer+kind+".o", m.Dim, inner)
	}
	feedForward := func(sublayer string) {
		g.add(sublayer+".layer_norm.weight", 1, 0.2, m.Dim)
		if m.Gated {
			linear(sublayer+".DenseReluDense.wi_0", m.HiddenDim, m.Dim)
			linear(sublayer+".DenseReluDense.wi_1", m.HiddenDim, m.Dim)
		} else {
			linear(sublayer+".DenseReluDense.wi", m.HiddenDim, m.Dim)
		}
		linear(sublayer+".DenseReluDense.wo", m.Dim, m.HiddenDim)
	}

	g.add("shared.weight", 0, 1, m.Vocabulary+t5ExtraRows, m.Dim)
	if m.Untied {
		linear("lm_head", m.Vocabulary+t5ExtraRows, m.Dim)
	}
	for _, stack := range []string{"encoder", "decoder"} {
		g.add(stack+".block.0.layer.0.SelfAttention.relative_attention_bias.weight", 0, 1, t5Buckets, m.Heads)
		g.add(stack+".final_layer_norm.weight", 1, 0.2, m.Dim)
	}
	for i := range m.EncoderLayers {
		block := fmt.Sprintf("encoder.block.%d.layer.", i)
		attention(block+"0", ".SelfAttention")
		feedForward(block + "1")
	}
	for i := range m.DecoderLayers {
		block := fmt.Sprintf("decoder.block.%d.layer.", i)
		attention(block+"0", ".SelfAttention")
		attention(block+"1", ".EncDecAttention")
		feedForward(block + "2")
	}
	return g.tensors
}

// encode returns the safetensors files, and their index if there are several.
func (m RandomT5) encode(tensors map[string]Tensor) (map[string][]byte, error) {
	fileOf := map[string]string{}
	declared := map[string][]safetensors.Declaration{}
	for i, name := range slices.Sorted(maps.Keys(tensors)) {
		file := t5.CheckpointFile
		if m.Shards > 1 {
			file = fmt.Sprintf("model-%05d-of-%05d.safetensors", i%m.Shards+1, m.Shards)
		}
		fileOf[name] = file
		declared[file] = append(declared[file], safetensors.Declaration{Name: name, Type: m.Type, Shape: tensors[name].Shape})
	}

	files := map[string][]byte{}
	for file, declarations := range declared {
		var header bytes.Buffer
		if err := safetensors.WriteHeader(&header, nil, declarations); err != nil {
			return nil, err
		}
		data := header.Bytes()
		for _, d := range declarations {
			for _, x := range tensors[d.Name].Values {
				data = appendElement(data, m.Type, x)
			}
		}
		files[file] = data
	}
	var err error
	if m.Shards > 1 {
		files[t5.IndexFile], err = json.Marshal(map[string]any{"weight_map": fileOf})
	}
	return files, err
}

// appendElement truncates x to the type. For F16 it must be within that type's range.
func appendElement(data []byte, kind safetensors.Type, x float32) []byte {
	switch kind {
	case safetensors.BF16:
		return binary.LittleEndian.AppendUint16(data, uint16(math.Float32bits(x)>>16))
	case safetensors.F16:
		bits := math.Float32bits(x * 0x1p-112)
		return binary.LittleEndian.AppendUint16(data, uint16(bits>>16&0x8000|bits>>13&0x7fff))
	default:
		return appendFloats(data, x)
	}
}
