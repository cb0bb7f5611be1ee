package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"go.uber.org/zap"

	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/apertium"
	"github.com/tarry/tarry/worker/builtin"
	"github.com/tarry/tarry/worker/process"
)

// NativeEngineCommand is the subcommand with which the executable runs the native backend as a child.
const NativeEngineCommand = "native-engine"

// EngineConfig says which engines to run. If it names none, the default model runs.
type EngineConfig struct {
	// Models are the names of models. They come before those of Builtin.Models. Either list may
	// name modes of Apertium.
	Models []string
	// Commands are command lines of programs that speak the engine protocol.
	Commands []string
	// Builtin configures the built-in engine. Its StartTimeout applies to Commands too.
	Builtin builtin.Config
	// InProcess runs the native backend inside this process.
	InProcess bool

	noDefault bool // set for a server whose engines may all be on other machines
}

// IsDefault reports whether the configuration names no engine and no model.
func (c EngineConfig) IsDefault() bool {
	return len(c.Models) == 0 && len(c.Commands) == 0 && len(c.Builtin.Models) == 0 && c.Builtin.ModelDir == ""
}

// NewEngines downloads whatever the engines lack, and returns them unstarted.
func NewEngines(ctx context.Context, cfg EngineConfig, log *zap.Logger) ([]worker.Engine, error) {
	models, modes := cfg.splitModels()
	var engines []worker.Engine
	for _, mode := range modes {
		engine, err := apertium.New(ctx, mode)
		if err != nil {
			return nil, err
		}
		engines = append(engines, engine)
	}

	useDefault := cfg.IsDefault() && !cfg.noDefault
	if len(models) > 0 || cfg.Builtin.ModelDir != "" || useDefault {
		builtins, err := cfg.newBuiltin(ctx, models, log)
		if err != nil {
			return nil, err
		}
		engines = slices.Concat(builtins, engines)
	}

	for _, command := range cfg.Commands {
		words, err := shellquote.Split(command)
		if err != nil {
			return nil, fmt.Errorf("--engine %q: %w", command, err)
		}
		engine, err := process.New(process.Config{Command: words, StartTimeout: cfg.Builtin.StartTimeout, Logger: log})
		if err != nil {
			return nil, err
		}
		engines = append(engines, engine)
	}
	return engines, nil
}

// splitModels separates the built-in engine's models from Apertium's modes.
func (c EngineConfig) splitModels() (models []builtin.Model, modes []string) {
	var all []builtin.Model
	for _, name := range c.Models {
		all = append(all, builtin.Model{Name: name})
	}
	for _, model := range append(all, c.Builtin.Models...) {
		if mode, ok := strings.CutPrefix(cmp.Or(model.From, model.Name), apertium.Prefix); ok {
			modes = append(modes, mode)
		} else {
			models = append(models, model)
		}
	}
	return models, modes
}

func (c EngineConfig) newBuiltin(ctx context.Context, models []builtin.Model, log *zap.Logger) ([]worker.Engine, error) {
	c.Builtin.Models = models
	c.Builtin.Logger = log
	if !c.InProcess {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		c.Builtin.NativeCommand = []string{self, NativeEngineCommand}
	}
	return builtin.NewEngines(ctx, c.Builtin)
}
