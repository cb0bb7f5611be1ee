package builtin

import (
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"strconv"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/process"
)

// ctranslate2Engine sets up what the models lack, and returns a Python process for them.
func (s *setup) ctranslate2Engine(ctx context.Context, name string, models []model) (worker.Engine, error) {
	env, err := s.ensureCTranslate2(ctx, models)
	if err != nil {
		return nil, err
	}

	command := append(s.engineCommand(env), "serve", "--slots", strconv.Itoa(s.Slots),
		"--device="+s.Device, "--compute-type="+s.ComputeType, "--max-loaded", strconv.Itoa(s.MaxLoaded))
	for _, m := range models {
		fields := map[string]any{"name": m.name, "folder": m.ctranslate2Dir, "beam": m.beam, "on_demand": m.onDemand}
		entry, _ := json.Marshal(fields) // These types always encode.
		command = append(command, string(entry))
	}
	inner, err := process.New(process.Config{
		Name:    name,
		Command: command,
		// The engine counts cores with loky, which sees a container's CPU quota but not
		// that of a nested cgroup, such as a systemd unit's. Go sees both, but never
		// counts a quota as less than 2. The smaller count is the better one.
		Env:          []string{"LOKY_MAX_CPU_COUNT=" + strconv.Itoa(runtime.GOMAXPROCS(0))},
		StartTimeout: s.StartTimeout,
		Logger:       s.Logger,
	})
	return pythonEngine{inner}, err
}

// A pythonEngine names its backend, and leaves out the languages that have no BCP 47 tag,
// of which multilingual models have a few.
type pythonEngine struct{ worker.Engine }

func (e pythonEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	return e.Engine.Run(ctx, func(offer worker.Offer) {
		offer.Backend = BackendCTranslate2
		tags := make(lang.Cache)
		for i, m := range offer.Models {
			offer.Models[i].Pairs = slices.DeleteFunc(m.Pairs, func(p worker.Pair) bool {
				_, errSource := tags.Parse(p.Source)
				_, errTarget := tags.Parse(p.Target)
				return errSource != nil || errTarget != nil
			})
		}
		ready(offer)
	})
}
