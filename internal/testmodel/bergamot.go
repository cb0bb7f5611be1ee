package testmodel

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// RandomBergamot describes a Bergamot model with random weights. Its zero value is a small
// one from English to German, with a shared vocabulary and a shortlist. Its translations are
// nonsense, and may never end.
type RandomBergamot struct {
	Seed uint64
	// Pair is two language codes run together, as in "ende".
	Pair string

	Dim, HiddenDim, Heads        int
	EncoderLayers, DecoderLayers int
	// Vocabulary is the number of pieces. A TargetVocabulary gives the target its own.
	Vocabulary, TargetVocabulary int

	Float32     bool
	NoShortlist bool
	// Edit, if set, may change model.yml and the tensors before they are written. Tensors
	// have Marian's names and shapes.
	Edit func(options map[string]any, tensors map[string]Tensor)
}

// Write puts the model's files into dir, which it makes if need be.
func (m RandomBergamot) Write(dir string) error {
	files, err := m.Files()
	if err != nil {
		return err
	}
	return writeFiles(dir, files)
}

// Files returns the content of each file, by the name that Firefox gives it.
func (m RandomBergamot) Files() (map[string][]byte, error) {
	m.Pair = cmp.Or(m.Pair, "ende")
	m.Dim = cmp.Or(m.Dim, 64)
	m.HiddenDim = cmp.Or(m.HiddenDim, 128)
	m.Heads = cmp.Or(m.Heads, 4)
	m.EncoderLayers = cmp.Or(m.EncoderLayers, 2)
	m.DecoderLayers = cmp.Or(m.DecoderLayers, 2)
	m.Vocabulary = cmp.Or(m.Vocabulary, 128)

	g := newGenerator(m.Seed)
	m.addEmbeddings(g)
	m.addLayers(g)
	options := m.options()
	if m.Edit != nil {
		m.Edit(options, g.tensors)
	}
	optionsYAML, err := yaml.Marshal(options)
	if err != nil {
		return nil, err
	}

	files := map[string][]byte{"model." + m.Pair + ".intgemm.alphas.bin": m.encode(optionsYAML, g.tensors)}
	if m.TargetVocabulary == 0 {
		files["vocab."+m.Pair+".spm"] = vocabulary(m.Vocabulary, "</s>", "<unk>")
	} else {
		files["srcvocab."+m.Pair+".spm"] = vocabulary(m.Vocabulary, "</s>", "<unk>")
		files["trgvocab."+m.Pair+".spm"] = vocabulary(m.TargetVocabulary, "</s>", "<unk>")
	}
	if !m.NoShortlist {
		files["lex.50.50."+m.Pair+".s2t.bin"] = m.shortlist(g)
	}
	return files, nil
}

func (m RandomBergamot) targetSize() int { return cmp.Or(m.TargetVocabulary, m.Vocabulary) }

func (m RandomBergamot) options() map[string]any {
	return map[string]any{
		"type":                        "transformer",
		"dim-emb":                     m.Dim,
		"dim-vocabs":                  []int{m.Vocabulary, m.targetSize()},
		"enc-depth":                   m.EncoderLayers,
		"dec-depth":                   m.DecoderLayers,
		"dec-cell":                    "ssru",
		"tied-embeddings":             true,
		"tied-embeddings-all":         m.TargetVocabulary == 0,
		"transformer-heads":           m.Heads,
		"transformer-dim-ffn":         m.HiddenDim,
		"transformer-ffn-activation":  "relu",
		"transformer-decoder-autoreg": "rnn",
	}
}

func (m RandomBergamot) addEmbeddings(g generator) {
	if m.TargetVocabulary == 0 {
		g.add("Wemb", 0, unitDeviation(m.Dim), m.Vocabulary, m.Dim)
	} else {
		g.add("encoder_Wemb", 0, unitDeviation(m.Dim), m.Vocabulary, m.Dim)
		g.add("decoder_Wemb", 0, unitDeviation(m.Dim), m.TargetVocabulary, m.Dim)
	}
	g.add("decoder_ff_logit_out_b", 0, 0.3, 1, m.targetSize())
}

