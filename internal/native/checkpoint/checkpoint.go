// Package checkpoint opens the folder of a translation model, of any family that the native
// engine runs. An error names the file that is at fault, and the cause.
package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tarry/tarry/internal/native/bergamot"
	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/native/t5"
	"github.com/tarry/tarry/internal/native/transformer"
)

// A Family is an architecture together with a layout of files.
type Family string

// The families that the native engine runs.
const (
	// Bergamot is a folder as Firefox or translateLocally ships it.
	Bergamot Family = "bergamot"
	// T5 is a folder that [t5.Convert] wrote.
	T5 Family = "t5"
)

// ErrUnsupported means that a folder holds no model of a [Family].
var ErrUnsupported = errors.New("it holds no model that the native engine runs")

// A Pair is the codes of a source and a target language.
type Pair struct{ Source, Target string }

// Info is what can be known of a model without its weights.
type Info struct {
	Family Family
	Pairs  []Pair
	// Alphabet has the characters that the model can be given. It is empty if that is all of them.
	Alphabet string
	// Aligns says that the model has heads which are known to align words.
	Aligns bool
}

// A Model is everything that translating needs. Nothing else in it points into Spec, so
// the weights are freed once they are packed and Spec is dropped.
type Model struct {
	Info
	Spec  *transformer.Spec
	Codec *codec.Codec
	// Prefixes has the ids that go before a source to ask for a pair. It is nil for Bergamot.
	Prefixes map[Pair][]int32
	// MaxTokens bounds a source, with its prefix and end, and also an output.
	MaxTokens int
}

// FamilyOf tells the family of the model in dir by the names of its files.
func FamilyOf(dir string) (Family, error) {
	if _, err := os.Stat(filepath.Join(dir, t5.ConvertedFile)); err == nil {
		return T5, nil
	}
	_, err := bergamot.Find(dir)
	if errors.Is(err, bergamot.ErrNoModel) {
		return "", fmt.Errorf("%s: %w", dir, ErrUnsupported)
	}
	if err != nil {
		return "", err
	}
	return Bergamot, nil
}

// Describe reads all of a model but its weights.
func Describe(dir string) (Info, error) {
	model, _, err := open(dir)
	if err != nil {
		return Info{}, err
	}
	return model.Info, nil
}

// Read reads a whole model.
func Read(dir string) (*Model, error) {
	model, readWeights, err := open(dir)
	if err != nil {
		return nil, err
	}
	model.Spec, err = readWeights()
	if err != nil {
		return nil, err
	}
	return model, nil
}

// A weightsReader reads the Spec of a model that has been opened.
type weightsReader func() (*transformer.Spec, error)

// open returns a model without its Spec.
func open(dir string) (*Model, weightsReader, error) {
	family, err := FamilyOf(dir)
	if err != nil {
		return nil, nil, err
	}
	if family == T5 {
		return openT5(dir)
	}
	return openBergamot(dir)
}
