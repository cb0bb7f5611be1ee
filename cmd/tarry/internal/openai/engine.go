package openai

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/tarry/tarry/worker"
)

// callsPerExtraSlot is how many calls there are for each that is kept for urgent work.
const callsPerExtraSlot = 16

type engine struct {
	cfg    Config
	client *client
	pairs  []worker.Pair
}

// New returns an engine for the server's models. It calls nothing until it runs.
func New(cfg Config, log *zap.Logger) (worker.Engine, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	base, err := parseURL(cfg.URL)
	if err != nil {
		return nil, fmt.Errorf("--openai-url: %w", err)
	}
	pairs, err := parsePairs(cfg.Languages)
	if err != nil {
		return nil, fmt.Errorf("--openai-languages: %w", err)
	}
	return &engine{cfg: cfg, client: newClient(base, cfg.Key, cfg.Calls, log), pairs: pairs}, nil
}

func (e *engine) Name() string { return "openai" }

func (e *engine) Run(ctx context.Context, ready func(worker.Offer)) error {
	defer e.client.http.CloseIdleConnections()
	offer := offerSlots(e.cfg.Calls)
	models := make(map[string]model)
	for i, name := range e.cfg.Models {
		if slices.Contains(e.cfg.Models[:i], name) {
			continue
		}
		m, err := e.checkModel(ctx, name)
		if err != nil {
			return e.stopError(name, err)
		}
		models[Prefix+name] = m
		offer.Models = append(offer.Models, worker.Model{Name: Prefix + name, Pairs: e.pairs, TakesTerms: true})
	}
	offer.Translate = func(ctx context.Context, b *worker.Batch) error { return e.translateBatch(ctx, models[b.Model], b) }
	ready(offer)
	<-ctx.Done()
	return nil
}

// offerSlots divides the calls among the kinds of slot. A batch is one sentence, so that each
// call starts in the scheduler's order.
func offerSlots(calls int) worker.Offer {
	reserved := calls / callsPerExtraSlot
	express := min(max(reserved, 1), calls-1)
	return worker.Offer{Slots: calls - express - reserved, ExpressSlots: express, ReservedSlots: reserved, BatchSentences: 1}
}

// translateBatch answers the items one after another. There are several only if the pool
// overrides the offer's batch size.
func (e *engine) translateBatch(ctx context.Context, m model, b *worker.Batch) error {
	itemContexts, stop := watchCancels(ctx, b)
	defer stop()
	for i, item := range b.Items {
		result, serverErr := e.translate(itemContexts[i], m, item)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case itemContexts[i].Err() != nil:
			result = worker.Result{Err: context.Canceled}
		case serverErr != nil:
			return e.stopError(m.name, serverErr)
		}
		if err := b.Answer(i, result); err != nil {
			return err
		}
	}
	return nil
}

// watchCancels returns a context for each item, which ends once nobody waits for that item.
// The caller must call stop.
func watchCancels(ctx context.Context, b *worker.Batch) (contexts []context.Context, stop func()) {
	ctx, cancelAll := context.WithCancel(ctx)
	contexts = make([]context.Context, len(b.Items))
	cancels := make([]context.CancelFunc, len(b.Items))
	for i := range b.Items {
		contexts[i], cancels[i] = context.WithCancel(ctx)
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case item := <-b.Cancelled():
				cancels[item]()
			case <-ctx.Done():
				return
			}
		}
	})
	return contexts, func() {
		cancelAll()
		watching.Wait()
	}
}

// translate returns the item's result, or else why the server can translate nothing at present.
// It takes at most nine tenths of the batch timeout, so the pool never takes the engine for hung.
func (e *engine) translate(ctx context.Context, m model, item worker.Item) (result worker.Result, serverErr error) {
	message, err := e.cfg.Prompt.render(item)
	if err != nil {
		return worker.Result{Err: err}, nil
	}
	tenth := e.cfg.BatchTimeout / 10
	reply, err := e.client.completeWithRetries(ctx, m.request(message, m.maxTokens(item)), 8*tenth)
	if err == nil {
		return resultOf(item, reply), nil
	}
	if kindOf(err) == unreachable {
		return worker.Result{}, err
	}

	// A sentence of our own tells whether the fault is the server's or this sentence's.
	probeCtx, cancel := withTimeout(ctx, tenth)
	defer cancel()
	_, serverErr = e.client.complete(probeCtx, e.probeRequest(m))
	return worker.Result{Err: err}, serverErr
}

// stopError returns the error with which the engine stops for a model's failure. Only a rejection
// is shown to clients, without the URL or the server's own words.
func (e *engine) stopError(model string, err error) error {
	described := fmt.Errorf("%s%s at %s: %w", Prefix, model, e.client.base, err)
	failed, ok := errors.AsType[*callError](err)
	if !ok || !failed.isRejection() {
		return described
	}
	return rejectedError{described, &worker.ConfigError{Reason: Prefix + model + ": " + failed.summary}}
}

// A rejectedError has the text of its first error, and wraps a [worker.ConfigError].
type rejectedError struct {
	error
	forClients *worker.ConfigError
}

func (e rejectedError) Unwrap() error { return e.forClients }
