package checkpoint

import (
	"fmt"

	"github.com/tarry/tarry/internal/native/weights"
	"github.com/tarry/tarry/internal/sentencepiece"
)

const maxVocabularyBytes = 64 << 20

// A vocabulary is a SentencePiece model and the file that it came from.
type vocabulary struct {
	*sentencepiece.Model
	path string
}

func readVocabulary(path string) (vocabulary, error) {
	data, err := weights.ReadFile(path, maxVocabularyBytes)
	if err != nil {
		return vocabulary{}, err
	}
	model, err := sentencepiece.Parse(data)
	if err != nil {
		return vocabulary{}, fmt.Errorf("%s: %w", path, err)
	}
	return vocabulary{Model: model, path: path}, nil
}

// checkFits returns an error unless an embedding of so many rows has one for each piece.
func (v vocabulary) checkFits(rows int) error {
	if v.Len() > rows {
		return fmt.Errorf("%s: it has %d pieces, and the model's embedding only %d rows", v.path, v.Len(), rows)
	}
	return nil
}
