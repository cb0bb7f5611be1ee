package builtin

import (
	"encoding/json"
	"slices"

	"github.com/tarry/tarry/internal/native"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/process"
)

// nativeEngine returns an engine for models that have been prepared for the native backend.
func (s *setup) nativeEngine(name string, models []model) (worker.Engine, error) {
	cfg := native.Config{Cores: s.Slots, MaxLoaded: s.MaxLoaded}
	for _, m := range models {
		cfg.Models = append(cfg.Models, native.Model{Name: m.name, Dir: m.nativeDir, OnDemand: m.onDemand})
	}
	if len(s.NativeCommand) == 0 {
		return native.New(name, cfg), nil
	}

	argument, err := json.Marshal(cfg)
	if err != nil {
		return nil, err
	}
	return process.New(process.Config{
		Name:    name,
		Command: append(slices.Clone(s.NativeCommand), string(argument)),
		// A user's GOMEMLIMIT is sized for the server. Below the size of the weights, it
		// would keep the engine's garbage collector running.
		Env:          []string{"GOMEMLIMIT=off"},
		StartTimeout: s.StartTimeout,
		Logger:       s.Logger,
	})
}
