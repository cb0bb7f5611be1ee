package transformer_test

import (
	"math"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/testmodel"
)

func randomSpec(t *testing.T, write func(dir string) error) *transformer.Spec {
	t.Helper()
	dir := t.TempDir()
	if err := write(dir); err != nil {
		t.Fatal(err)
	}
	m, err := checkpoint.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	return m.Spec
}

func TestASpecWhoseSizesDoNotFitIsRefused(t *testing.T) {
	type spec = transformer.Spec
	for want, damage := range map[string]func(*spec){
		"the decoder has no cross-attention":           func(s *spec) { s.Decoder.Layers = nil },
		"cannot have 0 heads":                          func(s *spec) { s.Heads = 0 },
		"cannot have 1009 heads":                       func(s *spec) { s.Heads = 1009 },
		"no head 1 in layer 100 to align by":           func(s *spec) { s.AlignmentHeads[0].Layer = 99 },
		"no head 100 in layer":                         func(s *spec) { s.AlignmentHeads[0].Index = 99 },
		"the end's id, -1,":                            func(s *spec) { s.End = -1 },
		"the start's id, 1000000,":                     func(s *spec) { s.Start = 1_000_000 },
		"the output layer: a matrix is":                func(s *spec) { s.Output.Rows++ },
		"the encoder: embedding: a matrix of":          func(s *spec) { s.Encoder.Embedding.Scales = nil },
		"the encoder: layer 1: it has the wrong":       func(s *spec) { s.Encoder.Layers[0].Self = nil },
		"layer 1: self-attention: a matrix is":         func(s *spec) { s.Encoder.Layers[0].Self.Value.Cols-- },
		"the decoder: layer 1: SSRU: a normalization":  func(s *spec) { s.Decoder.Layers[0].SSRU.Norm.Gain = nil },
		"the decoder: layer 1: feed-forward: a matrix": func(s *spec) { s.Decoder.Layers[0].FeedForward.Down.Values = nil },
	} {
		s := randomSpec(t, testmodel.RandomBergamot{}.Write)
		damage(s)
		if _, err := transformer.New(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWeightsThatOverflowGiveIdsOfTheVocabulary(t *testing.T) {
	for _, write := range []func(string) error{testmodel.RandomBergamot{}.Write, testmodel.RandomT5{}.Write} {
		spec := randomSpec(t, write)
		for _, scales := range [][]float32{spec.Decoder.Layers[0].FeedForward.Up.Scales, spec.Output.Scales} {
			for i := range scales {
				scales[i] = math.MaxFloat32
			}
		}
		m, err := transformer.New(spec)
		if err != nil {
			t.Fatal(err)
		}
		w, s := transformer.NewWorkspace(nil), m.NewSequence([]int32{5, 6, m.End()}, true)
		m.Encode(w, []*transformer.Sequence{s})
		for step := range 3 {
			m.Decode(w, []*transformer.Sequence{s})
			if id := s.Output[step]; id < 0 || int(id) >= spec.Output.Rows {
				t.Fatalf("step %d gave the id %d", step, id)
			}
		}
	}
}
