package checkpoint

import (
	"fmt"

	"github.com/tarry/tarry/internal/native/weights"
	"github.com/tarry/tarry/internal/sentencepiece"
)

// A vocabulary is the SentencePiece model of one side of a Bergamot model, and its file.
type vocabulary struct {
	*sentencepiece.Model
	path string
}

func readVocabulary(path string) (vocabulary, error) {
	data, err := weights.ReadFile(path, sentencepiece.MaxFileBytes)
	if err != nil {
		return vocabulary{}, err
	}
	model, err := sentencepiece.Parse(data)
	if err != nil {
		return vocabulary{}, fmt.Errorf("%s: %w", path, err)
	}
	return vocabulary{Model: model, path: path}, nil
}

// checkFits returns an error if the vocabulary cannot be the one that a model was trained
// with. Marian gives an embedding exactly one row for each piece.
func (v vocabulary) checkFits(rows int, end int32) error {
	if v.Len() != rows {
		return fmt.Errorf("%s: it has %d pieces, and the model's embedding has %d rows", v.path, v.Len(), rows)
	}
	if v.End() != end {
		return fmt.Errorf("%s: its </s> has the id %d, and Marian's has %d", v.path, v.End(), end)
	}
	return nil
}
