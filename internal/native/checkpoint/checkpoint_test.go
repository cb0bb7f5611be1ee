package checkpoint_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/google/go-cmp/cmp"

	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/native/t5"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/testmodel"
)

// A writer is a random model of either family.
type writer interface{ Write(dir string) error }

func write(t *testing.T, model writer) string {
	t.Helper()
	dir := t.TempDir()
	check(t, model.Write(dir))
	return dir
}

func TestPublishedT5(t *testing.T) {
	dir, err := testmodel.T5(t.Context())
	check(t, err)
	model := read(t, dir)
	if want := []checkpoint.Pair{{"en", "de"}, {"en", "fr"}, {"en", "ro"}}; !slices.Equal(model.Pairs, want) {
		t.Errorf("got the pairs %v, want %v", model.Pairs, want)
	}
	// These are SentencePiece's ids for "translate English to German: ".
	if got, want := model.Prefixes[model.Pairs[0]], []int32{13959, 1566, 12, 2968, 10}; !slices.Equal(got, want) {
		t.Errorf("got the prefix %v, want %v", got, want)
	}
}

func TestDescribeReadsNoWeights(t *testing.T) {
	for _, test := range []struct {
		model   writer
		weights string
		family  checkpoint.Family
		pairs   []checkpoint.Pair
	}{
		{testmodel.RandomBergamot{Pair: "csen"}, "model.csen.intgemm.alphas.bin", checkpoint.Bergamot, []checkpoint.Pair{{"cs", "en"}}},
		{testmodel.RandomT5{}, t5.ConvertedFile, checkpoint.T5, []checkpoint.Pair{{"en", "de"}, {"en", "fr"}}},
	} {
		dir := write(t, test.model)
		check(t, os.Truncate(filepath.Join(dir, test.weights), 0))
		info, err := checkpoint.Describe(dir)
		check(t, err)
		if info.Family != test.family || !slices.Equal(info.Pairs, test.pairs) || !strings.Contains(info.Alphabet, "z") {
			t.Errorf("got %+v, want %s and %v", info, test.family, test.pairs)
		}
	}
}

func TestAFolderOfAnotherKindIsUnsupported(t *testing.T) {
	unconverted := t.TempDir()
	check(t, testmodel.RandomT5{}.WriteCheckpoint(unconverted))
	for _, dir := range []string{t.TempDir(), unconverted} {
		if _, err := checkpoint.Read(dir); !errors.Is(err, checkpoint.ErrUnsupported) {
			t.Errorf("got %v, want ErrUnsupported", err)
		}
	}
}

func TestCompressedFilesGiveTheSameModel(t *testing.T) {
	model := testmodel.RandomBergamot{TargetVocabulary: 90}
	files, err := model.Files()
	check(t, err)
	dir := t.TempDir()
	for name, content := range files {
		var compressed bytes.Buffer
		w := gzip.NewWriter(&compressed)
		_, _ = w.Write(content)
		check(t, w.Close())
		check(t, os.WriteFile(filepath.Join(dir, name+".gz"), compressed.Bytes(), 0o666))
	}

	got, want := read(t, dir).Spec, read(t, write(t, model)).Spec
	source := []int32{5, 6, 0}
	if !cmp.Equal(got.Output, want.Output) || !slices.Equal(got.Shortlist(source), want.Shortlist(source)) {
		t.Error("the models differ")
	}
}

func TestTheErrorNamesTheFileThatIsCutOrForeign(t *testing.T) {
	for _, model := range []writer{testmodel.RandomBergamot{TargetVocabulary: 90}, testmodel.RandomT5{}} {
		dir := write(t, model)
		entries, err := os.ReadDir(dir)
		check(t, err)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			whole, err := os.ReadFile(path)
			check(t, err)
			for _, damaged := range [][]byte{nil, whole[:len(whole)/2], whole[:len(whole)-1], []byte("<html>404 Not Found</html>")} {
				check(t, os.WriteFile(path, damaged, 0o666))
				if _, err := checkpoint.Read(dir); err == nil || !strings.HasPrefix(err.Error(), path+": ") {
					t.Errorf("%s of %d bytes: got the error %v", entry.Name(), len(damaged), err)
				}
			}
			check(t, os.WriteFile(path, whole, 0o666))
		}
	}
}

