package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// members tracks the engines that are present, and has each join the dispatcher's pool.
type members struct {
	d         *dispatcher
	join      func(worker.Member) (leave func(), err error)
	presences chan *nats.Msg     // one that does not fit is dropped, and comes again with the next heartbeat
	present   map[string]*member // by id; only watch uses it

	mu    sync.Mutex
	kinds map[string]*kind // those that have a member; only watch changes it
}

type member struct {
	latest   atomic.Pointer[fleetv1.Presence]
	lastSeen time.Time
	leave    func()
}

func (m *member) load() (busySlots, restarts int) {
	p := m.latest.Load()
	return int(p.GetBusySlots()), int(p.GetRestarts())
}

// A kind is the engines that can run each other's batches.
type kind struct {
	offer        worker.Offer // with no slots
	members      int
	withReserved int // the members that have reserved slots
}

func newMembers(d *dispatcher, join func(worker.Member) (func(), error)) *members {
	return &members{
		d:         d,
		join:      join,
		presences: make(chan *nats.Msg, maxWorkers),
		present:   make(map[string]*member),
		kinds:     make(map[string]*kind),
	}
}

// watch adds and removes members until ctx ends. It also sends the broker probe's echoes.
func (ms *members) watch(ctx context.Context) {
	swept := time.Now()
	ticks := time.Tick(heartbeat)
	for ctx.Err() == nil {
		select {
		case msg := <-ms.presences:
			if err := ms.onPresence(ctx, msg); err != nil {
				ms.d.warnThrottled(ctx, "a worker cannot join", err)
			}
		case <-ticks:
			_ = ms.d.conn.Publish(ms.d.echoSubject(ms.d.id), nil) // The probe sees a failure as a missing echo.
			ms.sweep(time.Since(swept) - heartbeat)
			swept = time.Now()
		case <-ctx.Done():
		}
	}
}

// sweep removes the members that have been silent for a lease. The time for which this
// process was stalled does not count.
func (ms *members) sweep(stalled time.Duration) {
	for id, m := range ms.present {
		if stalled > heartbeat {
			m.lastSeen = m.lastSeen.Add(min(stalled, time.Since(m.lastSeen)))
		}
		if time.Since(m.lastSeen) > ms.d.lease {
			ms.d.log.Warn("worker fell silent", zap.String("engine", m.latest.Load().GetName()))
			ms.remove(id, ms.d.probe.healthySince(m.lastSeen))
		}
	}
}

// onPresence handles a worker's heartbeat, which may be its first or its last.
func (ms *members) onPresence(ctx context.Context, msg *nats.Msg) error {
	p := new(fleetv1.Presence)
	if err := proto.Unmarshal(msg.Data, p); err != nil {
		return err
	}
	m := ms.present[p.GetId()]
	switch {
	case m != nil && p.GetLeaving():
		ms.d.log.Info("worker left", zap.String("engine", p.GetName()))
		ms.remove(p.GetId(), false)
	case m != nil:
		m.lastSeen = time.Now()
		m.latest.Store(p)
	case !p.GetLeaving():
		return ms.add(ctx, p)
	}
	return nil
}

func (ms *members) add(ctx context.Context, p *fleetv1.Presence) error {
	k, err := ms.kindOf(ctx, p)
	if err != nil {
		return err
	}
	m := &member{lastSeen: time.Now()}
	m.latest.Store(p)
	offer := k.offer
	offer.Slots = int(p.GetSlots())
	offer.ExpressSlots = int(p.GetExpressSlots())
	offer.ReservedSlots = int(p.GetReservedSlots())
	offer.Backend = p.GetBackend()
	offer.Kernel = p.GetKernel()
	send := func(ctx context.Context, a worker.Assignment) error { return ms.d.send(ctx, p.GetKind(), a) }

	// It is counted before its slots start, or their batches would find no engine of their kind.
	ms.count(p, k, +1)
	leave, err := ms.join(worker.Member{Name: p.GetName(), Offer: offer, Send: send, Load: m.load})
	if err != nil {
		ms.count(p, k, -1)
		return err
	}
	m.leave = func() {
		leave()
		ms.count(p, k, -1)
	}
	ms.present[p.GetId()] = m
	ms.d.log.Info("worker joined", zap.String("engine", p.GetName()), zap.Int("slots", offer.Slots))
	return nil
}

// kindOf asks the engine for its offer, unless one of its kind is present.
func (ms *members) kindOf(ctx context.Context, p *fleetv1.Presence) (*kind, error) {
	if k := ms.kinds[p.GetKind()]; k != nil {
		return k, nil
	}
	reply, err := ms.d.request(ctx, ms.d.offerSubject(p.GetId()), nil)
	if err != nil {
		return nil, err
	}
	var ready enginev1.Ready
	if err := proto.Unmarshal(reply, &ready); err != nil {
		return nil, err
	}
	offer, err := wire.Offer(&ready)
	return &kind{offer: offer}, err
}

func (ms *members) remove(id string, died bool) {
	// The batches are told first, because one gives up as soon as its kind has no member.
	ms.d.onWorkerLost(id, died)
	ms.present[id].leave()
	delete(ms.present, id)
}

// count adds delta to the kind's members. A kind is listed while it has any.
func (ms *members) count(p *fleetv1.Presence, k *kind, delta int) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	k.members += delta
	if p.GetReservedSlots() > 0 {
		k.withReserved += delta
	}
	if name := p.GetKind(); k.members == 0 {
		delete(ms.kinds, name)
	} else if ms.kinds[name] == nil {
		ms.kinds[name] = k
		ms.d.stream.newKind.Notify()
	}
}

// serves reports whether an engine is present that takes batches from the queue.
func (ms *members) serves(q queue) bool {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	k := ms.kinds[q.kind]
	return k != nil && (q.class != classReserved || k.withReserved > 0)
}

func (ms *members) kindNames() []string {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	return slices.Collect(maps.Keys(ms.kinds))
}
