package t5

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tarry/tarry/internal/native/weights"
	"github.com/tarry/tarry/internal/sentencepiece"
)

// ReadVocabulary reads the vocabulary of a checkpoint, converted or not, and checks that it
// fits the configuration. For one of another type than unigram, the error wraps [ErrUnsupported].
func ReadVocabulary(dir string, config *Config) (*sentencepiece.Model, error) {
	path := filepath.Join(dir, VocabularyFile)
	data, err := weights.ReadFile(path, sentencepiece.MaxFileBytes)
	if err != nil {
		return nil, err
	}
	pieces, err := sentencepiece.Parse(data)
	switch {
	case errors.Is(err, sentencepiece.ErrUnsupported):
		return nil, fmt.Errorf("%w: %s: %w", ErrUnsupported, path, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case pieces.Len() > config.Vocabulary:
		return nil, fmt.Errorf("%s: it has %d pieces, and the vocab_size of %s is only %d", path, pieces.Len(), ConfigFile, config.Vocabulary)
	case pieces.End() >= 0 && int(pieces.End()) != config.End:
		return nil, fmt.Errorf("%s: its </s> has the id %d, and the eos_token_id of %s is %d", path, pieces.End(), ConfigFile, config.End)
	}
	return pieces, nil
}
