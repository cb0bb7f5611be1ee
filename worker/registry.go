package worker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A registry knows which engines are up, and so which models have no slot.
type registry struct {
	outageLimit time.Duration      // how long an outage may last before it expires
	onExpire    func(model string) // called without mu, when an outage expires
	onRecover   func()             // called with mu, when an outage ends
	onChange    func([]Status)     // called with mu, so that calls keep their order

	mu      sync.RWMutex
	engines []*engineState     // in the order in which they came, but with the removed ones last
	served  map[string]int     // by model: how many live engines it has
	outages map[string]*outage // by model: those that were served and no longer are
	// fetchers has, by model, those of the live engines for which it is missing. The slices
	// are replaced and never changed.
	fetchers map[string][]*fetcher
}

// An engineState is one engine's entry in the registry, whose lock guards it.
type engineState struct {
	status  Status
	load    func(*Status) // fills in the figures that change as the engine works; nil while it is down
	removed bool
}

func (e *engineState) currentStatus() Status {
	status := e.status
	if status.Live {
		e.load(&status)
	}
	return status
}

// An outage is a time in which a model has no live engine.
type outage struct {
	timer   *time.Timer
	expired bool
	cause   *ConfigError // nil unless the latest failure of one of the model's engines was of that kind
}

// markUp records that an engine is ready, and lists it if it is new.
func (r *registry) markUp(e *engineState, offer Offer, f *fetcher, load func(*Status)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.engines, e) {
		r.engines = append(r.engines, e)
	}
	e.load = load
	e.status.Live = true
	e.status.Slots = offer.Slots
	e.status.ExpressSlots = offer.ExpressSlots
	e.status.ReservedSlots = offer.ReservedSlots
	e.status.Models = offer.Models
	e.status.Backend = offer.Backend
	e.status.Kernel = offer.Kernel
	for _, m := range offer.Models {
		r.served[m.Name]++
		if m.Missing {
			r.fetchers[m.Name] = append(slices.Clone(r.fetchers[m.Name]), f)
		}
		if o := r.outages[m.Name]; o != nil {
			o.timer.Stop()
			delete(r.outages, m.Name)
			r.onRecover()
		}
	}
	r.changed()
}

// markFetched records that a fetcher's engine has got a model, unless its run has ended.
func (r *registry) markFetched(f *fetcher, model Model) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.fetchers[model.Name], f) {
		return
	}
	r.dropFetcher(f.engine, model.Name)
	models := slices.Clone(f.engine.status.Models) // Earlier statuses share the old slice.
	models[slices.IndexFunc(models, func(m Model) bool { return m.Name == model.Name })] = model
	f.engine.status.Models = models
	r.changed()
}

func (r *registry) dropFetcher(e *engineState, model string) {
	r.fetchers[model] = slices.DeleteFunc(slices.Clone(r.fetchers[model]), func(f *fetcher) bool { return f.engine == e })
}

// fetchersOf returns the fetchers of the live engines for which a model is missing.
func (r *registry) fetchersOf(model string) []*fetcher {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.fetchers[model]
}

// fetchFailure returns why a model is missing, if each of its live engines has failed to fetch it.
func (r *registry) fetchFailure(model string) (err error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if len(r.fetchers[model]) < r.served[model] {
		return nil
	}
	for _, f := range r.fetchers[model] {
		err = f.failure(model)
		if err == nil {
			return nil
		}
	}
	return err
}

// fetching returns the models that a live engine is fetching, sorted by name.
func (r *registry) fetching() (models []Model) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for name, fetchers := range r.fetchers {
		i := slices.IndexFunc(fetchers, func(f *fetcher) bool { return f.isFetching(name) })
		if i >= 0 {
			offered := fetchers[i].engine.status.Models
			models = append(models, offered[slices.IndexFunc(offered, func(m Model) bool { return m.Name == name })])
		}
	}
	slices.SortFunc(models, func(a, b Model) int { return cmp.Compare(a.Name, b.Name) })
	return models
}

// markDown records that an engine has stopped, and will be restarted.
func (r *registry) markDown(e *engineState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopServing(e)
	e.status.Restarts++
	r.changed()
}

// remove records that an engine has gone for good. It stays listed while sentences may still
// wait for one of its models.
func (r *registry) remove(e *engineState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopServing(e)
	e.removed = true
	r.changed()
}

// stopServing keeps the engine's last status, and begins an outage for each model that has no other engine.
func (r *registry) stopServing(e *engineState) {
	e.status = e.currentStatus()
	e.status.Live = false
	e.status.BusySlots = 0
	e.load = nil
	for _, m := range e.status.Models {
		if m.Missing {
			r.dropFetcher(e, m.Name)
		}
		r.served[m.Name]--
		if r.served[m.Name] == 0 {
			r.outages[m.Name] = r.beginOutage(m.Name)
		}
	}
}

func (r *registry) beginOutage(model string) *outage {
	o := new(outage)
	o.timer = time.AfterFunc(r.outageLimit, func() {
		r.mu.Lock()
		o.expired = true
		if slices.ContainsFunc(r.engines, func(e *engineState) bool { return e.removed }) {
			r.changed()
		}
		r.mu.Unlock()
		r.onExpire(model)
	})
	return o
}

// changed drops the removed engines whose models nobody waits for, and calls onChange.
func (r *registry) changed() {
	awaited := func(m Model) bool { return r.outages[m.Name] != nil && !r.outages[m.Name].expired }
	var present, removed []*engineState
	for _, e := range r.engines {
		if !e.removed {
			present = append(present, e)
		} else if slices.ContainsFunc(e.status.Models, awaited) {
			removed = append(removed, e)
		}
	}
	r.engines = slices.Concat(present, removed)
	r.onChange(r.statusLocked())
}

// recordFailure keeps why an engine has stopped or has not started again, for each of its models
// that has no other engine. It returns the engine's models.
func (r *registry) recordFailure(e *engineState, err error) []Model {
	r.mu.Lock()
	defer r.mu.Unlock()
	cause, _ := errors.AsType[*ConfigError](err)
	for _, m := range e.status.Models {
		if o := r.outages[m.Name]; o != nil {
			o.cause = cause
		}
	}
	return e.status.Models
}

// outageError returns why the model's sentences should not wait for an engine, or nil if they should.
func (r *registry) outageError(model string) error {
	r.mu.RLock()
	defer r.mu.RUnlock()
	o := r.outages[model]
	switch {
	case o != nil && o.cause != nil:
		return fmt.Errorf("%w can work: %w", ErrNoEngine, o.cause)
	case o != nil && o.expired:
		return fmt.Errorf("%w has served model %s for %v", ErrNoEngine, model, r.outageLimit)
	}
	return nil
}

// close stops the outages' timers. No engine may be running.
func (r *registry) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, o := range r.outages {
		o.timer.Stop()
	}
}

func (r *registry) status() []Status {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.statusLocked()
}

func (r *registry) statusLocked() []Status {
	all := make([]Status, len(r.engines))
	for i, e := range r.engines {
		all[i] = e.currentStatus()
	}
	return all
}
