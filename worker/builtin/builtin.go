// Package builtin is Tarry's own engine: CTranslate2 in a Python child process, whose
// source is embedded here.
//
// It sets itself up in a cache directory on first use, with these guarantees:
//   - Each part of the cache is whole or absent, however a set-up ends.
//   - Processes that share a cache take turns, and none repeats another's work.
//   - Once all is there, starting needs no network, no lock and no write to the cache.
package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/process"
)

// DefaultModel translates English into German, French and Romanian.
const DefaultModel = "google-t5/t5-small"

// DefaultMaxLoaded is enough for two pivots at once.
const DefaultMaxLoaded = 4

// MaxBeam is the widest beam.
const MaxBeam = 16

// A Model is one model as the engine offers it. Several may share their weights.
type Model struct {
	// Name is what clients choose it by.
	Name string
	// From is a name on the Hugging Face Hub, or the path of a folder or an Argos package.
	// Empty means Name.
	From string
	// Beam is how many translations are kept in the running. Zero means 1, which is the fastest.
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
	// MaxLoaded is how many of ModelDir's may be in memory at once. Zero means [DefaultMaxLoaded].
	MaxLoaded int
	// CacheDir holds what set-up makes. Empty means "tarry" in [os.UserCacheDir].
	CacheDir string
	// Python is the interpreter that the private environment is made from. Empty
	// means the one used before, or else the first on PATH that is new enough.
	Python string
	// Offline makes it an error to need a download.
	Offline bool
	// Slots is how many batches run at once, beside an urgent one. Zero means one per
	// usable core, or 2 on a GPU.
	Slots int
	// Device is "cpu", "cuda" or "auto", which takes a GPU that has what it needs. Empty means "auto".
	Device string
	// ComputeType is one of CTranslate2's, such as "int8_float16". Empty means "int8".
	ComputeType string
	// Progress gets set-up messages for people. Nil discards them.
	Progress io.Writer
	// StartTimeout is [process.Config.StartTimeout]. It does not bound set-up.
	StartTimeout time.Duration
	// Logger gets the running engine's standard error. Nil discards it.
	Logger *zap.Logger
}

// New does whatever set-up is missing, and returns an engine that has not started yet.
// A first call downloads packages and models, and blocks until that is done or ctx ends.
func New(ctx context.Context, cfg Config) (worker.Engine, error) {
	if cfg.Slots < 0 || cfg.MaxLoaded < 0 {
		return nil, fmt.Errorf("the built-in engine cannot have %d slots and %d loaded models", cfg.Slots, cfg.MaxLoaded)
	}
	cfg.Device, cfg.ComputeType = cmp.Or(cfg.Device, "auto"), cmp.Or(cfg.ComputeType, "int8")
	if !slices.Contains([]string{"auto", "cpu", "cuda"}, cfg.Device) {
		return nil, fmt.Errorf("the device must be auto, cpu or cuda, not %q", cfg.Device)
	}
	s, err := newSetup(cfg)
	if err != nil {
		return nil, err
	}
	env, err := s.ensure(ctx)
	if err != nil {
		return nil, err
	}

	command := append(s.engineCommand(env), "serve", "--slots", strconv.Itoa(cfg.Slots),
		"--device="+cfg.Device, "--compute-type="+cfg.ComputeType, "--max-loaded", strconv.Itoa(cmp.Or(cfg.MaxLoaded, DefaultMaxLoaded)))
	for _, m := range s.models {
		entry, _ := json.Marshal(map[string]any{"name": m.name, "folder": m.dir, "beam": m.beam, "on_demand": m.onDemand}) // these always encode
		command = append(command, string(entry))
	}
	inner, err := process.New(process.Config{
		Name:    "builtin",
		Command: command,
		// The engine counts cores with loky, which sees a container's CPU quota but not
		// that of a nested cgroup, such as a systemd unit's. Go sees both, but never
		// counts a quota as less than 2. The smaller count is the better one.
		Env:          []string{"LOKY_MAX_CPU_COUNT=" + strconv.Itoa(runtime.GOMAXPROCS(0))},
		StartTimeout: cfg.StartTimeout,
		Logger:       cfg.Logger,
	})
	return engine{inner}, err
}

// An engine leaves out the languages that have no BCP 47 tag, of which multilingual models
// have a few.
type engine struct{ worker.Engine }

func (e engine) Run(ctx context.Context, ready func(worker.Offer)) error {
	return e.Engine.Run(ctx, func(offer worker.Offer) {
		tags := make(lang.Memo)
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
