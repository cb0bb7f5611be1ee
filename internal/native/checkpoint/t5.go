package checkpoint

import (
	"fmt"
	"path/filepath"

	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/native/t5"
	"github.com/tarry/tarry/internal/native/transformer"
)

func openT5(dir string) (*Model, weightsReader, error) {
	config, err := t5.ReadConfig(dir)
	if err != nil {
		return nil, nil, err
	}
	pieces, err := t5.ReadVocabulary(dir, config)
	if err != nil {
		return nil, nil, err
	}

	c := &codec.Codec{Source: pieces, Target: pieces, FillLetters: true}
	model := &Model{
		Info:      Info{Family: T5, Alphabet: c.Alphabet(), Aligns: config.AlignmentHeads() != nil},
		Codec:     c,
		Prefixes:  map[Pair][]int32{},
		MaxTokens: min(config.MaxTokens, transformer.MaxTokens),
	}
	for _, task := range config.Tasks {
		prefix := model.Codec.Encode(task.Prefix, false).IDs
		if len(prefix)+1 >= model.MaxTokens {
			return nil, nil, fmt.Errorf("%s: the prefix for %s to %s leaves no room for a source",
				filepath.Join(dir, t5.ConfigFile), task.Source, task.Target)
		}
		pair := Pair{task.Source, task.Target}
		model.Pairs = append(model.Pairs, pair)
		model.Prefixes[pair] = prefix
	}
	return model, func() (*transformer.Spec, error) { return t5.Read(dir, config) }, nil
}
