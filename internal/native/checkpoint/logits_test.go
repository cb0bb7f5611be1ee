package checkpoint_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/testmodel"
)

// comparedLogits bounds how many are compared at a step, to keep the reference quick.
const comparedLogits = 2000

// A tolerance says how far the engine, whose numbers have about 7 bits, may be from the
// reference at any step.
type tolerance struct {
	// logits bounds their relativeError.
	logits float64
	// attention bounds the share of it that goes to other tokens.
	attention float64
}

func TestPublishedBergamotAgreesWithReference(t *testing.T) {
	for _, test := range []struct{ pair, source, target string }{
		{"enpt", "The old man opened the window and looked at the sea.", "O velho abriu a janela e olhou para o mar."},
		{"pten", "O velho abriu a janela e olhou para o mar.", "The old man opened the window and looked at the sea."},
	} {
		t.Run(test.pair, func(t *testing.T) {
			dir, err := testmodel.Bergamot(t.Context(), test.pair)
			check(t, err)
			limit := tolerance{logits: 0.22, attention: 0.1}
			compareTranslation(t, read(t, dir), readBergamotReference(t, dir), test.source, test.target, limit)
		})
	}
}

func TestPublishedT5AgreesWithReference(t *testing.T) {
	original, err := testmodel.T5Checkpoint(t.Context())
	check(t, err)
	converted, err := testmodel.T5(t.Context())
	check(t, err)
	// If the output layer is not smoothed, the logits are off by 0.18.
	limit := tolerance{logits: 0.13, attention: 0.1}
	compareTranslation(t, read(t, converted), readT5Reference(t, original), "The house is wonderful.", "Das Haus ist wunderbar.", limit)
}

func TestRandomBergamotAgreesWithReference(t *testing.T) {
	for name, model := range map[string]testmodel.RandomBergamot{
		"shared vocabulary":     {},
		"separate vocabularies": {Vocabulary: 90, TargetVocabulary: 200},
		"no shortlist":          {NoShortlist: true},
		"float32":               {Float32: true, TargetVocabulary: 100},
		"odd sizes":             {Dim: 42, Heads: 3, HiddenDim: 77, Vocabulary: 101, NoShortlist: true},
		"base-memory's sizes":   {Dim: 384, Heads: 8, HiddenDim: 1536, EncoderLayers: 1, DecoderLayers: 4},
		"base's sizes":          {Dim: 512, Heads: 8, HiddenDim: 2048, EncoderLayers: 1, DecoderLayers: 1},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			check(t, model.Write(dir))
			compareRandomIDs(t, read(t, dir), readBergamotReference(t, dir))
		})
	}
}

func TestRandomT5AgreesWithReference(t *testing.T) {
	for name, model := range map[string]testmodel.RandomT5{
		"tied":             {},
		"gated and untied": {Gated: true, Untied: true, Heads: 6, DecoderLayers: 3},
		"odd sizes":        {Dim: 42, Heads: 3, HeadDim: 7, HiddenDim: 77, Vocabulary: 101, Gated: true},
	} {
		t.Run(name, func(t *testing.T) {
			original, converted := t.TempDir(), t.TempDir()
			check(t, model.WriteCheckpoint(original))
			check(t, model.Write(converted))
			compareRandomIDs(t, read(t, converted), readT5Reference(t, original))
		})
	}
}

// compareTranslation also requires that the engine chooses each id of the target by itself.
func compareTranslation(t *testing.T, model *checkpoint.Model, want reference, source, target string, limit tolerance) {
	t.Helper()
	end := []int32{model.Spec.End}
	sourceIDs := slices.Concat(model.Prefixes[model.Pairs[0]], model.Codec.Encode(source, false).IDs, end)
	targetIDs := slices.Concat(model.Codec.Encode(target, false).IDs, end)
	chosen := compare(t, model, want, sourceIDs, targetIDs, limit)
	if !slices.Equal(chosen, targetIDs) {
		t.Errorf("the engine chose %v, want %v", chosen, targetIDs)
	}
}

func compareRandomIDs(t *testing.T, model *checkpoint.Model, want reference) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	ids := func(count, vocabulary int) []int32 {
		var ids []int32
		for range count {
			ids = append(ids, random.Int32N(int32(vocabulary)))
		}
		return append(ids, model.Spec.End)
	}
	// Both are longer than the random T5's largest distance.
	source, target := ids(18, model.Codec.Source.Len()), ids(16, model.Codec.Target.Len())
	compare(t, model, want, source, target, tolerance{logits: 0.1, attention: 0.04})
}

