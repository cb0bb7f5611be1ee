package fleet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// members tracks the engines that are present, and has each join the dispatcher's pool.
type members struct {
	d         *dispatcher
	join      func(worker.Member) (leave func(), err error)
	presences chan *nats.Msg // has no buffer, so that they wait in the subscription, which bounds their bytes

	mu   sync.Mutex
	byID map[string]*member // only watch changes it, and so watch reads it without mu
}

type member struct {
	kind     string
	offer    worker.Offer // shares its models with the other members of its kind
	latest   atomic.Pointer[fleetv1.Presence]
	lastSeen time.Time
	leave    func()
}

func (m *member) load() (busySlots, restarts int) {
	p := m.latest.Load()
	return int(p.GetBusySlots()), int(p.GetRestarts())
}

// err returns the reason that the engine has given for leaving, or nil.
func (m *member) err() error {
	if reason := m.latest.Load().GetConfigError(); reason != "" {
		return &worker.ConfigError{Reason: reason}
	}
	return nil
}

// passToWatch blocks until watch has taken a heartbeat, or ctx ends.
func (ms *members) passToWatch(ctx context.Context, msg *nats.Msg) {
	select {
	case ms.presences <- msg:
	case <-ctx.Done():
	}
}

// watch adds and removes members until ctx ends. It also sends the broker probe's echoes.
func (ms *members) watch(ctx context.Context) {
	swept := time.Now()
	ticks := time.Tick(heartbeat)
	for ctx.Err() == nil {
		select {
		case msg := <-ms.presences:
			err := panics.Catch(func() error { return ms.onPresence(ctx, msg) })
			if err != nil {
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
	for id, m := range ms.byID {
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
	m := ms.byID[p.GetId()]
	switch {
	case m != nil && p.GetLeaving():
		m.latest.Store(p)
		ms.d.log.Info("worker left", zap.String("engine", p.GetName()), zap.Error(m.err()))
		ms.remove(p.GetId(), false)
		if m.err() != nil {
			ms.d.takeBackFrom(p.GetId())
		}
	case m != nil:
		m.lastSeen = time.Now()
		m.latest.Store(p)
	case !p.GetLeaving():
		return ms.add(ctx, p)
	}
	return nil
}

func (ms *members) add(ctx context.Context, p *fleetv1.Presence) error {
	offer, err := ms.offerOfKind(ctx, p)
	if err != nil {
		return err
	}
	offer.Slots = int(p.GetSlots())
	offer.ExpressSlots = int(p.GetExpressSlots())
	offer.ReservedSlots = int(p.GetReservedSlots())
	offer.Backend = p.GetBackend()
	offer.Kernel = p.GetKernel()
	offer.Fetch = func(ctx context.Context, model string) (worker.Model, error) {
		return ms.d.fetch(ctx, p.GetId(), model)
	}
	m := &member{kind: p.GetKind(), offer: offer, lastSeen: time.Now()}
	m.latest.Store(p)

	// It is listed before its slots start, or their batches would find no engine of their kind.
	isNewKind := ms.find(queue{m.kind, classOther}) == nil
	ms.mu.Lock()
	ms.byID[p.GetId()] = m
	ms.mu.Unlock()
	if isNewKind {
		ms.d.stream.newKind.Notify()
	}
	send := func(ctx context.Context, a worker.Assignment) error { return ms.d.send(ctx, m.kind, a) }
	defer func() {
		if m.leave == nil { // It was refused, or joining panicked.
			ms.unlist(p.GetId())
		}
	}()
	m.leave, err = ms.join(worker.Member{Name: p.GetName(), Offer: offer, Send: send, Load: m.load, Err: m.err})
	if err != nil {
		return err
	}
	ms.d.log.Info("worker joined", zap.String("engine", p.GetName()), zap.Int("slots", offer.Slots))
	return nil
}

// offerOfKind returns the offer of a member of the engine's kind. If there is none, it asks the engine.
func (ms *members) offerOfKind(ctx context.Context, p *fleetv1.Presence) (worker.Offer, error) {
	if m := ms.find(queue{p.GetKind(), classOther}); m != nil {
		return m.offer, nil
	}
	var ready enginev1.Ready
	if err := ms.d.request(ctx, ms.d.offerSubject(p.GetId()), nil, &ready); err != nil {
		return worker.Offer{}, err
	}
	return wire.Offer(&ready)
}

func (ms *members) remove(id string, died bool) {
	// The batches are told first, because one gives up as soon as its kind has no member.
	ms.d.onWorkerLost(id, died)
	ms.byID[id].leave()
	ms.unlist(id)
}

func (ms *members) unlist(id string) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	delete(ms.byID, id)
}

// find returns a member that takes batches from the queue, or nil if there is none.
func (ms *members) find(q queue) *member {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.byID {
		if m.kind == q.kind && (q.class != classReserved || m.offer.ReservedSlots > 0) {
			return m
		}
	}
	return nil
}

// kinds returns the set of the members' kinds.
func (ms *members) kinds() map[string]bool {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	kinds := make(map[string]bool)
	for _, m := range ms.byID {
		kinds[m.kind] = true
	}
	return kinds
}
