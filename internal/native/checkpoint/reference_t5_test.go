package checkpoint_test

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
)

// A t5Reference runs a checkpoint in float32 as the hub has it, before any conversion.
type t5Reference struct {
	Dim           int `json:"d_model"`
	Heads         int `json:"num_heads"`
	EncoderLayers int `json:"num_layers"`
	DecoderLayers int `json:"num_decoder_layers"`
	Buckets       int `json:"relative_attention_num_buckets"`
	MaxDistance   int `json:"relative_attention_max_distance"`
	tensors       map[string][]float32
}

func readT5Reference(t *testing.T, dir string) *t5Reference {
	t.Helper()
	r := &t5Reference{MaxDistance: 128, tensors: map[string][]float32{}}
	config, err := os.ReadFile(filepath.Join(dir, "config.json"))
	check(t, err)
	check(t, json.Unmarshal(config, r))

	data, err := os.ReadFile(filepath.Join(dir, "model.safetensors"))
	check(t, err)
	start := 8 + binary.LittleEndian.Uint64(data)
	var header map[string]struct {
		Offsets [2]uint64 `json:"data_offsets"`
	}
	check(t, json.Unmarshal(data[8:start], &header))
	for name, tensor := range header {
		r.tensors[name] = decodeFloats(data[start+tensor.Offsets[0] : start+tensor.Offsets[1]])
	}
	return r
}

func (r *t5Reference) weight(name string) []float32 { return r.tensors[name+".weight"] }

func (r *t5Reference) forward(source, target []int32) (last, alignment states) {
	memory := r.embed(source)
	for i := range r.EncoderLayers {
		block := fmt.Sprintf("encoder.block.%d.layer.", i)
		memory = r.selfAttention("encoder", block+"0", memory)
		memory = r.feedForward(block+"1", memory)
	}
	memory = r.norm("encoder.final_layer_norm", memory)

	last = r.embed(append([]int32{0}, target[:len(target)-1]...))
	for i := range cmp.Or(r.DecoderLayers, r.EncoderLayers) {
		block := fmt.Sprintf("decoder.block.%d.layer.", i)
		last = r.selfAttention("decoder", block+"0", last)
		last, alignment = r.crossAttention(block+"1", last, memory)
		last = r.feedForward(block+"2", last)
	}
	return r.norm("decoder.final_layer_norm", last), alignment
}

func (r *t5Reference) logit(last vector, id int32) float64 {
	if own := r.weight("lm_head"); own != nil {
		return dot(last, own[int(id)*r.Dim:])
	}
	return dot(last, r.weight("shared")[int(id)*r.Dim:]) / math.Sqrt(float64(r.Dim))
}

func (r *t5Reference) embed(ids []int32) states {
	table := r.weight("shared")
	return each(zeros(len(ids), r.Dim), func(p, i int) float64 { return float64(table[int(ids[p])*r.Dim+i]) })
}

func (r *t5Reference) norm(name string, x states) states {
	gain := r.weight(name)
	return each(x, func(p, i int) float64 {
		return x[p][i] / math.Sqrt(dot(x[p], x[p])/float64(r.Dim)+1e-6) * float64(gain[i])
	})
}

func (r *t5Reference) attention(prefix string, x, memory states, score func(float64, int, int, int) float64) (result, weights states) {
	q := multiply(x, r.weight(prefix+".q"))
	k := multiply(memory, r.weight(prefix+".k"))
	v := multiply(memory, r.weight(prefix+".v"))
	y, weights := attend(q, k, v, r.Heads, score)
	return multiply(y, r.weight(prefix+".o")), weights
}

func (r *t5Reference) selfAttention(stack, sublayer string, x states) states {
	bias := r.weight(stack + ".block.0.layer.0.SelfAttention.relative_attention_bias")
	normed := r.norm(sublayer+".layer_norm", x)
	y, _ := r.attention(sublayer+".SelfAttention", normed, normed, func(product float64, head, query, key int) float64 {
		var bucket int
		switch {
		case stack == "decoder" && key > query:
			return math.Inf(-1)
		case stack == "decoder":
			bucket = r.bucket(query-key, r.Buckets)
		case key > query:
			bucket = r.Buckets/2 + r.bucket(key-query, r.Buckets/2)
		default:
			bucket = r.bucket(query-key, r.Buckets/2)
		}
		return product + float64(bias[bucket*r.Heads+head])
	})
	return add(x, y)
}

// bucket returns the last of so many buckets that starts at or before a distance. The first
// half are one wide, and the starts of the rest are a geometric series up to MaxDistance.
func (r *t5Reference) bucket(distance, count int) int {
	exact := count / 2
	for bucket := count - 1; bucket >= exact; bucket-- {
		start := float64(exact) * math.Pow(float64(r.MaxDistance)/float64(exact), float64(bucket-exact)/float64(count-exact))
		if float64(distance) >= start-1e-9 {
			return bucket
		}
	}
	return distance
}

func (r *t5Reference) crossAttention(sublayer string, x, memory states) (result, weights states) {
	unscaled := func(product float64, _, _, _ int) float64 { return product }
	y, weights := r.attention(sublayer+".EncDecAttention", r.norm(sublayer+".layer_norm", x), memory, unscaled)
	return add(x, y), weights
}

func (r *t5Reference) feedForward(sublayer string, x states) states {
	prefix := sublayer + ".DenseReluDense."
	normed := r.norm(sublayer+".layer_norm", x)
	var hidden states
	if r.weight(prefix+"wi") != nil {
		hidden = relu(multiply(normed, r.weight(prefix+"wi")))
	} else {
		gate, up := multiply(normed, r.weight(prefix+"wi_0")), multiply(normed, r.weight(prefix+"wi_1"))
		hidden = each(up, func(p, i int) float64 { return gelu(gate[p][i]) * up[p][i] })
	}
	return add(x, multiply(hidden, r.weight(prefix+"wo")))
}

func gelu(x float64) float64 {
	return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
}