// compare feeds the engine a target, checks each step, and returns the ids that it chose.
func compare(t *testing.T, model *checkpoint.Model, want reference, source, target []int32, limit tolerance) (chosen []int32) {
	t.Helper()
	// The reference gives the mean of the last layer's heads.
	spec := *model.Spec
	spec.AlignmentHeads = nil
	for i := range spec.Heads {
		spec.AlignmentHeads = append(spec.AlignmentHeads, transformer.Head{Layer: len(spec.Decoder.Layers) - 1, Index: i})
	}
	engine, err := transformer.New(&spec)
	check(t, err)
	workspace := transformer.NewWorkspace(nil)
	sequence := engine.NewSequence(source, true)
	defer sequence.Release()
	engine.Encode(workspace, []*transformer.Sequence{sequence})

	last, alignment := want.forward(source, target)
	var worstLogits, worstAttention float64
	for step, id := range target {
		engine.Decode(workspace, []*transformer.Sequence{sequence})
		chosen = append(chosen, sequence.Output[step])
		sequence.Output[step] = id
		checkChoices(t, sequence)

		var got, wanted vector
		for i := 0; i < len(sequence.Logits); i += len(sequence.Logits)/comparedLogits + 1 {
			candidate := int32(i)
			if sequence.Candidates != nil {
				candidate = sequence.Candidates[i]
			}
			if model.Family != checkpoint.Bergamot || candidate != model.Codec.Target.Unknown() {
				got = append(got, float64(sequence.Logits[i]))
				wanted = append(wanted, want.logit(last[step], candidate))
			}
		}
		worstLogits = max(worstLogits, relativeError(got, wanted))

		var moved float64
		for i, weight := range alignment[step] {
			var mean float64
			for head := range spec.Heads {
				mean += float64(sequence.Attention[head*len(source)+i]) / float64(spec.Heads)
			}
			moved += math.Abs(mean-weight) / 2
		}
		worstAttention = max(worstAttention, moved)
	}

	t.Logf("at worst, logits are off by %.3f and attention by %.3f", worstLogits, worstAttention)
	// A NaN does not agree.
	agrees := worstLogits <= limit.logits && worstAttention <= limit.attention
	if !agrees {
		t.Errorf("want errors of at most %g and %g", limit.logits, limit.attention)
	}
	return chosen
}

// checkChoices checks that a step's choices are the softmax of its largest logits.
func checkChoices(t *testing.T, s *transformer.Sequence) {
	t.Helper()
	largest := slices.Sorted(slices.Values(s.Logits))[len(s.Logits)-transformer.MaxChoices:]
	slices.Reverse(largest)
	var scores vector
	for _, logit := range largest {
		if logit > largest[0]-transformer.MaxLogitGap {
			scores = append(scores, float64(logit))
		}
	}
	if len(s.Choices) != len(scores) {
		t.Fatalf("there are %d choices, want %d", len(s.Choices), len(scores))
	}
	for i, want := range softmax(scores) {
		choice := s.Choices[i]
		index := int(choice.ID)
		if s.Candidates != nil {
			index = slices.Index(s.Candidates, choice.ID)
		}
		if s.Logits[index] != largest[i] || math.Abs(float64(choice.Probability)-want) > 1e-5 {
			t.Errorf("choice %d is %+v with the logit %g, want the probability %g and the logit %g", i, choice, s.Logits[index], want, largest[i])
		}
	}
}

// relativeError returns the standard deviation of the errors over that of want. An error that
// all logits share does not count, as it changes no probability.
func relativeError(got, want vector) float64 {
	errs := make(vector, len(want))
	for i := range want {
		errs[i] = got[i] - want[i]
	}
	return deviation(errs) / deviation(want)
}

func deviation(values vector) float64 {
	var sum float64
	for _, x := range values {
		sum += x
	}
	n := float64(len(values))
	return math.Sqrt(dot(values, values)/n - sum*sum/(n*n))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir string) *checkpoint.Model {
	t.Helper()
	model, err := checkpoint.Read(dir)
	check(t, err)
	return model
}
