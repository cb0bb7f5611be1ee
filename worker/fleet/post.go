package fleet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/internal/wake"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// A post is one of a worker's engines, in a pool of its own that supervises it.
type post struct {
	worker.Engine
	w        *Worker
	id, name string
	pool     *worker.Pool
	room     room

	next    atomic.Pointer[shift] // that of the engine's latest run, until keep takes it
	started wake.Signal
}

// A shift is one run of a post's engine.
type shift struct {
	ctx      context.Context // ends with the run
	id, kind string
	offer    []byte // a Ready with no slots, backend or kernel
	slots    slotCounts

	backend, kernel string
}

func startPost(ctx context.Context, w *Worker, engine worker.Engine) (p *post, err error) {
	p = &post{Engine: engine, w: w, id: rand.Text(), name: w.nameFor(engine), started: wake.NewSignal()}
	p.room.held = make(map[class]int)
	// It has no cache: only a dispatcher knows whose a sentence is.
	p.pool, err = worker.Start(ctx, worker.Config{
		Engines:      []worker.Engine{p},
		Queue:        scheduler.Config{MaxQueued: math.MaxInt32}, // the room bounds it
		BatchTimeout: w.cfg.BatchTimeout,
		EngineWait:   w.cfg.EngineWait,
		Logger:       w.log,
	})
	return p, err
}

// Run runs the engine, and begins a shift once it is ready.
func (p *post) Run(ctx context.Context, ready func(worker.Offer)) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var unfit atomic.Bool
	err := p.Engine.Run(ctx, func(offer worker.Offer) {
		s, err := p.newShift(ctx, offer)
		if err != nil {
			unfit.Store(true)
			end(err)
			return
		}
		ready(offer)
		p.next.Store(s)
		p.started.Notify()
	})
	if unfit.Load() {
		return context.Cause(ctx)
	}
	return err
}

func (p *post) newShift(ctx context.Context, offer worker.Offer) (*shift, error) {
	s := &shift{
		ctx:     ctx,
		slots:   slotCounts{ordinary: offer.Slots, express: offer.ExpressSlots, reserved: offer.ReservedSlots},
		backend: strings.ToValidUTF8(offer.Backend, "?"),
		kernel:  strings.ToValidUTF8(offer.Kernel, "?"),
	}
	// These are left out of the digest, because engines that differ only in them are of one kind.
	offer.Slots, offer.ExpressSlots, offer.ReservedSlots = 0, 0, 0
	offer.Backend, offer.Kernel = "", ""
	var err error
	if s.offer, err = proto.Marshal(wire.Ready(offer)); err != nil {
		return nil, err
	}
	if len(s.offer) > p.w.payloadBytes() {
		return nil, fmt.Errorf("the list of its models has %d bytes, and the broker's max_payload is %d", len(s.offer), p.w.conn.MaxPayload())
	}
	digest := sha256.Sum256(s.offer)
	s.kind = hex.EncodeToString(digest[:12])
	s.id = p.id + "-" + s.kind
	return s, nil
}

// keep works each shift, until the worker takes no more batches.
func (p *post) keep() {
	for {
		select {
		case <-p.started:
			if s := p.next.Swap(nil); s != nil {
				p.work(s)
			}
		case <-p.w.open.Done():
			return
		}
	}
}

// work has the engine present in the fleet, and pulls its batches, until the shift ends.
func (p *post) work(s *shift) {
	ctx, stop := context.WithCancel(p.w.open)
	defer stop()
	defer context.AfterFunc(s.ctx, stop)()

	asked, err := p.w.conn.Subscribe(p.w.offerSubject(s.id), func(msg *nats.Msg) { _ = msg.Respond(s.offer) })
	if err != nil {
		p.w.log.Error("the engine cannot join the fleet", zap.String("engine", p.Name()), zap.Error(err))
		return
	}
	defer asked.Unsubscribe() //nolint:errcheck // It fails only if the connection has closed.

	p.room.resize(s.slots)
	for _, c := range []class{classUrgent, classReserved, classOther} {
		p.w.busy.Go(func() { p.pull(ctx, s, c) })
	}
	for ticks := time.Tick(beat); ctx.Err() == nil; {
		p.announce(s, false)
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	p.announce(s, true)
}

func (p *post) announce(s *shift, leaving bool) {
	status := p.pool.Status()[0]
	message, _ := proto.Marshal(&fleetv1.Presence{ // only invalid UTF-8 would fail
		Id:            s.id,
		Name:          p.name,
		Kind:          s.kind,
		Slots:         uint32(s.slots.ordinary),
		ExpressSlots:  uint32(s.slots.express),
		ReservedSlots: uint32(s.slots.reserved),
		Backend:       s.backend,
		Kernel:        s.kernel,
		BusySlots:     uint32(status.BusySlots),
		Restarts:      uint32(status.Restarts),
		Leaving:       leaving,
	})
	_ = p.w.conn.Publish(p.w.presenceSubject(), message) // a lost one is silence, which the lease allows for
}
