package t5_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/native/safetensors"
	"github.com/tarry/tarry/internal/native/t5"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/testmodel"
)

type (
	config  = map[string]any
	tensors = map[string]testmodel.Tensor
)

const task = `"task_specific_params": {"translation_en_to_de": {"prefix": "German: "}}`

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func read(dir string) (*transformer.Spec, error) {
	c, err := t5.ReadConfig(dir)
	if err != nil {
		return nil, err
	}
	return t5.Read(dir, c)
}

func convertAndRead(t *testing.T, m testmodel.RandomT5) *transformer.Spec {
	t.Helper()
	dir := t.TempDir()
	check(t, m.Write(dir))
	spec, err := read(dir)
	check(t, err)
	return spec
}

func TestABadConfigIsNamed(t *testing.T) {
	for _, test := range []struct {
		fields, cause string
		unsupported   bool
	}{
		{`"model_type": "marian", "d_model": "wide"`, `model_type is "marian"`, true},
		{`"feed_forward_proj": "gated-silu"`, "gated-silu", true},
		{`"task_specific_params": null`, "names no language pair", true},
		{`"task_specific_params": {"translation_en_to_fr": {}}`, "translation_en_to_fr has no prefix", true},
		{`"d_model": 1000000000`, "d_model is 1000000000", false},
		{`"num_heads": 0`, "num_heads is 0", false},
		{`"num_layers": -1`, "num_layers is -1", false},
		{`"relative_attention_max_distance": 16`, "relative_attention_max_distance is 16", false},
		{`"eos_token_id": 32128`, "eos_token_id is 32128", false},
		{`"layer_norm_epsilon": 0`, "layer_norm_epsilon is 0", false},
		{`"d_ff": `, "invalid character", false},
	} {
		dir := t.TempDir()
		content := fmt.Appendf(nil, `{"model_type": "t5", %s, %s}`, task, test.fields)
		if err := os.WriteFile(filepath.Join(dir, t5.ConfigFile), content, 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := t5.ReadConfig(dir)
		wantError(t, err, "config.json", test.cause)
		if errors.Is(err, t5.ErrUnsupported) != test.unsupported {
			t.Errorf("%v: want ErrUnsupported to be %t", err, test.unsupported)
		}
	}
}

func TestEveryLayoutOfACheckpointGivesTheSameWeights(t *testing.T) {
	// These values are exact in every type. The embedding takes more than one chunk.
	round := func(_ config, ts tensors) {
		for _, tensor := range ts {
			for i, x := range tensor.Values {
				tensor.Values[i] = float32(math.Round(float64(x)*16) / 16)
			}
		}
	}
	rename := func(c config, ts tensors) {
		round(c, ts)
		ts["decoder.embed_tokens.weight"] = ts["shared.weight"]
		delete(ts, "shared.weight")
	}
	converted := func(m testmodel.RandomT5) []byte {
		dir := t.TempDir()
		m.Vocabulary = 1100
		check(t, m.Write(dir))
		data, err := os.ReadFile(filepath.Join(dir, t5.ConvertedFile))
		check(t, err)
		return data
	}

	want := converted(testmodel.RandomT5{Edit: round})
	for name, m := range map[string]testmodel.RandomT5{
		"F16":                            {Edit: round, Type: safetensors.F16},
		"BF16":                           {Edit: round, Type: safetensors.BF16},
		"shards":                         {Edit: round, Shards: 3},
		"another name for the embedding": {Edit: rename},
	} {
		if !bytes.Equal(converted(m), want) {
			t.Errorf("%s: the converted file differs", name)
		}
	}
}

func TestAStoredOutputLayerIsUsedEvenIfSaidToBeTied(t *testing.T) {
	asTransformers5 := func(c config, _ tensors) { c["tie_word_embeddings"], c["scale_decoder_outputs"] = true, false }
	untied := convertAndRead(t, testmodel.RandomT5{Untied: true})
	saidTied := convertAndRead(t, testmodel.RandomT5{Untied: true, Edit: asTransformers5})
	if !slices.Equal(untied.Output.Values, saidTied.Output.Values) || !slices.Equal(untied.Output.Scales, saidTied.Output.Scales) {
		t.Error("Transformers 5's configuration gives another output layer")
	}
}

func TestAColumnOfZerosInTheOutputLayerStaysZero(t *testing.T) {
	const dim = 64
	zero := func(_ config, ts tensors) {
		for row := range slices.Chunk(ts["shared.weight"].Values, dim) {
			row[0] = 0
		}
	}
	output := convertAndRead(t, testmodel.RandomT5{Dim: dim, Edit: zero}).Output
	if output.Values[dim] != 0 || output.Scales[1] <= 0 {
		t.Errorf("got %d × %g", output.Values[dim], output.Scales[1])
	}
}

func TestABadCheckpointLeavesNoWeights(t *testing.T) {
	const name = "decoder.block.1.layer.1.EncDecAttention.k.weight"
	for cause, edit := range map[string]func(config, tensors){
		name + `" is missing`:        func(_ config, ts tensors) { delete(ts, name) },
		name + `": it holds a NaN`:   func(_ config, ts tensors) { ts[name].Values[9] = float32(math.NaN()) },
		`lm_head.weight" is missing`: func(c config, _ tensors) { c["tie_word_embeddings"] = false },
		"implies [1048576 64]":       func(c config, _ tensors) { c["vocab_size"] = 1 << 20 },
		"config.json has no layer":   func(c config, _ tensors) { c["num_decoder_layers"] = 1 },
	} {
		from, to := t.TempDir(), t.TempDir()
		check(t, testmodel.RandomT5{Edit: edit}.WriteCheckpoint(from))
		wantError(t, t5.Convert(t.Context(), from, to), filepath.Join(from, t5.CheckpointFile), cause)
		if _, err := os.Stat(filepath.Join(to, t5.ConvertedFile)); err == nil {
			t.Errorf("%s: the weights were written", cause)
		}
	}
}

func TestConvertRefusesAVocabularyThatCouldNotBeUsed(t *testing.T) {
	from := t.TempDir()
	check(t, testmodel.RandomT5{}.WriteCheckpoint(from))
	path := filepath.Join(from, t5.VocabularyFile)
	whole, err := os.ReadFile(path)
	check(t, err)
	for _, test := range []struct {
		data        []byte
		cause       string
		unsupported bool
	}{
		{whole[:len(whole)/2], "not a whole SentencePiece model", false},
		// These protobuf fields set the trainer's model type, and denormalization rules.
		{slices.Concat(whole, []byte{0x12, 2, 0x18, 2}), "BPE", true},
		{slices.Concat(whole, []byte{0x2a, 3, 0x12, 1, 0}), "denormalization", true},
	} {
		check(t, os.WriteFile(path, test.data, 0o666))
		err := t5.Convert(t.Context(), from, t.TempDir())
		wantError(t, err, path, test.cause)
		if errors.Is(err, t5.ErrUnsupported) != test.unsupported {
			t.Errorf("%v: want ErrUnsupported to be %t", err, test.unsupported)
		}
	}
}

func TestConvertStopsWhenCanceled(t *testing.T) {
	from := t.TempDir()
	check(t, testmodel.RandomT5{}.WriteCheckpoint(from))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := t5.Convert(ctx, from, t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestShardsStayInTheirFolder(t *testing.T) {
	for _, name := range []string{"../a.safetensors", "/a.safetensors", "a/b.safetensors", ".."} {
		_, err := t5.Shards(fmt.Appendf(nil, `{"weight_map": {"shared.weight": %q}}`, name))
		wantError(t, err, name, "outside its folder")
	}
}

func TestADamagedConversionIsRefused(t *testing.T) {
	dir := t.TempDir()
	check(t, testmodel.RandomT5{}.Write(dir))
	path := filepath.Join(dir, t5.ConvertedFile)
	data, err := os.ReadFile(path)
	check(t, err)
	for cause, damaged := range map[string][]byte{
		`format version is "2"`:    bytes.Replace(data, []byte(`"tarry_format":"1"`), []byte(`"tarry_format":"2"`), 1),
		"not I8":                   bytes.Replace(data, []byte(`"I8"`), []byte(`"U8"`), 1),
		"not F32":                  bytes.Replace(data, []byte(`"F32"`), []byte(`"U32"`), 1),
		"cut short":                data[:len(data)-1],
		".scale\": it holds a NaN": slices.Concat(data[:len(data)-2], []byte{0xff, 0xff}),
	} {
		check(t, os.WriteFile(path, damaged, 0o666))
		_, err := read(dir)
		wantError(t, err, path, cause)
	}
}

// FuzzRead changes the configuration and the converted weights together.
func FuzzRead(f *testing.F) {
	dir := f.TempDir()
	check(f, testmodel.RandomT5{Dim: 2, HiddenDim: 2, Heads: 1, HeadDim: 2, EncoderLayers: 1, DecoderLayers: 1, Vocabulary: 4}.Write(dir))
	configPath, weightsPath := filepath.Join(dir, t5.ConfigFile), filepath.Join(dir, t5.ConvertedFile)
	configJSON, err := os.ReadFile(configPath)
	check(f, err)
	weights, err := os.ReadFile(weightsPath)
	check(f, err)

	f.Add(configJSON, weights)
	f.Fuzz(func(t *testing.T, configJSON, weights []byte) {
		check(t, os.WriteFile(configPath, configJSON, 0o666))
		check(t, os.WriteFile(weightsPath, weights, 0o666))
		spec, err := read(dir)
		if err != nil {
			wantError(t, err, dir)
			return
		}
		if _, err := transformer.New(spec); err != nil {
			t.Errorf("the reader accepted a model that the engine refuses: %v", err)
		}
	})
}
