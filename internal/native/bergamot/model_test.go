package bergamot_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/native/bergamot"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/testmodel"
)

type (
	options = map[string]any
	tensors = map[string]testmodel.Tensor
)

// modelFile returns the smallest model that has every kind of layer.
func modelFile(tb testing.TB, m testmodel.RandomBergamot) []byte {
	tb.Helper()
	m.Dim, m.HiddenDim, m.Heads, m.EncoderLayers, m.Vocabulary = 4, 6, 2, 1, 8
	files, err := m.Files()
	if err != nil {
		tb.Fatal(err)
	}
	return files["model.ende.intgemm.alphas.bin"]
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestAnOptionThatWeCannotHonorIsRefusedByName(t *testing.T) {
	for _, test := range []struct {
		name  string
		value any
	}{
		{"type", "s2s"},
		{"dec-cell", "gru"},
		{"transformer-decoder-autoreg", "self-attention"},
		{"transformer-ffn-activation", "swish"},
		{"transformer-ffn-activation", nil},
		{"transformer-ffn-depth", 3},
		{"transformer-preprocess", "n"},
		{"transformer-postprocess", "da"},
		{"transformer-postprocess-emb", "nd"},
		{"transformer-postprocess-top", "n"},
		{"transformer-tied-layers", []int{1, 1}},
		{"transformer-train-position-embeddings", true},
		{"transformer-rnn-projection", true},
		{"transformer-guided-alignment-layer", 3},
		{"transformer-guided-alignment-layer", "first"},
		{"transformer-heads", 0},
		{"transformer-heads", 3},
		{"layer-normalization", true},
		{"right-left", true},
		{"output-omit-bias", true},
		{"tied-embeddings", false},
		{"dim-emb", 5},
		{"dim-emb", 1 << 30},
		{"dim-vocabs", []int{8}},
		{"dim-vocabs", []int{8, -1}},
		{"enc-depth", 1 << 30},
		{"dec-depth", 0},
	} {
		edit := func(o options, _ tensors) { o[test.name] = test.value }
		_, err := bergamot.ParseModel(modelFile(t, testmodel.RandomBergamot{TargetVocabulary: 9, Edit: edit}))
		wantError(t, err, "model.yml", test.name)
	}
}

func TestTheSizeOfTheOptionsIsBounded(t *testing.T) {
	edit := func(o options, _ tensors) { o["list"] = make([]int, 1000) }
	_, err := bergamot.ParseModel(modelFile(t, testmodel.RandomBergamot{Edit: edit}))
	wantError(t, err, "model.yml", "more than 1000 keys and values")
}

func TestAlignmentLayer(t *testing.T) {
	for value, want := range map[any]int{"last": 2, 1: 0, "2": 1} {
		edit := func(o options, _ tensors) { o["transformer-guided-alignment-layer"] = value }
		spec, err := bergamot.ParseModel(modelFile(t, testmodel.RandomBergamot{DecoderLayers: 3, Edit: edit}))
		if err != nil {
			t.Fatal(err)
		}
		if heads := spec.AlignmentHeads; len(heads) != 1 || heads[0].Layer != want || heads[0].Index != 0 {
			t.Errorf("%v gave the heads %v, want the first of layer %d", value, heads, want)
		}
	}
}

func TestAnInconsistentTensorIsRefusedByName(t *testing.T) {
	const matrix, bias = "decoder_l1_rnn_W", "encoder_l1_self_bq"
	for _, test := range []struct {
		tensor, cause string
		edit          func(options, tensors)
	}{
		{matrix, "missing", func(_ options, ts tensors) { delete(ts, matrix) }},
		{matrix, "shape is [2 8]", func(_ options, ts tensors) {
			ts[matrix] = testmodel.Tensor{Shape: []int{2, 8}, Values: ts[matrix].Values}
		}},
		{matrix, "NaN", func(_ options, ts tensors) { ts[matrix].Values[0] = float32(math.NaN()) }},
		{matrix, "multiplier is 0", func(_ options, ts tensors) { ts[matrix].Values[0] = float32(math.Inf(1)) }},
		{bias, "infinity", func(_ options, ts tensors) { ts[bias].Values[3] = float32(math.Inf(-1)) }},
		{bias, "has 0 bytes", func(_ options, ts tensors) { ts[bias] = testmodel.Tensor{Shape: []int{1, 4}} }},
		{"Wemb", "shape is [8 4]", func(o options, _ tensors) { o["dim-vocabs"] = []int{1 << 20, 1 << 20} }},
		{"decoder_l2_", "no layer", func(o options, _ tensors) { o["dec-depth"] = 1 }},
	} {
		_, err := bergamot.ParseModel(modelFile(t, testmodel.RandomBergamot{Edit: test.edit}))
		wantError(t, err, test.tensor, test.cause)
	}
}

func TestACutModelIsRefused(t *testing.T) {
	data := modelFile(t, testmodel.RandomBergamot{})
	for size := 0; size < len(data); size += 61 {
		_, err := bergamot.ParseModel(data[:size])
		wantError(t, err, "cut short")
	}
}

func TestAHeaderCannotAskForMuchMemory(t *testing.T) {
	const count, nameBytes, kind, rank, dataBytes = 1, 2, 3, 4, 5
	for word, cause := range map[int]string{
		count:     "not a model",
		nameBytes: "cut short",
		kind:      "its type is",
		rank:      "dimensions",
		dataBytes: "cut short",
	} {
		data := modelFile(t, testmodel.RandomBergamot{})
		binary.LittleEndian.PutUint64(data[8*word:], math.MaxUint64)
		_, err := bergamot.ParseModel(data)
		wantError(t, err, cause)
	}
}

func TestAModelDoesNotPointIntoItsFile(t *testing.T) {
	data := modelFile(t, testmodel.RandomBergamot{})
	spec, err := bergamot.ParseModel(data)
	if err != nil {
		t.Fatal(err)
	}
	before := slices.Clone(spec.Output.Values)
	clear(data)
	if !slices.Equal(spec.Output.Values, before) {
		t.Error("the weights changed with the file's bytes")
	}
}

func FuzzParseModel(f *testing.F) {
	f.Add(modelFile(f, testmodel.RandomBergamot{DecoderLayers: 1}))
	f.Add(modelFile(f, testmodel.RandomBergamot{DecoderLayers: 1, TargetVocabulary: 9, Float32: true}))
	f.Add(bytes.Repeat([]byte{1, 0, 0, 0, 0, 0, 0, 0}, 10))
	f.Fuzz(func(t *testing.T, data []byte) {
		spec, err := bergamot.ParseModel(data)
		if err != nil {
			return
		}
		if _, err := transformer.New(spec); err != nil {
			t.Errorf("the reader accepted a model that the engine refuses: %v", err)
		}
	})
}
