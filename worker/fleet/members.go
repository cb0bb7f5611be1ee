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

// members follows the engines that are present, and has each join the dispatcher's pool.
type members struct {
	d       *dispatcher
	join    func(worker.Member) (leave func(), err error)
	news    chan *nats.Msg     // what does not fit is said again a beat later
	present map[string]*member // by id; only watch uses it

	mu    sync.Mutex
	kinds map[string]*kind // those that have a member; only watch changes it
}

type member struct {
	latest atomic.Pointer[fleetv1.Presence]
	heard  time.Time
	leave  func()
}

type kind struct {
	offer     worker.Offer // with no slots
	members   int
	reserving int // the members that have reserved slots
}

func newMembers(d *dispatcher, join func(worker.Member) (func(), error)) *members {
	return &members{
		d: d, join: join, news: make(chan *nats.Msg, maxWorkers),
		present: make(map[string]*member), kinds: make(map[string]*kind),
	}
}

func (ms *members) watch(ctx context.Context) {
	swept := time.Now()
	for ticks := time.Tick(beat); ctx.Err() == nil; {
		select {
		case msg := <-ms.news:
			ms.hear(ctx, msg)
		case <-ticks:
			_ = ms.d.conn.Publish(ms.d.echoSubject(ms.d.id), nil) // a failure is what it is there to show
			ms.sweep(time.Since(swept) - beat)
			swept = time.Now()
		case <-ctx.Done():
		}
	}
}

// sweep removes the members that have been silent for a lease, less the time that this
// process has stood still.
func (ms *members) sweep(stalled time.Duration) {
	for id, m := range ms.present {
		if stalled > beat {
			m.heard = m.heard.Add(min(stalled, time.Since(m.heard)))
		}
		if time.Since(m.heard) > ms.d.lease {
			ms.d.log.Warn("worker fell silent", zap.String("engine", m.latest.Load().GetName()))
			ms.remove(id, ms.d.hearing.soundSince(m.heard))
		}
	}
}

func (ms *members) hear(ctx context.Context, msg *nats.Msg) {
	p := new(fleetv1.Presence)
	err := proto.Unmarshal(msg.Data, p)
	switch m := ms.present[p.GetId()]; {
	case err != nil:
	case m != nil && p.GetLeaving():
		ms.d.log.Info("worker left", zap.String("engine", p.GetName()))
		ms.remove(p.GetId(), false)
	case m != nil:
		m.heard = time.Now()
		m.latest.Store(p)
	case !p.GetLeaving():
		err = ms.add(ctx, p)
	}
	if err != nil {
		ms.d.complain(ctx, "a worker cannot join", err)
	}
}

func (ms *members) add(ctx context.Context, p *fleetv1.Presence) error {
	k, err := ms.kindOf(ctx, p)
	if err != nil {
		return err
	}
	m := &member{heard: time.Now()}
	m.latest.Store(p)
	joining := worker.Member{Name: p.GetName(), Offer: k.offer, Load: func() (int, int) {
		p := m.latest.Load()
		return int(p.GetBusySlots()), int(p.GetRestarts())
	}}
	joining.Send = func(ctx context.Context, a worker.Assignment) error { return ms.d.send(ctx, p.GetKind(), a) }
	joining.Slots, joining.ExpressSlots = int(p.GetSlots()), int(p.GetExpressSlots())
	joining.ReservedSlots = int(p.GetReservedSlots())
	joining.Backend, joining.Kernel = p.GetBackend(), p.GetKernel()

	ms.count(p, k, +1) // before its slots start, or they would find nobody there
	leave, err := ms.join(joining)
	if err != nil {
		ms.count(p, k, -1)
		return err
	}
	m.leave = func() {
		leave()
		ms.count(p, k, -1)
	}
	ms.present[p.GetId()] = m
	ms.d.log.Info("worker joined", zap.String("engine", p.GetName()), zap.Int("slots", joining.Slots))
	return nil
}

// kindOf asks the engine for its offer, unless one of its kind is present.
func (ms *members) kindOf(ctx context.Context, p *fleetv1.Presence) (*kind, error) {
	if k := ms.kinds[p.GetKind()]; k != nil {
		return k, nil
	}
	answer, err := ms.d.ask(ctx, ms.d.offerSubject(p.GetId()), nil)
	if err != nil {
		return nil, err
	}
	var ready enginev1.Ready
	if err := proto.Unmarshal(answer, &ready); err != nil {
		return nil, err
	}
	offer, err := wire.Offer(&ready)
	return &kind{offer: offer}, err
}

func (ms *members) remove(id string, died bool) {
	ms.d.mourn(id, died) // first, since an errand gives up as soon as its kind has gone
	ms.present[id].leave()
	delete(ms.present, id)
}

func (ms *members) count(p *fleetv1.Presence, k *kind, delta int) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	k.members += delta
	if p.GetReservedSlots() > 0 {
		k.reserving += delta
	}
	if name := p.GetKind(); k.members == 0 {
		delete(ms.kinds, name)
	} else if ms.kinds[name] == nil {
		ms.kinds[name] = k
		ms.d.store.changed.Notify()
	}
}

// serves reports whether an engine is present that takes batches from the queue.
func (ms *members) serves(q queue) bool {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	k := ms.kinds[q.kind]
	return k != nil && (q.class != classReserved || k.reserving > 0)
}

func (ms *members) kindNames() []string {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	return slices.Collect(maps.Keys(ms.kinds))
}
