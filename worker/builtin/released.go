package builtin

import (
	"context"

	"github.com/tarry/tarry/internal/firefox"
	"github.com/tarry/tarry/worker"
)

// Released is one of Firefox's models, as a registry lists it.
type Released struct {
	// Name is what a [Model] names it by, such as "firefox:en-pt".
	Name  string
	Pairs []worker.Pair
	// Architecture is such as "tiny" or "base".
	Architecture string
	// WeightsBytes is the size of its largest file. The registry does not state the others'.
	WeightsBytes int64
	// Licence is an SPDX identifier.
	Licence string
}

// ListReleased asks a registry for its models. registry is as in [Config].
func ListReleased(ctx context.Context, registry string) ([]Released, error) {
	r, err := firefox.NewRegistry(registry)
	if err != nil {
		return nil, err
	}
	models, err := r.Models(ctx)
	if err != nil {
		return nil, err
	}
	released := make([]Released, len(models))
	for i, m := range models {
		released[i] = Released{
			Name: firefoxPrefix + m.Name, Pairs: pairsOf(m), Architecture: m.Architecture, WeightsBytes: m.WeightsBytes, Licence: firefox.Licence,
		}
	}
	return released, nil
}
