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

	"github.com/tarry/tarry/cmd/tarry/internal/openai"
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
	// name modes of Apertium, and language models.
	Models []string
	// Commands are command lines of programs that speak the engine protocol.
	Commands []string
	// Builtin configures the built-in engine. Its StartTimeout applies to Commands too.
	Builtin builtin.Config
	// OpenAI describes the server of the language models. Its Models come from the lists above, and
	// its StartTimeout from Builtin.
	OpenAI openai.Config
	// InProcess runs the native backend inside this process.
	InProcess bool

	noDefault bool // set for a server whose engines may all be on other machines
}

// IsDefault reports whether the configuration names no engine and no model.
func (c EngineConfig) IsDefault() bool {
	return len(c.Models) == 0 && len(c.Commands) == 0 && len(c.Builtin.Models) == 0 && c.Builtin.ModelDir == ""
}

// HasLanguageModel reports whether the configuration names a model of an OpenAI-compatible server.
func (c EngineConfig) HasLanguageModel() bool { return len(c.modelsAfter(openai.Prefix)) > 0 }

// NewEngines downloads whatever the engines lack, and returns them unstarted.
func NewEngines(ctx context.Context, cfg EngineConfig, log *zap.Logger) ([]worker.Engine, error) {
	languageModels, err := cfg.LanguageEngine(log)
	if err != nil {
		return nil, err
	}
	var engines []worker.Engine
	for _, mode := range cfg.modelsAfter(apertium.Prefix) {
		engine, err := apertium.New(ctx, mode)
		if err != nil {
			return nil, err
		}
		engines = append(engines, engine)
	}

	models := slices.DeleteFunc(cfg.allModels(), func(m builtin.Model) bool {
		return strings.HasPrefix(sourceOf(m), apertium.Prefix) || strings.HasPrefix(sourceOf(m), openai.Prefix)
	})
	useDefault := cfg.IsDefault() && !cfg.noDefault
	if len(models) > 0 || cfg.Builtin.ModelDir != "" || useDefault {
		builtins, err := cfg.newBuiltin(ctx, models, log)
		if err != nil {
			return nil, err
		}
		engines = slices.Concat(builtins, engines)
	}

	// The first engine that has a pair translates it.
	switch {
	case languageModels == nil:
	case strings.HasPrefix(sourceOf(cfg.allModels()[0]), openai.Prefix):
		engines = slices.Insert(engines, 0, languageModels)
	default:
		engines = append(engines, languageModels)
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

// LanguageEngine returns the unstarted engine of the language models. It returns nil if none is
// named, or if the models are only to be fetched.
func (c EngineConfig) LanguageEngine(log *zap.Logger) (worker.Engine, error) {
	c.OpenAI.Models = c.modelsAfter(openai.Prefix)
	c.OpenAI.StartTimeout = c.Builtin.StartTimeout
	if len(c.OpenAI.Models) == 0 || c.Builtin.FetchAll {
		return nil, nil
	}
	return openai.New(c.OpenAI, log)
}

func (c EngineConfig) allModels() (all []builtin.Model) {
	for _, name := range c.Models {
		all = append(all, builtin.Model{Name: name})
	}
	return append(all, c.Builtin.Models...)
}

func sourceOf(m builtin.Model) string { return cmp.Or(m.From, m.Name) }

// modelsAfter returns what follows the prefix, for each model that has it.
func (c EngineConfig) modelsAfter(prefix string) (names []string) {
	for _, model := range c.allModels() {
		if name, ok := strings.CutPrefix(sourceOf(model), prefix); ok {
			names = append(names, name)
		}
	}
	return names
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
