package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/tarry/tarry/internal/native"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
	"github.com/tarry/tarry/worker/process"
)

// nativeEngine returns an engine for models that have been prepared for the native backend.
func (s *setup) nativeEngine(name string, models []model) (worker.Engine, error) {
	cfg := native.Config{Cores: s.Slots, MaxLoaded: s.MaxLoaded, MaxUnlistedBytes: int64(s.MaxFirefoxBytes)}
	for _, m := range models {
		cfg.Models = append(cfg.Models, native.Model{Name: m.name, Dir: m.nativeDir, OnDemand: m.onDemand, Unlisted: m.lazy != nil})
	}
	if len(s.NativeCommand) == 0 {
		return inProcessEngine{name: name, cfg: cfg}, nil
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

// gcPercent is low because the heap is mostly weights, which cost a collection next to nothing.
const gcPercent = 15

// ServeNative is what the program of [Config.NativeCommand] must call, with its last argument and
// its standard input and output. It runs the native backend, and speaks the engine protocol for it
// until in or ctx ends. It is meant to be the process's whole work, and tunes the process's runtime.
func ServeNative(ctx context.Context, argument string, in io.Reader, out io.Writer) error {
	var cfg native.Config
	if err := json.Unmarshal([]byte(argument), &cfg); err != nil {
		return fmt.Errorf("the engine's configuration: %w", err)
	}
	cfg, err := cfg.Complete()
	if err != nil {
		return err
	}
	// The cores keep their threads busy. One more reads the input, and keeps its place in the
	// runtime while it blocks there, so it takes a second to start a new batch at once.
	runtime.GOMAXPROCS(cfg.Cores + 2)
	debug.SetGCPercent(gcPercent)
	return wire.Serve(ctx, inProcessEngine{name: BackendNative, cfg: cfg}, in, out)
}

// These slots take the work that passes the ordinary slots' sentences.
const (
	expressSlotsPerCore  = 2
	reservedSlotsPerCore = 2
)

// An inProcessEngine adapts a [native.Translator] to [worker.Engine].
type inProcessEngine struct {
	name string
	cfg  native.Config
}

func (e inProcessEngine) Name() string { return e.name }

func (e inProcessEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	t, err := native.NewTranslator(e.cfg)
	if err != nil {
		return err
	}
	offer := worker.Offer{
		Slots:          native.BatchesPerCore * t.Cores(),
		ExpressSlots:   expressSlotsPerCore * t.Cores(),
		ReservedSlots:  reservedSlotsPerCore * t.Cores(),
		BatchSentences: t.BatchSentences(),
		BatchBytes:     native.BatchBytes,
		Backend:        BackendNative,
		Kernel:         t.Kernel(),
		Translate:      func(ctx context.Context, b *worker.Batch) error { return translateBatch(ctx, t, b) },
	}
	for _, info := range t.Models() {
		m := worker.Model{Name: info.Name, Alphabet: info.Alphabet, Aligns: info.Aligns}
		for _, pair := range info.Pairs {
			m.Pairs = append(m.Pairs, worker.Pair(pair))
		}
		offer.Models = append(offer.Models, m)
	}
	ready(offer)
	return t.Run(ctx)
}

func translateBatch(ctx context.Context, t *native.Translator, b *worker.Batch) error {
	requests := make([]native.Request, len(b.Items))
	for i, item := range b.Items {
		requests[i] = native.Request{Source: item.Source, Target: item.Target, Text: item.Text, Align: item.Align, Patience: b.Patience[i]}
	}
	return t.Translate(ctx, b.Model, requests, b.Cancelled(), func(item int, r native.Result) {
		// Answer fails only once the pool has taken the batch back.
		_ = b.Answer(item, resultOf(r))
	})
}

func resultOf(r native.Result) worker.Result {
	result := worker.Result{Text: r.Text, Err: r.Err}
	result.Warnings, result.WarningCodes = warning.ForEngine(r.Warnings)
	for _, a := range r.Alignments {
		result.Alignments = append(result.Alignments, worker.Alignment{
			SourceStart: a.Source.Start, SourceEnd: a.Source.End, TargetStart: a.Target.Start, TargetEnd: a.Target.End,
		})
	}
	return result
}