func (m RandomBergamot) addLayers(g generator) {
	affine := func(prefix, suffix string, inputs, outputs int) {
		g.add(prefix+"_W"+suffix, 0, unitDeviation(inputs), inputs, outputs)
		g.add(prefix+"_b"+suffix, 0, 0.2, 1, outputs)
	}
	norm := func(prefix string) {
		g.add(prefix+"_ln_scale", 1, 0.2, 1, m.Dim)
		g.add(prefix+"_ln_bias", 0, 0.2, 1, m.Dim)
	}
	attention := func(prefix string) {
		for _, suffix := range []string{"q", "k", "v", "o"} {
			affine(prefix, suffix, m.Dim, m.Dim)
		}
		norm(prefix + "_Wo")
	}
	feedForward := func(prefix string) {
		affine(prefix, "1", m.Dim, m.HiddenDim)
		affine(prefix, "2", m.HiddenDim, m.Dim)
		norm(prefix + "_ffn")
	}

	for i := range m.EncoderLayers {
		layer := fmt.Sprintf("encoder_l%d", i+1)
		attention(layer + "_self")
		feedForward(layer + "_ffn")
	}
	for i := range m.DecoderLayers {
		layer := fmt.Sprintf("decoder_l%d", i+1)
		g.add(layer+"_rnn_W", 0, unitDeviation(m.Dim), m.Dim, m.Dim)
		affine(layer+"_rnn", "f", m.Dim, m.Dim)
		norm(layer + "_rnn_ffn")
		attention(layer + "_context")
		feedForward(layer + "_ffn")
	}
}

// encode returns a model in Marian's binary format.
func (m RandomBergamot) encode(optionsYAML []byte, tensors map[string]Tensor) []byte {
	var headers, names, shapes, contents []byte
	add := func(name string, kind int, shape []int, data []byte) {
		data = append(data, make([]byte, -len(data)&255)...)
		headers = appendWords(headers, len(name)+1, kind, len(shape), len(data))
		names = append(names, name+"\x00"...)
		for _, n := range shape {
			shapes = binary.LittleEndian.AppendUint32(shapes, uint32(n))
		}
		contents = append(contents, data...)
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		t := tensors[name]
		if m.Float32 || t.Shape[0] == 1 {
			add(name, 0x404, t.Shape, appendFloats(nil, t.Values...))
		} else {
			add(name, 0x4101, t.Shape, intgemm8(t, !strings.HasSuffix(name, "Wemb")))
		}
	}
	add("special:model.yml", 0x101, []int{len(optionsYAML) + 1}, append(optionsYAML, 0))

	file := slices.Concat(appendWords(nil, 1, len(tensors)+1), headers, names, shapes)
	padding := -(len(file) + 8) & 255
	return slices.Concat(appendWords(file, padding), make([]byte, padding), contents)
}

// intgemm8 returns a matrix in int8, followed by the number that it was multiplied by.
func intgemm8(t Tensor, transpose bool) []byte {
	multiplier := 127 / max(slices.Max(t.Values), -slices.Min(t.Values))
	rows, cols := t.Shape[0], t.Shape[1]
	data := make([]byte, len(t.Values))
	for i, x := range t.Values {
		if transpose {
			i = i%cols*rows + i/cols
		}
		data[i] = byte(int8(math.Round(float64(x * multiplier))))
	}
	return appendFloats(data, multiplier)
}

// shortlist returns one that gives each source id a few random target ids.
func (m RandomBergamot) shortlist(g generator) []byte {
	const frequent, best = 8, 4
	lists := make([][]uint32, m.Vocabulary)
	for id := range lists {
		for range best {
			lists[id] = append(lists[id], g.random.Uint32N(uint32(m.targetSize())))
		}
	}
	return Shortlist(frequent, lists)
}

// Shortlist returns a shortlist in Marian's binary format. Every sentence may use the target
// ids below frequent, and source id i adds lists[i].
func Shortlist(frequent int, lists [][]uint32) []byte {
	offsets := []int{0}
	var targets []byte
	best := 0
	for _, list := range lists {
		for _, id := range list {
			targets = binary.LittleEndian.AppendUint32(targets, id)
		}
		offsets = append(offsets, len(targets)/4)
		best = max(best, len(list))
	}
	body := slices.Concat(appendWords(nil, frequent, best, len(offsets), len(targets)/4), appendWords(nil, offsets...), targets)
	return SealShortlist(body)
}

// SealShortlist puts the magic number and the checksum before the rest of a shortlist.
func SealShortlist(body []byte) []byte {
	var checksum uint64
	for i := 0; i+8 <= len(body); i += 8 {
		checksum ^= binary.LittleEndian.Uint64(body[i:]) + 0x9e3779b9 + checksum<<6 + checksum>>2
	}
	header := binary.LittleEndian.AppendUint64(nil, 0xF11A48D5013417F5)
	return append(binary.LittleEndian.AppendUint64(header, checksum), body...)
}

func appendWords(data []byte, words ...int) []byte {
	for _, word := range words {
		data = binary.LittleEndian.AppendUint64(data, uint64(word))
	}
	return data
}
