// Package builtin is Tarry's own engine. It has two backends. The native one is Go alone, and
// runs T5 and Bergamot's models on a CPU. The other is CTranslate2 in a Python child process,
// whose source is embedded here, for GPUs, beams and other families of model.
//
// It sets itself up in a cache directory on first use, with these guarantees:
//   - Each part of the cache is whole or absent, however a set-up ends.
//   - Processes that share a cache take turns, and none repeats another's work.
//   - Once all is there, starting needs no network, no lock and no write to the cache. Only
//     [Firefox] asks for its list of models, once a day, and goes on without an answer.
package builtin

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/tarry/tarry/worker"
)

// DefaultModel translates English into German, French and Romanian.
const DefaultModel = "google-t5/t5-small"

// DefaultMaxLoaded is enough for two pivots at once.
const DefaultMaxLoaded = 4

// DefaultMaxFirefoxBytes holds about 19 of Firefox's smallest models, or 8 of its largest.
const DefaultMaxFirefoxBytes = 512 << 20

// MaxBeam is the widest beam.
const MaxBeam = 16

const engineName = "builtin"

// A Model is one model as the engine offers it. Several may share their weights.
type Model struct {
	// Name is what clients choose it by.
	Name string
	// From is a name on the Hugging Face Hub, the path of a folder or an Argos package, or as
	// [Firefox] describes. Empty means Name.
	From string
	// Beam is how many candidate translations the search keeps. Zero means 1, which is the fastest.
	Beam int
}

// Config says what the engine serves and where it keeps its files. The zero value
// serves [DefaultModel].
type Config struct {
	// Models stay in memory. With none, and no ModelDir, there is [DefaultModel].
	Models []Model
	// ModelDir is a folder of more models, each offered under its name there and loaded
	// when it is needed.
	ModelDir string
	// MaxLoaded is how many of ModelDir's each backend may have in memory. Zero means [DefaultMaxLoaded].
	MaxLoaded int
	// MaxFirefoxBytes bounds the memory of the models that [Firefox] stands for. Zero means
	// [DefaultMaxFirefoxBytes].
	MaxFirefoxBytes int
	// Registry is the URL of a mirror of Mozilla's list of Firefox's models. Empty means Mozilla's own.
	Registry string
	// FetchAll has set-up fetch every model that [Firefox] stands for.
	FetchAll bool
	// Backend is [BackendNative], [BackendCTranslate2] or [BackendAuto], which takes the
	// native one for each model that it can run as asked. Empty means BackendAuto.
	Backend string
	// NativeCommand, such as {"tarry", "native-engine"}, runs the native backend as a child
	// process. The program must be of this version, and call [ServeNative]. Empty means that the
	// backend runs in this process, where under load it delays the other goroutines.
	NativeCommand []string
	// CacheDir holds what set-up makes. Empty means "tarry" in [os.UserCacheDir].
	CacheDir string
	// Python is the interpreter that CTranslate2's environment is made from. Empty
	// means the one used before, or else the first on PATH that is new enough.
	Python string
	// Offline makes it an error to need a download.
	Offline bool
	// Slots is how many cores the native backend uses, and how many batches CTranslate2 runs
	// at once beside an urgent one. Zero means one per usable core, or 2 on a GPU.
	Slots int
	// Device is "cpu", "cuda" or "auto", which takes a GPU that has what it needs if
	// CTranslate2 is chosen or already set up. Empty means "auto".
	Device string
	// ComputeType is one of CTranslate2's, such as "int8_float16". Empty means "int8",
	// which is the only one that the native backend has.
	ComputeType string
	// Progress gets set-up messages for people. Nil discards them.
	Progress io.Writer
	// FetchProgress gets a line for each download that the running engine starts, perhaps from
	// several goroutines at once. Nil discards them.
	FetchProgress io.Writer
	// StartTimeout is how long a starting child process may be silent. It does not bound set-up.
	StartTimeout time.Duration
	// Logger gets the running engine's standard error. Nil discards it.
	Logger *zap.Logger
}

// New does whatever set-up is missing, and returns an engine that has not started yet.
// A first call downloads models, and blocks until that is done or ctx ends.
//
// One engine has one backend, so if any model needs CTranslate2, all run on it.
// [NewEngines] chooses for each model, as "tarry models fetch" does.
func New(ctx context.Context, cfg Config) (worker.Engine, error) {
	s, err := newSetup(cfg)
	if err != nil {
		return nil, err
	}
	if err := s.chooseBackends(ctx); err != nil {
		return nil, err
	}
	if len(groupByBackend(s.models)) == 1 {
		return s.engine(ctx, engineName, s.models)
	}
	for _, m := range s.models {
		if m.nativeOnly {
			return nil, fmt.Errorf("the model %s needs the native backend and another needs CTranslate2: call NewEngines", m.name)
		}
	}
	return s.ctranslate2Engine(ctx, engineName, s.models)
}

// NewEngines is [New] for models that may need different backends. Give the engines to a
// server in the order that they come in, which keeps the order of Config.Models.
func NewEngines(ctx context.Context, cfg Config) ([]worker.Engine, error) {
	s, err := newSetup(cfg)
	if err != nil {
		return nil, err
	}
	if err := s.chooseBackends(ctx); err != nil {
		return nil, err
	}
	var engines []worker.Engine
	for i, models := range groupByBackend(s.models) {
		name := engineName
		if i > 0 {
			name += "-" + strconv.Itoa(i+1)
		}
		engine, err := s.engine(ctx, name, models)
		if err != nil {
			return nil, err
		}
		engines = append(engines, engine)
	}
	return engines, nil
}

// engine returns an engine for models that all have the same backend.
func (s *setup) engine(ctx context.Context, name string, models []model) (worker.Engine, error) {
	if models[0].backend == BackendNative {
		engine, err := s.nativeEngine(name, models)
		if err != nil {
			return nil, err
		}
		return s.withFetching(engine, models), nil
	}
	return s.ctranslate2Engine(ctx, name, models)
}

// complete fills in the defaults and checks the result.
func (c *Config) complete() error {
	c.Backend = cmp.Or(c.Backend, BackendAuto)
	c.Device = cmp.Or(c.Device, "auto")
	c.ComputeType = cmp.Or(c.ComputeType, "int8")
	c.MaxLoaded = cmp.Or(c.MaxLoaded, DefaultMaxLoaded)
	c.MaxFirefoxBytes = cmp.Or(c.MaxFirefoxBytes, DefaultMaxFirefoxBytes)
	if c.Progress == nil {
		c.Progress = io.Discard
	}
	switch {
	case c.Slots < 0 || c.MaxLoaded < 0:
		return fmt.Errorf("the built-in engine cannot have %d slots and %d loaded models", c.Slots, c.MaxLoaded)
	case c.MaxFirefoxBytes < 0:
		return fmt.Errorf("the built-in engine cannot keep %d bytes of Firefox's models loaded", c.MaxFirefoxBytes)
	case !slices.Contains([]string{BackendAuto, BackendNative, BackendCTranslate2}, c.Backend):
		return fmt.Errorf("the backend must be auto, native or ctranslate2, not %q", c.Backend)
	case !slices.Contains([]string{"auto", "cpu", "cuda"}, c.Device):
		return fmt.Errorf("the device must be auto, cpu or cuda, not %q", c.Device)
	default:
		return nil
	}
}
