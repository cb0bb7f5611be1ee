package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/scheduler"
)

// ErrNoEngine is in the outcome of a sentence that has waited out [Config.EngineWait], or whose
// engine has stopped with a [ConfigError].
var ErrNoEngine = errors.New("no engine")

// ErrNotFetched is in the outcome of a sentence whose model could not be fetched, beside [ErrNoEngine].
var ErrNotFetched = errors.New("the model could not be fetched")

// A Pool is a queue of sentences and the engines that translate them.
type Pool struct {
	cfg      Config
	queue    *scheduler.Scheduler[task]
	cache    *cache
	registry *registry

	translated atomic.Uint64

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start starts the engines and returns once all are ready. If one never is, it stops
// the others and returns that engine's error. ctx bounds only the start: the caller
// must call [Pool.Close].
func Start(ctx context.Context, cfg Config) (*Pool, error) {
	p, err := newPool(cfg)
	if err != nil {
		return nil, err
	}
	runCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	p.stop = stop
	if err := p.start(ctx, runCtx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// start starts the engines, which run until runCtx ends, and waits for them until ctx ends.
func (p *Pool) start(ctx, runCtx context.Context) error {
	started := make(chan error, len(p.cfg.Engines))
	for i, state := range slices.Clone(p.registry.engines) {
		engine := p.cfg.Engines[i]
		s := &supervisor{pool: p, engine: engine, state: state, log: p.cfg.Logger.With(zap.String("engine", engine.Name()))}
		p.running.Go(func() { s.supervise(runCtx, started) })
	}
	for range p.cfg.Engines {
		select {
		case err := <-started:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return p.startFleet(ctx, runCtx)
}

func newPool(cfg Config) (*Pool, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	queue, err := scheduler.New[task](cfg.Queue)
	if err != nil {
		return nil, err
	}
	if cfg.Logger == nil {
		cfg.Logger = zap.NewNop()
	}
	if cfg.OnChange == nil {
		cfg.OnChange = func([]Status) {}
	}
	if cfg.OnBatch == nil {
		cfg.OnBatch = func(*Batch) {}
	}

	p := &Pool{cfg: cfg, queue: queue, cache: newCache(cfg.CacheBytes)}
	p.registry = &registry{
		outageLimit: cfg.EngineWait,
		onExpire:    p.checkModel,
		onRecover:   p.cache.clear, // The same name may mean other weights now.
		onChange:    p.reportChange,
		served:      make(map[string]int),
		outages:     make(map[string]*outage),
		fetchers:    make(map[string][]*fetcher),
	}
	for _, e := range cfg.Engines {
		p.registry.engines = append(p.registry.engines, &engineState{status: Status{Name: e.Name()}})
	}
	p.reportChange(p.registry.status())
	return p, nil
}

// reportChange calls [Config.OnChange], whose panic must not stop an engine's supervisor or the fleet.
func (p *Pool) reportChange(engines []Status) {
	defer panics.Recover(p.cfg.Logger, nil)
	p.cfg.OnChange(engines)
}

// Submit admits work for a model that an engine has offered. It blocks and fails as
// [scheduler.Scheduler.Admit] does. Cached sentences skip the queue.
func (p *Pool) Submit(ctx context.Context, work Work) (*Ticket, error) {
	t, hits := p.newTicket(work)
	if len(t.sentences) > 0 {
		if err := p.queue.Admit(ctx, work.Terms, t.sentences); err != nil {
			return nil, err
		}
		p.checkModel(work.Model)
	}
	p.cache.countHits(len(hits))
	for _, h := range hits {
		p.callDone(&t.work, h.index, Outcome{Result: h.result})
	}
	return t, nil
}

// Uncache removes an item's translation from the cache, because it has turned out to be broken.
func (p *Pool) Uncache(owner, model string, item Item) {
	p.cache.remove(cacheKey{owner: owner, model: model, Item: item})
}

// Fetch has each engine for which a model is [Model.Missing] fetch it, as a waiting sentence
// would, and returns at once. It returns an error if no engine has the model, and the latest
// attempt of each has failed.
func (p *Pool) Fetch(model string) error {
	for _, f := range p.registry.fetchersOf(model) {
		f.start(model)
	}
	return p.registry.fetchFailure(model)
}

// checkModel sees to it that a model's waiting sentences do not wait in vain: it has the model
// fetched if it is missing, and fails them if no engine will take them. It is called after sentences
// enter the queue, when an engine comes or goes, and when an outage expires, so that it misses none.
func (p *Pool) checkModel(model string) {
	outageErr := p.registry.outageError(model)
	switch {
	case outageErr != nil:
		p.failWaiting(model, outageErr)
	case len(p.registry.fetchersOf(model)) > 0 && p.queue.Waiting(model) > 0:
		if err := p.Fetch(model); err != nil {
			p.failWaiting(model, err)
		}
	}
}

func (p *Pool) checkModels(models []Model) {
	for _, m := range models {
		p.checkModel(m.Name)
	}
}

// failWaiting fails all of a model's waiting sentences.
func (p *Pool) failWaiting(model string, err error) {
	for _, s := range p.queue.Evict(model) {
		p.reportOutcome(s, Outcome{Result: Result{Err: err}})
	}
}

// Stats counts the sentences that wait and run.
func (p *Pool) Stats() scheduler.Stats { return p.queue.Stats() }

// Translated counts the items that engines have answered with a translation.
func (p *Pool) Translated() uint64 { return p.translated.Load() }

// Fetching returns the models that some engine is fetching, sorted by name.
func (p *Pool) Fetching() []Model { return p.registry.fetching() }

// CacheStats describes the cache.
func (p *Pool) CacheStats() CacheStats { return p.cache.status() }

// Status describes the engines: those of [Config.Engines] in order, and then any that joined later.
func (p *Pool) Status() []Status { return p.registry.status() }

// Close stops the engines and waits for them. Unfinished work gets no outcome.
func (p *Pool) Close() {
	p.stop()
	p.running.Wait()
	p.registry.close()
}
