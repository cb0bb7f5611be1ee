package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/builtin"
	"github.com/tarry/tarry/worker/process"
)

// serverOptions are the flags of every command that starts a server.
type serverOptions struct {
	modelOptions
	server        server.Config
	commands      []string
	startTimeout  time.Duration
	groupByLength bool
}

func (o *serverOptions) registerEngines(flags *pflag.FlagSet) {
	o.registerModels(flags)
	o.builtin.MaxLoaded = builtin.DefaultMaxLoaded
	flags.Var(config.Count(&o.builtin.MaxLoaded, 1), "max-loaded-models", "models of --model-dir that may be in memory at once")
	flags.StringArrayVar(&o.commands, "engine", nil, "`command` that speaks the engine protocol; repeatable")
	config.MarkCommand(flags.Lookup("engine"))
	flags.Var(config.Count(&o.builtin.Slots, 0), "slots", "cores that the built-in engine uses, or its batches at once on a GPU (default: every usable core, or 2 on a GPU)")
	flags.BoolVar(&o.inProcess, "in-process", false, "run the native backend inside this process, as for a profile")
	o.registerCache(flags)
}

func (o *serverOptions) registerLimits(flags *pflag.FlagSet) {
	o.server = server.DefaultConfig()
	o.startTimeout = 2 * time.Minute
	c := &o.server
	flags.Var(config.Count(&c.BatchSentences, 0), "batch-sentences", "most sentences in a batch (default: the engine's choice)")
	flags.Var(config.Size(&c.BatchBytes, 0), "batch-bytes", "largest batch, as sentences times the longest (default: the engine's choice)")
	flags.BoolVar(&o.groupByLength, "group-by-length", true, "let patient sentences of like length share a batch; false gives the exact order")
	flags.Var(config.Size(&c.CacheBytes, 0), "cache-size", "memory for translations that may be asked for again; 0 turns the cache off")
	flags.Var(config.Size(&c.MaxTextBytes, 1), "max-text-bytes", "longest text of one request")
	flags.Var(config.Count(&c.StreamWindow, 1), "stream-window", "requests of one stream that may await their replies")
	flags.Var(config.Size(&c.StreamWindowBytes, 1), "stream-window-bytes", "text that those requests may hold")
	flags.Var(config.Count(&c.MaxQueued, 1), "max-queued", "sentences that may wait or run, over all streams")
	flags.Var(config.Size(&c.MaxQueuedBytes, 1), "max-queued-bytes", "text that may be held, over all streams")
	flags.Var(config.Count(&c.MaxStreams, 1), "max-streams", "open streams and calls")
	flags.Var(config.Count(&c.KeyParallel, 2), "key-parallel", "requests with one overlap key that may run under the policy parallel")
	flags.Var(config.Count(&c.KeyWaiting, 1), "key-waiting", "requests with one overlap key that may wait under the policy wait")
	flags.Var(config.Duration(&c.SendTimeout), "send-timeout", "how long a client may not read, or may take to send an HTTP request")
	flags.Var(config.Duration(&o.startTimeout), "start-timeout", "how long a starting engine may be silent")
	flags.Var(config.Duration(&c.BatchTimeout), "batch-timeout", "how long a batch may give no result before its engine is restarted")
	flags.Var(config.Duration(&c.EngineWait), "engine-wait", "how long a model may have no engine before its sentences fail")
	flags.Var(config.Duration(&c.DrainTimeout), "drain-timeout", "how long admitted work may go on after SIGTERM")
}

// registerInner adds the flags of a command that runs a server inside itself. The limits
// work as they do for serve, but would crowd the help.
func (o *serverOptions) registerInner(flags *pflag.FlagSet) {
	o.registerEngines(flags)
	addConfigFlag(flags)
	limits := pflag.NewFlagSet("", pflag.ContinueOnError)
	o.registerLimits(limits)
	limits.VisitAll(func(f *pflag.Flag) { f.Hidden = true })
	flags.AddFlagSet(limits)
}

// validate finds before a download, and in the user's terms, what would stop a start.
func (o *serverOptions) validate() error {
	if c := o.server; c.MaxTextBytes > c.StreamWindowBytes {
		return fmt.Errorf("--max-text-bytes is %d, so --stream-window-bytes must be at least that", c.MaxTextBytes)
	}
	if !slices.Contains([]string{builtin.BackendAuto, builtin.BackendNative, builtin.BackendCTranslate2}, o.builtin.Backend) {
		return fmt.Errorf("--backend must be auto, native or ctranslate2, not %q", o.builtin.Backend)
	}
	if !slices.Contains([]string{"auto", "cpu", "cuda"}, o.builtin.Device) {
		return fmt.Errorf("--device must be auto, cpu or cuda, not %q", o.builtin.Device)
	}
	return nil
}

// start sets up the engines, telling progress of any download, and starts a server.
func (o *serverOptions) start(ctx context.Context, log *zap.Logger, progress io.Writer) (*server.Server, error) {
	cfg := o.server
	cfg.Logger, cfg.ExactOrder = log, !o.groupByLength
	cfg.CacheBytes = cmp.Or(cfg.CacheBytes, -1) // to the server, zero means the default
	if err := o.validate(); err != nil {
		return nil, err
	}
	var err error
	if cfg.Engines, err = o.allEngines(ctx, log, progress); err != nil {
		return nil, err
	}
	return server.Start(ctx, cfg)
}

// allEngines sets up the models and the commands. With neither, and no fleet, that is the default model.
func (o *serverOptions) allEngines(ctx context.Context, log *zap.Logger, progress io.Writer) ([]worker.Engine, error) {
	o.builtin.Logger, o.builtin.Progress, o.builtin.StartTimeout = log, progress, o.startTimeout
	engines, err := o.engines(ctx, len(o.commands) == 0 && o.server.Fleet == nil)
	if err != nil {
		return nil, err
	}
	for _, command := range o.commands {
		words, err := shellquote.Split(command)
		if err != nil {
			return nil, fmt.Errorf("--engine %q: %w", command, err)
		}
		engine, err := process.New(process.Config{Command: words, StartTimeout: o.startTimeout, Logger: log})
		if err != nil {
			return nil, err
		}
		engines = append(engines, engine)
	}
	return engines, nil
}
