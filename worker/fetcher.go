package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/panics"
)

// refetchDelay is how long a failed fetch stands for its model. Without it, each request of a
// busy client would start the same doomed download.
const refetchDelay = 10 * time.Second

// A fetcher gets the missing models of one run of an engine, and tells that engine's slots
// which models they may take. It is safe for concurrent use.
type fetcher struct {
	pool   *Pool
	engine *engineState
	log    *zap.Logger
	ctx    context.Context // ends with the run
	fetch  func(context.Context, string) (Model, error)

	present atomic.Pointer[modelSet] // replaced under mu

	mu       sync.Mutex
	attempts map[string]fetchAttempt // the latest, by model
	running  sync.WaitGroup
}

// A modelSet is the models that an engine has at one time.
type modelSet struct {
	names []string
	// current ends when a larger set replaces this one, or the run ends.
	current context.Context
	replace context.CancelFunc
}

// A fetchAttempt is under way, or has succeeded, unless it has an error.
type fetchAttempt struct {
	err    error
	failed time.Time
}

// newFetcher returns the fetcher for a run that ends with ctx. The caller must then call wait.
func newFetcher(ctx context.Context, p *Pool, engine *engineState, offer Offer) *fetcher {
	f := &fetcher{
		pool:     p,
		engine:   engine,
		log:      p.cfg.Logger.With(zap.String("engine", engine.status.Name)),
		ctx:      ctx,
		fetch:    offer.Fetch,
		attempts: make(map[string]fetchAttempt),
	}
	present := slices.DeleteFunc(slices.Clone(offer.Models), func(m Model) bool { return m.Missing })
	f.present.Store(f.newSet(modelNames(present)))
	return f
}

func (f *fetcher) newSet(names []string) *modelSet {
	set := &modelSet{names: names}
	set.current, set.replace = context.WithCancel(f.ctx)
	return set
}

// start fetches a missing model in the background, unless that is under way or has just failed.
func (f *fetcher) start(model string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last, tried := f.attempts[model]
	due := !tried || last.err != nil && time.Since(last.failed) >= refetchDelay
	if due && f.ctx.Err() == nil {
		f.attempts[model] = fetchAttempt{}
		f.running.Go(func() { f.run(model) })
	}
}

func (f *fetcher) run(name string) {
	log := f.log.With(zap.String("model", name))
	log.Info("fetching model")
	var model Model
	err := panics.Catch(func() (err error) {
		model, err = f.fetch(f.ctx, name)
		if err != nil {
			return err
		}
		if model.Name != name || model.Missing {
			return fmt.Errorf("the engine did not offer the model %s after fetching it", name)
		}
		return model.validate()
	})
	switch {
	case f.ctx.Err() != nil:
		// The engine's next run, or another engine, fetches it for the sentences that wait.
	case err != nil:
		log.Warn("model could not be fetched", zap.Error(err))
		f.recordFailure(name, err)
		if f.pool.registry.fetchFailure(name) != nil {
			f.pool.failWaiting(name, fetchError{err})
		}
	default:
		log.Info("model fetched")
		f.pool.registry.markFetched(f, model)
		f.add(name)
	}
}

func (f *fetcher) recordFailure(model string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.attempts[model] = fetchAttempt{err: fetchError{err}, failed: time.Now()}
}

// add lets the slots take a model's sentences.
func (f *fetcher) add(model string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := f.present.Load()
	f.present.Store(f.newSet(append(slices.Clone(old.names), model)))
	old.replace()
}

// failure returns why the latest attempt to fetch a model failed, or nil if it has not.
func (f *fetcher) failure(model string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.attempts[model].err
}

// isFetching reports whether an attempt to fetch a missing model is under way.
func (f *fetcher) isFetching(model string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	last, tried := f.attempts[model]
	return tried && last.err == nil
}

// wait blocks until the fetches have returned. The run must have ended.
func (f *fetcher) wait() {
	// A call of start that found the run alive finishes first.
	f.mu.Lock()
	clear(f.attempts)
	f.mu.Unlock()
	f.running.Wait()
}

// A fetchError has its cause's text. It matches [ErrNoEngine] too, because the sentence is not at fault.
type fetchError struct{ cause error }

func (e fetchError) Error() string { return e.cause.Error() }

func (e fetchError) Unwrap() []error { return []error{e.cause, ErrNotFetched, ErrNoEngine} }
