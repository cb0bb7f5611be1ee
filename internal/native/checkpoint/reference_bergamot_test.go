package checkpoint_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

type bergamotReference struct {
	Dim           int `yaml:"dim-emb"`
	Heads         int `yaml:"transformer-heads"`
	EncoderLayers int `yaml:"enc-depth"`
	DecoderLayers int `yaml:"dec-depth"`
	// Each matrix has a row for each output, and each embedding a row for each token.
	tensors map[string][]float32
}

func readBergamotReference(t *testing.T, dir string) *bergamotReference {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "model.*.bin"))
	data, err := os.ReadFile(paths[0])
	check(t, err)
	next := func(n int) []byte {
		field := data[:n]
		data = data[n:]
		return field
	}
	word := func() int { return int(binary.LittleEndian.Uint64(next(8))) }

	word()
	items := make([]struct {
		nameBytes, kind, rank, dataBytes int
		name                             string
		shape                            []int
	}, word())
	for i := range items {
		items[i].nameBytes, items[i].kind, items[i].rank, items[i].dataBytes = word(), word(), word(), word()
	}
	for i, item := range items {
		items[i].name = string(next(item.nameBytes)[:item.nameBytes-1])
	}
	for i, item := range items {
		for range item.rank {
			items[i].shape = append(items[i].shape, int(binary.LittleEndian.Uint32(next(4))))
		}
	}
	next(word())

	r := &bergamotReference{tensors: map[string][]float32{}}
	for _, item := range items {
		content := next(item.dataBytes)
		switch {
		case item.name == "special:model.yml":
			check(t, yaml.Unmarshal(content[:item.shape[0]-1], r))
		case item.kind == 0x4101:
			r.tensors[item.name] = dequantize(content, item.shape[0]*item.shape[1])
		case strings.HasSuffix(item.name, "Wemb"):
			r.tensors[item.name] = decodeFloats(content)
		default:
			r.tensors[item.name] = transpose(decodeFloats(content), item.shape[0], item.shape[1])
		}
	}
	if shared, found := r.tensors["Wemb"]; found {
		r.tensors["encoder_Wemb"], r.tensors["decoder_Wemb"] = shared, shared
	}
	return r
}

//go:norace
func dequantize(data []byte, count int) []float32 {
	multiplier := decodeFloats(data[count : count+4])[0]
	floats := make([]float32, count)
	for i := range floats {
		floats[i] = float32(int8(data[i])) / multiplier
	}
	return floats
}

func decodeFloats(data []byte) []float32 {
	floats := make([]float32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, floats)
	return floats
}

func transpose(matrix []float32, rows, cols int) []float32 {
	var result []float32
	for col := range cols {
		for row := range rows {
			result = append(result, matrix[row*cols+col])
		}
	}
	return result
}

func (r *bergamotReference) forward(source, target []int32) (last, alignment states) {
	memory := r.embed("encoder_Wemb", source, 0)
	for i := range r.EncoderLayers {
		layer := fmt.Sprintf("encoder_l%d", i+1)
		memory, _ = r.attention(layer+"_self", memory, memory)
		memory = r.feedForward(layer+"_ffn", memory)
	}
	last = r.embed("decoder_Wemb", target, 1)
	for i := range r.DecoderLayers {
		layer := fmt.Sprintf("decoder_l%d", i+1)
		last = r.ssru(layer+"_rnn", last)
		last, alignment = r.attention(layer+"_context", last, memory)
		last = r.feedForward(layer+"_ffn", last)
	}
	return last, alignment
}

func (r *bergamotReference) logit(last vector, id int32) float64 {
	return dot(last, r.tensors["decoder_Wemb"][int(id)*r.Dim:]) + float64(r.tensors["decoder_ff_logit_out_b"][id])
}

// embed moves the ids right by shift, and fills in with zeros.
func (r *bergamotReference) embed(name string, ids []int32, shift int) states {
	half := r.Dim / 2
	return each(zeros(len(ids), r.Dim), func(position, i int) float64 {
		angle := float64(position) * math.Exp(-float64(i%half)*math.Log(10000)/float64(half-1))
		x := math.Sin(angle)
		if i >= half {
			x = math.Cos(angle)
		}
		if position >= shift {
			x += math.Sqrt(float64(r.Dim)) * float64(r.tensors[name][int(ids[position-shift])*r.Dim+i])
		}
		return x
	})
}

func (r *bergamotReference) affine(prefix, suffix string, x states) states {
	y := multiply(x, r.tensors[prefix+"_W"+suffix])
	bias := r.tensors[prefix+"_b"+suffix]
	return each(y, func(p, i int) float64 { return y[p][i] + float64(bias[i]) })
}

func (r *bergamotReference) norm(prefix string, x states) states {
	gain, bias := r.tensors[prefix+"_ln_scale"], r.tensors[prefix+"_ln_bias"]
	mean, variance := make(vector, len(x)), make(vector, len(x))
	for p := range x {
		for _, value := range x[p] {
			mean[p] += value / float64(r.Dim)
		}
		variance[p] = dot(x[p], x[p])/float64(r.Dim) - mean[p]*mean[p]
	}
	return each(x, func(p, i int) float64 {
		return (x[p][i]-mean[p])/math.Sqrt(variance[p]+1e-6)*float64(gain[i]) + float64(bias[i])
	})
}

func (r *bergamotReference) attention(prefix string, x, memory states) (result, weights states) {
	q, k, v := r.affine(prefix, "q", x), r.affine(prefix, "k", memory), r.affine(prefix, "v", memory)
	y, weights := attend(q, k, v, r.Heads, func(product float64, _, _, _ int) float64 {
		return product / math.Sqrt(float64(r.Dim/r.Heads))
	})
	return r.norm(prefix+"_Wo", add(x, r.affine(prefix, "o", y))), weights
}

func (r *bergamotReference) ssru(prefix string, x states) states {
	input, gate := multiply(x, r.tensors[prefix+"_W"]), r.affine(prefix, "f", x)
	cell := make(vector, r.Dim)
	cells := each(x, func(p, i int) float64 {
		forget := 1 / (1 + math.Exp(-gate[p][i]))
		cell[i] = forget*cell[i] + (1-forget)*input[p][i]
		return cell[i]
	})
	return r.norm(prefix+"_ffn", add(x, relu(cells)))
}

func (r *bergamotReference) feedForward(prefix string, x states) states {
	hidden := relu(r.affine(prefix, "1", x))
	return r.norm(prefix+"_ffn", add(x, r.affine(prefix, "2", hidden)))
}
