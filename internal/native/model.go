package native

import (
	"fmt"
	"runtime/debug"

	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/native/transformer"
)

// A model is a checkpoint that is ready to run. All cores share it.
type model struct {
	checkpoint.Info
	network   *transformer.Model
	codec     *codec.Codec
	prefixes  map[checkpoint.Pair][]int32
	maxTokens int
	// alignsInput is [transformer.Spec.AlignsInput].
	alignsInput bool
}

func loadModel(dir string) (*model, error) {
	// The weights as they were read are garbage once they are packed, and as large as the model.
	defer debug.FreeOSMemory()
	c, err := checkpoint.Read(dir)
	if err != nil {
		return nil, err
	}
	network, err := transformer.New(c.Spec)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return &model{
		Info:        c.Info,
		network:     network,
		codec:       c.Codec,
		prefixes:    c.Prefixes,
		maxTokens:   min(c.MaxTokens, transformer.MaxTokens),
		alignsInput: c.Spec.AlignsInput,
	}, nil
}
