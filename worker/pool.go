package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/tarry/tarry/scheduler"
)

// ErrNoEngine is in the outcome of a sentence that has waited out [Config.EngineWait].
var ErrNoEngine = errors.New("no engine")

// Config describes a [Pool].
type Config struct {
	// Engines do the work. At least one, unless there is a fleet.
	Engines []Engine
	// Fleet, if set, adds engines that run elsewhere.
	Fleet Fleet
	// Queue bounds the pool's scheduler.
	Queue scheduler.Config
	// BatchSentences and BatchBytes, unless zero, override what the engines offer.
	BatchSentences, BatchBytes int
	// CacheBytes bounds the cache of translations. Zero means no cache.
	CacheBytes int
	// BatchTimeout is how long a batch may go without a result before its engine is
	// restarted. Required.
	BatchTimeout time.Duration
	// EngineWait is how long a model may have no live slot before its sentences fail.
	// Required.
	EngineWait time.Duration
	// OnChange, if set, is told of all engines at the start, and whenever one comes up or goes down.
	// It must not block, or call the pool.
	OnChange func([]Status)
	// OnBatch, if set, is shown each batch as it starts. It must not block, or answer.
	OnBatch func(*Batch)
	// Logger, if set, is told of the engines' starts and failures.
	Logger *zap.Logger
}

func (c Config) validate() error {
	switch {
	case len(c.Engines) == 0 && c.Fleet == nil:
		return errors.New("worker: no engine")
	case c.BatchSentences < 0 || c.BatchBytes < 0:
		return errors.New("worker: a batch limit is negative")
	case c.BatchTimeout <= 0 || c.EngineWait <= 0:
		return errors.New("worker: BatchTimeout and EngineWait must be positive")
	}
	return nil
}

// A Pool is a queue of sentences and the engines that translate them.
type Pool struct {
	cfg    Config
	queue  *scheduler.Scheduler[task]
	cache  *cache
	roster *roster

	stop      context.CancelFunc
	stopFleet func()
	running   sync.WaitGroup
}

// Start starts the engines and returns once all are ready. If one never is, it stops
// the others and returns that engine's error. ctx bounds only the start: the caller
// owes the pool a [Pool.Close].
func Start(ctx context.Context, cfg Config) (*Pool, error) {
	p, err := newPool(cfg)
	if err != nil {
		return nil, err
	}
	runCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	p.stop, p.stopFleet = stop, func() {}
	if err := p.start(ctx, runCtx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// start waits under ctx for engines that run under runCtx.
func (p *Pool) start(ctx, runCtx context.Context) error {
	started := make(chan error, len(p.cfg.Engines))
	for i, seat := range slices.Clone(p.roster.seats) {
		s := &supervisor{pool: p, engine: p.cfg.Engines[i], seat: seat, log: p.cfg.Logger.With(zap.String("engine", seat.name))}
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
	if p.cfg.Fleet == nil {
		return nil
	}
	stop, err := p.cfg.Fleet.Start(ctx, func(m Member) (func(), error) { return p.join(runCtx, m) })
	if err == nil {
		p.stopFleet = stop
	}
	return err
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
	p.roster = &roster{
		wait:     cfg.EngineWait,
		expire:   p.failIfExpired,
		resume:   p.cache.clear, // the same name may mean other weights now
		onChange: cfg.OnChange,
		served:   make(map[string]int),
		outages:  make(map[string]*outage),
	}
	for _, e := range cfg.Engines {
		p.roster.seats = append(p.roster.seats, &seat{name: e.Name()})
	}
	cfg.OnChange(p.roster.status())
	return p, nil
}

// Submit admits work for a model that an engine has offered. It blocks and fails as
// [scheduler.Scheduler.Admit] does. Cached sentences pass the queue by.
func (p *Pool) Submit(ctx context.Context, work Work) (*Ticket, error) {
	t, hits := p.newTicket(work)
	if len(t.sentences) > 0 {
		if err := p.queue.Admit(ctx, work.Terms, t.sentences); err != nil {
			return nil, err
		}
		p.failIfExpired(work.Model)
	}
	p.cache.countHits(len(hits))
	for _, h := range hits {
		work.Done(h.index, Outcome{Result: h.result})
	}
	return t, nil
}

// failIfExpired fails the model's waiting sentences if its outage has lasted too long.
// It follows both the expiry and every return to the queue, so none slips between.
func (p *Pool) failIfExpired(model string) {
	if !p.roster.expired(model) {
		return
	}
	err := fmt.Errorf("%w has served model %s for %v", ErrNoEngine, model, p.cfg.EngineWait)
	for _, s := range p.queue.Evict(model) {
		s.Value.ticket.end(s, Outcome{Result: Result{Err: err}})
	}
}

// Stats counts the sentences that wait and run.
func (p *Pool) Stats() scheduler.Stats { return p.queue.Stats() }

// CacheStats describes the cache.
func (p *Pool) CacheStats() CacheStats { return p.cache.status() }

// Status describes the engines: those of [Config.Engines] in order, and then the fleet's.
func (p *Pool) Status() []Status { return p.roster.status() }

// Close stops the engines and waits for them. Unfinished work gets no outcome.
func (p *Pool) Close() {
	p.stop()
	p.stopFleet()
	p.running.Wait()
	p.roster.close()
}
