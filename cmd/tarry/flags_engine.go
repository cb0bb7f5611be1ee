package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/cmd/tarry/internal/app"
	"github.com/tarry/tarry/cmd/tarry/internal/openai"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/firefox"
	"github.com/tarry/tarry/worker/apertium"
	"github.com/tarry/tarry/worker/builtin"
)

// engineFlags say which engines and models to run, and where the built-in engine keeps its files.
type engineFlags struct {
	engines      app.EngineConfig
	openAIFlags  *pflag.FlagSet
	openAIPrompt string // a path
}

func (f *engineFlags) registerEngines(flags *pflag.FlagSet) {
	f.registerModels(flags)
	f.engines.Builtin.MaxLoaded = builtin.DefaultMaxLoaded
	flags.Var(config.Count(&f.engines.Builtin.MaxLoaded, 1), "max-loaded-models", "models of --model-dir that may be in memory at once")
	f.engines.Builtin.MaxFirefoxBytes = builtin.DefaultMaxFirefoxBytes
	flags.Var(config.Size(&f.engines.Builtin.MaxFirefoxBytes, 1), "max-model-memory", "memory that the models of --model firefox may take at once")
	flags.StringArrayVar(&f.engines.Commands, "engine", nil, "`command` that speaks the engine protocol; repeatable")
	config.MarkCommand(flags.Lookup("engine"))
	flags.Var(config.Count(&f.engines.Builtin.Slots, 0), "slots",
		"cores that the built-in engine uses, or its batches at once on a GPU (default: every usable core, or 2 on a GPU)")
	flags.BoolVar(&f.engines.InProcess, "in-process", false, "run the native backend inside this process, as for a profile")
	f.registerCache(flags)
	f.registerOpenAI(flags)
}

func (f *engineFlags) registerCache(flags *pflag.FlagSet) {
	flags.StringVar(&f.engines.Builtin.CacheDir, "cache-dir", "",
		"`folder` for the built-in engine and its models (default: tarry in the user's cache)")
	flags.StringVar(&f.engines.Builtin.Python, "python", "", "Python `program` that CTranslate2 is set up with (default: python3)")
	flags.BoolVar(&f.engines.Builtin.Offline, "offline", false, "download nothing, and fail if something is missing")
	flags.StringVar(&f.engines.Builtin.Registry, "model-registry", "", "`URL` of a mirror of Firefox's models (default: Mozilla's registry)")
}

func (f *engineFlags) registerModels(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.engines.Models, "model", nil,
		"Hugging Face `name`, firefox, firefox:en-pt, folder, Argos package, apertium:MODE or openai:MODEL; repeatable (default, with no other: "+
			builtin.DefaultModel+")")
	flags.StringVar(&f.engines.Builtin.ModelDir, "model-dir", "", "`folder` of models, each loaded when it is needed")
	flags.StringVar(&f.engines.Builtin.Backend, "backend", builtin.BackendAuto,
		"`name` of what runs the models: native, ctranslate2, or auto for native wherever it can")
	flags.StringVar(&f.engines.Builtin.Device, "device", "auto", "`where` the built-in engine runs: auto, cpu or cuda")
	flags.StringVar(&f.engines.Builtin.ComputeType, "compute-type", "int8",
		"`type` of arithmetic: int8, or one of CTranslate2's, such as int8_float16 or float32")
	config.List(flags, "models", f.addModel)
}

// addModel reads one item of the file's list of models: a name alone, or a mapping.
func (f *engineFlags) addModel(node config.Node) error {
	if name, err := node.Path(); err == nil {
		f.engines.Builtin.Models = append(f.engines.Builtin.Models, builtin.Model{Name: name})
		return nil
	}
	var m builtin.Model
	err := node.Fields(func(key string, value config.Node) (err error) {
		switch key {
		case "name":
			m.Name, err = value.Text()
		case "from":
			m.From, err = value.Path()
		case "beam":
			err = value.Set(config.Count(&m.Beam, 1))
			if err != nil || m.Beam > builtin.MaxBeam {
				err = fmt.Errorf("expected a whole number from 1 to %d", builtin.MaxBeam)
			}
		default:
			err = config.ErrUnknownKey
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case m.Name == "" || m.From == "":
		return node.Errorf("a model needs a name and a from, as in {name: careful, from: %s, beam: 4}", builtin.DefaultModel)
	case strings.HasPrefix(m.From, apertium.Prefix):
		return node.Errorf("Apertium takes no name or beam: list %s by itself", m.From)
	case strings.HasPrefix(m.From, openai.Prefix):
		return node.Errorf("a language model takes no name or beam: list %s by itself", m.From)
	}
	f.engines.Builtin.Models = append(f.engines.Builtin.Models, m)
	return nil
}

var (
	backends = []string{builtin.BackendAuto, builtin.BackendNative, builtin.BackendCTranslate2}
	devices  = []string{"auto", "cpu", "cuda"}
)

func (f *engineFlags) validate() error {
	if !slices.Contains(backends, f.engines.Builtin.Backend) {
		return fmt.Errorf("--backend must be auto, native or ctranslate2, not %q", f.engines.Builtin.Backend)
	}
	if !slices.Contains(devices, f.engines.Builtin.Device) {
		return fmt.Errorf("--device must be auto, cpu or cuda, not %q", f.engines.Builtin.Device)
	}
	if _, err := firefox.NewRegistry(f.engines.Builtin.Registry); err != nil {
		return fmt.Errorf("--model-registry: %w", err)
	}
	return f.loadOpenAI()
}
