package worker

import (
	"slices"
	"sync"
	"time"
)

// Status describes one engine.
type Status struct {
	Name string
	// Live is false while the engine is being restarted. The other fields then
	// describe its last run.
	Live         bool
	Slots        int
	ExpressSlots int
	BusySlots    int
	Restarts     int
	Models       []Model
}

// A roster knows which engines are up, and so which models have no slot.
type roster struct {
	wait     time.Duration      // how long an outage may last before expire is called
	expire   func(model string) // called without mu
	onChange func([]Status)     // called with mu, so that calls keep their order

	mu          sync.RWMutex
	supervisors []*supervisor
	outages     map[string]*outage // by model: those that were served and have no live slot
}

type outage struct {
	timer   *time.Timer
	expired bool
}

func (r *roster) up(s *supervisor, l *life) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.offer, s.life = l.offer, l
	for _, m := range s.offer.Models {
		if o := r.outages[m.Name]; o != nil {
			o.timer.Stop()
			delete(r.outages, m.Name)
		}
	}
	r.onChange(r.statusLocked())
}

func (r *roster) down(s *supervisor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.life = nil
	s.restarts++
	for _, m := range s.offer.Models {
		if r.outages[m.Name] == nil && !r.served(m.Name) {
			o := new(outage)
			o.timer = time.AfterFunc(r.wait, func() {
				r.mu.Lock()
				o.expired = r.outages[m.Name] == o
				r.mu.Unlock()
				r.expire(m.Name)
			})
			r.outages[m.Name] = o
		}
	}
	r.onChange(r.statusLocked())
}

func (r *roster) served(model string) bool {
	return slices.ContainsFunc(r.supervisors, func(s *supervisor) bool {
		return s.life != nil && slices.Contains(modelNames(s.offer.Models), model)
	})
}

// expired reports whether the model has had no live slot for longer than r.wait.
func (r *roster) expired(model string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	o := r.outages[model]
	return o != nil && o.expired
}

// close stops the outages' timers. No engine may be running.
func (r *roster) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, o := range r.outages {
		o.timer.Stop()
	}
}

func (r *roster) status() []Status {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.statusLocked()
}

func (r *roster) statusLocked() []Status {
	all := make([]Status, len(r.supervisors))
	for i, s := range r.supervisors {
		all[i] = Status{
			Name:         s.engine.Name(),
			Live:         s.life != nil,
			Slots:        s.offer.Slots,
			ExpressSlots: s.offer.ExpressSlots,
			Restarts:     s.restarts,
			Models:       s.offer.Models,
		}
		if s.life != nil {
			all[i].BusySlots = int(s.life.busy.Load())
		}
	}
	return all
}
