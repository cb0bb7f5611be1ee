package checkpoint

import (
	"cmp"
	"fmt"

	"github.com/tarry/tarry/internal/native/bergamot"
	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/native/weights"
)

const (
	// bergamotMaxTokens bounds time and memory. The position signal itself has no end.
	bergamotMaxTokens = 512
	// The largest published model, of the base size, takes about 170 MB in float32.
	maxModelBytes     = 512 << 20
	maxShortlistBytes = 128 << 20
)

func openBergamot(dir string) (*Model, weightsReader, error) {
	files, err := bergamot.Find(dir)
	if err != nil {
		return nil, nil, err
	}
	from, into, err := files.Languages()
	if err != nil {
		return nil, nil, err
	}
	source, err := readVocabulary(files.SourceVocabulary)
	if err != nil {
		return nil, nil, err
	}
	target := source
	if files.TargetVocabulary != files.SourceVocabulary {
		target, err = readVocabulary(files.TargetVocabulary)
		if err != nil {
			return nil, nil, err
		}
	}

	c := &codec.Codec{Source: source.Model, Target: target.Model}
	model := &Model{
		Info:      Info{Family: Bergamot, Alphabet: c.Alphabet(), Aligns: true},
		Codec:     c,
		MaxTokens: bergamotMaxTokens,
	}
	for _, language := range from {
		model.Pairs = append(model.Pairs, Pair{language, into})
	}
	return model, func() (*transformer.Spec, error) { return readBergamot(files, source, target) }, nil
}

func readBergamot(files bergamot.Files, source, target vocabulary) (*transformer.Spec, error) {
	data, err := weights.ReadFile(files.Model, maxModelBytes)
	if err != nil {
		return nil, err
	}
	spec, err := bergamot.ParseModel(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", files.Model, err)
	}
	err = cmp.Or(source.checkFits(spec.Encoder.Embedding.Rows, spec.End), target.checkFits(spec.Output.Rows, spec.End))
	if err != nil {
		return nil, err
	}
	suppress(&spec.Output, target.Unknown())
	if files.Shortlist == "" {
		return spec, nil
	}

	data, err = weights.ReadFile(files.Shortlist, maxShortlistBytes)
	if err != nil {
		return nil, err
	}
	shortlist, err := bergamot.ParseShortlist(data, bergamot.Vocabularies{
		Source: source.Len(),
		Target: target.Len(),
		Shared: source == target,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", files.Shortlist, err)
	}
	spec.Shortlist = shortlist.Candidates
	return spec, nil
}

// suppress keeps the decoder from choosing an id, as Marian does with the unknown piece.
func suppress(output *transformer.Matrix, id int32) {
	// This is far below any logit, and safe in a softmax, which infinity is not.
	const never = -1e4
	output.Bias[id] = never
}
