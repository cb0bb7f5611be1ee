package native

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/tarry/tarry/internal/native/kernel"
)

// A Config says what a [Translator] runs, and on how many cores.
type Config struct {
	Models []Model
	// Cores is how many cores compute. Zero means all that the process may use.
	Cores int
	// MaxLoaded is how many on-demand models may be in memory. Zero means any number.
	MaxLoaded int
	// MaxUnlistedBytes bounds the memory of the unlisted models. Zero means no bound.
	MaxUnlistedBytes int64
}

// A Model names a folder that package checkpoint reads. Models of one folder share its weights.
type Model struct {
	Name, Dir string
	// OnDemand loads the model when it is first used, and lets it be unloaded.
	OnDemand bool `json:",omitempty"`
	// Unlisted is like OnDemand, for a model whose folder need not exist until it is first used.
	// [Translator.Models] leaves it out, so the caller must know its languages.
	Unlisted bool `json:",omitempty"`
}

// maxCores keeps the slots within what a pool accepts.
const maxCores = 512

// Complete returns the configuration with its defaults filled in, or an error if it is invalid.
func (c Config) Complete() (Config, error) {
	switch {
	case len(c.Models) == 0:
		return c, errors.New("the native engine needs a model")
	case c.Cores < 0 || c.Cores > maxCores:
		return c, fmt.Errorf("the native engine runs on 1 to %d cores, not %d", maxCores, c.Cores)
	case c.MaxLoaded < 0:
		return c, fmt.Errorf("the native engine cannot keep %d models loaded", c.MaxLoaded)
	case c.MaxUnlistedBytes < 0:
		return c, fmt.Errorf("the native engine cannot keep %d bytes of models loaded", c.MaxUnlistedBytes)
	case c.Cores == 0:
		c.Cores = min(runtime.GOMAXPROCS(0), maxCores)
	}
	return c, nil
}

// Kernel names the instructions that the engine computes with on this machine.
func Kernel() (string, error) {
	set, err := kernel.Default()
	if err != nil {
		return "", err
	}
	return set.Name(), nil
}
