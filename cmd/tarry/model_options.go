package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/apertium"
	"github.com/tarry/tarry/worker/builtin"
)

// modelOptions say which models to run, and where the built-in engine keeps its files.
type modelOptions struct {
	builtin   builtin.Config // with the file's list of models
	models    []string
	inProcess bool
}

func (o *modelOptions) registerCache(flags *pflag.FlagSet) {
	flags.StringVar(&o.builtin.CacheDir, "cache-dir", "", "`folder` for the built-in engine and its models (default: tarry in the user's cache)")
	flags.StringVar(&o.builtin.Python, "python", "", "Python `program` that CTranslate2 is set up with (default: python3)")
	flags.BoolVar(&o.builtin.Offline, "offline", false, "download nothing, and fail if something is missing")
}

func (o *modelOptions) registerModels(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.models, "model", nil,
		"Hugging Face `name`, folder or Argos package, or apertium:MODE; repeatable (default, with no other: "+builtin.DefaultModel+")")
	flags.StringVar(&o.builtin.ModelDir, "model-dir", "", "`folder` of models, each loaded when it is needed")
	flags.StringVar(&o.builtin.Backend, "backend", builtin.BackendAuto, "`name` of what runs the models: native, ctranslate2, or auto for native wherever it can")
	flags.StringVar(&o.builtin.Device, "device", "auto", "`where` the built-in engine runs: auto, cpu or cuda")
	flags.StringVar(&o.builtin.ComputeType, "compute-type", "int8", "`type` of arithmetic: int8, or one of CTranslate2's, such as int8_float16 or float32")
	config.List(flags, "models", o.addNamed)
}

func (o *modelOptions) addNamed(node config.Node) error {
	var m builtin.Model
	var err error
	if m.Name, err = node.Path(); err == nil {
		o.builtin.Models = append(o.builtin.Models, m)
		return nil
	}
	err = node.Fields(func(key string, value config.Node) (err error) {
		switch key {
		case "name":
			m.Name, err = value.Text()
		case "from":
			m.From, err = value.Path()
		case "beam":
			if err = value.Set(config.Count(&m.Beam, 1)); err != nil || m.Beam > builtin.MaxBeam {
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
	}
	o.builtin.Models = append(o.builtin.Models, m)
	return nil
}

// engines sets up those that the models need. With no model, orDefault asks for the default one.
func (o *modelOptions) engines(ctx context.Context, orDefault bool) (engines []worker.Engine, err error) {
	var all []builtin.Model
	for _, name := range o.models {
		all = append(all, builtin.Model{Name: name})
	}
	cfg := o.builtin
	cfg.Models = nil
	for _, m := range append(all, o.builtin.Models...) {
		mode, ok := strings.CutPrefix(cmp.Or(m.From, m.Name), apertium.Prefix)
		if !ok {
			cfg.Models = append(cfg.Models, m)
			continue
		}
		engine, err := apertium.New(ctx, mode)
		if err != nil {
			return nil, err
		}
		engines = append(engines, engine)
	}
	if len(cfg.Models) == 0 && cfg.ModelDir == "" && (len(engines) > 0 || !orDefault) {
		return engines, nil
	}
	if !o.inProcess {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		cfg.NativeCommand = []string{self, nativeEngineCommand}
	}
	own, err := builtin.NewEngines(ctx, cfg)
	return slices.Concat(own, engines), err
}