func TestAFileOfAnotherModelIsRefused(t *testing.T) {
	for _, test := range []struct {
		model, other writer
		file, cause  string
	}{
		{testmodel.RandomBergamot{}, testmodel.RandomBergamot{Vocabulary: 129}, "vocab.ende.spm", "129 pieces"},
		{testmodel.RandomBergamot{TargetVocabulary: 90}, testmodel.RandomBergamot{TargetVocabulary: 91}, "trgvocab.ende.spm", "91 pieces"},
		{testmodel.RandomBergamot{NoShortlist: true}, testmodel.RandomBergamot{Vocabulary: 127}, "vocab.ende.spm", "127 pieces"},
		{testmodel.RandomBergamot{}, testmodel.RandomBergamot{Vocabulary: 100}, "lex.50.50.ende.s2t.bin", "100 source ids"},
		{testmodel.RandomT5{}, testmodel.RandomT5{Vocabulary: 200}, t5.VocabularyFile, "200 pieces"},
		{testmodel.RandomT5{}, testmodel.RandomT5{Dim: 32}, t5.ConvertedFile, "config.json implies"},
		{testmodel.RandomT5{}, testmodel.RandomT5{EncoderLayers: 3}, t5.ConvertedFile, "config.json has no layer"},
	} {
		path := filepath.Join(write(t, test.model), test.file)
		check(t, os.Rename(filepath.Join(write(t, test.other), test.file), path))
		_, err := checkpoint.Read(filepath.Dir(path))
		if err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%s: got the error %v, want one with its path and %q", test.file, err, test.cause)
		}
	}
}

func TestAVocabularyOfTheOtherFamilyIsRefused(t *testing.T) {
	vocabularyOf := func(model writer, file string) string { return filepath.Join(write(t, model), file) }
	separate := testmodel.RandomBergamot{Vocabulary: 120, TargetVocabulary: 120}
	for path, foreign := range map[string]string{
		vocabularyOf(separate, "srcvocab.ende.spm"):           vocabularyOf(testmodel.RandomT5{}, t5.VocabularyFile),
		vocabularyOf(separate, "trgvocab.ende.spm"):           vocabularyOf(testmodel.RandomT5{}, t5.VocabularyFile),
		vocabularyOf(testmodel.RandomT5{}, t5.VocabularyFile): vocabularyOf(separate, "srcvocab.ende.spm"),
	} {
		check(t, os.Rename(foreign, path))
		_, err := checkpoint.Read(filepath.Dir(path))
		if err == nil || !strings.HasPrefix(err.Error(), path+": its </s> has the id") {
			t.Errorf("%s: got the error %v", filepath.Base(path), err)
		}
	}
}

func TestBergamotNeverChoosesTheUnknownPiece(t *testing.T) {
	const unknown = 1
	favor := func(_ map[string]any, tensors map[string]testmodel.Tensor) {
		tensors["decoder_ff_logit_out_b"].Values[unknown] = 100
	}
	engine, err := transformer.New(read(t, write(t, testmodel.RandomBergamot{Edit: favor})).Spec)
	check(t, err)
	workspace := transformer.NewWorkspace(nil)
	sequences := []*transformer.Sequence{engine.NewSequence([]int32{unknown, 0}, false)}
	engine.Encode(workspace, sequences)
	engine.Decode(workspace, sequences)
	if sequences[0].Output[0] == unknown {
		t.Error("it chose the unknown piece")
	}
}

func TestMaxTokensIsWithinTheEngines(t *testing.T) {
	long := func(config map[string]any, _ map[string]testmodel.Tensor) { config["n_positions"] = 4096 }
	if got := read(t, write(t, testmodel.RandomT5{Edit: long})).MaxTokens; got != transformer.MaxTokens {
		t.Errorf("got %d, want %d", got, transformer.MaxTokens)
	}
}

func TestOnlyTheSpecHoldsTheWeights(t *testing.T) {
	for _, random := range []writer{testmodel.RandomBergamot{}, testmodel.RandomT5{}} {
		model := read(t, write(t, random))
		weights := weak.Make(&model.Spec.Output.Values[0])
		kept := []any{model, model.Spec.Shortlist, model.Spec.Encoder.RelativeBias}
		model.Spec = nil
		runtime.GC()
		if weights.Value() != nil {
			t.Errorf("%s: the weights are still in memory", model.Family)
		}
		runtime.KeepAlive(kept)
	}
}
