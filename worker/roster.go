package worker

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Status describes one engine.
type Status struct {
	Name string
	// Remote is true for a member of the fleet.
	Remote bool
	// Live is false while the engine is being restarted, or a member is away. The other
	// fields then describe its last run. A member that is away is listed only while one of
	// its models has no other engine, and for at most [Config.EngineWait].
	Live          bool
	Slots         int
	ExpressSlots  int
	ReservedSlots int
	BusySlots     int
	Restarts      int
	Models        []Model
	// Backend and Kernel are as in the [Offer].
	Backend, Kernel string
}

// A roster knows which engines are up, and so which models have no slot.
type roster struct {
	wait     time.Duration      // how long an outage may last before expire is called
	expire   func(model string) // called without mu
	resume   func()             // called with mu, when an outage ends
	onChange func([]Status)     // called with mu, so that calls keep their order

	remote atomic.Int64 // the live members' slots

	mu      sync.RWMutex
	seats   []*seat            // the local engines, then the live members, then those that are away
	served  map[string]int     // by model: how many live engines it has
	outages map[string]*outage // by model: those that were served and are not
}

// A seat is one engine's place in the roster, whose lock guards it.
type seat struct {
	name     string
	load     func() (busySlots, restarts int) // nil for a local engine
	offer    Offer                            // the latest, kept while the engine is down
	life     *life                            // nil while the engine is down
	restarts int
}

func (s *seat) remote() bool { return s.load != nil }

func (s *seat) away() bool { return s.remote() && s.life == nil }

type outage struct {
	timer   *time.Timer
	expired bool
}

// up notes that a local engine is ready, or that a member has joined.
func (r *roster) up(s *seat, l *life) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.offer, s.life = l.offer, l
	if s.remote() {
		r.seats = append(r.seats, s)
		r.remote.Add(int64(s.offer.Slots))
	}
	for _, m := range s.offer.Models {
		r.served[m.Name]++
		if o := r.outages[m.Name]; o != nil {
			o.timer.Stop()
			delete(r.outages, m.Name)
			r.resume()
		}
	}
	r.changed()
}

func (r *roster) down(s *seat) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.life = nil
	s.restarts++
	if s.remote() {
		r.remote.Add(-int64(s.offer.Slots))
	}
	for _, m := range s.offer.Models {
		if r.served[m.Name]--; r.served[m.Name] == 0 {
			r.outages[m.Name] = r.beginOutage(m.Name)
		}
	}
	r.changed()
}

func (r *roster) beginOutage(model string) *outage {
	o := new(outage)
	o.timer = time.AfterFunc(r.wait, func() {
		r.mu.Lock()
		o.expired = true
		if slices.ContainsFunc(r.seats, (*seat).away) {
			r.changed()
		}
		r.mu.Unlock()
		r.expire(model)
	})
	return o
}

// changed forgets the members that nobody waits for, and tells of the rest.
func (r *roster) changed() {
	awaited := func(m Model) bool { return r.outages[m.Name] != nil && !r.outages[m.Name].expired }
	var present, away []*seat
	for _, s := range r.seats {
		if !s.away() {
			present = append(present, s)
		} else if slices.ContainsFunc(s.offer.Models, awaited) {
			away = append(away, s)
		}
	}
	r.seats = slices.Concat(present, away)
	r.onChange(r.statusLocked())
}

// expired reports whether the model has had no live slot for longer than r.wait.
func (r *roster) expired(model string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	o := r.outages[model]
	return o != nil && o.expired
}

func (r *roster) remoteSlots() int { return int(r.remote.Load()) }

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
	all := make([]Status, len(r.seats))
	for i, s := range r.seats {
		all[i] = s.status()
	}
	return all
}

func (s *seat) status() Status {
	status := Status{
		Name:          s.name,
		Remote:        s.remote(),
		Live:          s.life != nil,
		Slots:         s.offer.Slots,
		ExpressSlots:  s.offer.ExpressSlots,
		ReservedSlots: s.offer.ReservedSlots,
		Backend:       s.offer.Backend,
		Kernel:        s.offer.Kernel,
		Restarts:      s.restarts,
		Models:        s.offer.Models,
	}
	var busy int
	if s.remote() {
		busy, status.Restarts = s.load()
	} else if status.Live {
		busy = int(s.life.busy.Load())
	}
	if status.Live {
		status.BusySlots = busy
	}
	return status
}
