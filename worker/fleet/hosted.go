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

// A hostedEngine is one of a worker's engines. It runs in a pool of its own, which supervises it.
type hostedEngine struct {
	worker.Engine
	worker   *Worker
	id, name string
	pool     *worker.Pool
	capacity capacity

	nextRun atomic.Pointer[engineRun] // the latest run, until serve takes it
	started wake.Signal
}

// An engineRun is one run of a hosted engine, as the fleet sees it.
type engineRun struct {
	ctx      context.Context // ends with the run
	id, kind string
	offer    []byte // an encoded Ready message with no slots, backend or kernel
	slots    slotCounts

	backend, kernel string
}

func startHostedEngine(ctx context.Context, w *Worker, engine worker.Engine) (e *hostedEngine, err error) {
	e = &hostedEngine{Engine: engine, worker: w, id: rand.Text(), name: w.nameFor(engine), started: wake.NewSignal()}
	e.capacity.held = make(map[class]int)
	// The pool has no cache, because only a dispatcher knows who owns a sentence.
	e.pool, err = worker.Start(ctx, worker.Config{
		Engines:      []worker.Engine{e},
		Queue:        scheduler.Config{MaxQueued: math.MaxInt32}, // The engine's capacity bounds it.
		BatchTimeout: w.cfg.BatchTimeout,
		EngineWait:   w.cfg.EngineWait,
		Logger:       w.log,
	})
	return e, err
}

// Run runs the engine, and tells serve once it is ready.
func (e *hostedEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var badOffer atomic.Bool
	err := e.Engine.Run(ctx, func(offer worker.Offer) {
		run, err := e.newRun(ctx, offer)
		if err != nil {
			badOffer.Store(true)
			end(err)
			return
		}
		ready(offer)
		e.nextRun.Store(run)
		e.started.Notify()
	})
	if badOffer.Load() {
		return context.Cause(ctx)
	}
	return err
}

func (e *hostedEngine) newRun(ctx context.Context, offer worker.Offer) (*engineRun, error) {
	run := &engineRun{
		ctx:     ctx,
		slots:   slotCounts{ordinary: offer.Slots, express: offer.ExpressSlots, reserved: offer.ReservedSlots},
		backend: strings.ToValidUTF8(offer.Backend, "?"),
		kernel:  strings.ToValidUTF8(offer.Kernel, "?"),
	}
	// These are left out of the digest, because engines that differ only in them are of one kind.
	offer.Slots, offer.ExpressSlots, offer.ReservedSlots = 0, 0, 0
	offer.Backend, offer.Kernel = "", ""
	var err error
	run.offer, err = proto.Marshal(wire.Ready(offer))
	if err != nil {
		return nil, err
	}
	if len(run.offer) > e.worker.payloadBytes() {
		return nil, fmt.Errorf("the list of its models has %d bytes, and the broker's max_payload is %d",
			len(run.offer), e.worker.conn.MaxPayload())
	}
	digest := sha256.Sum256(run.offer)
	run.kind = hex.EncodeToString(digest[:12])
	run.id = e.id + "-" + run.kind
	return run, nil
}

// serve serves each of the engine's runs, until the worker takes no more batches.
func (e *hostedEngine) serve() {
	for {
		select {
		case <-e.started:
			if run := e.nextRun.Swap(nil); run != nil {
				e.serveRun(run)
			}
		case <-e.worker.accepting.Done():
			return
		}
	}
}

// serveRun sends the engine's heartbeats, and pulls its batches, until the run ends.
func (e *hostedEngine) serveRun(run *engineRun) {
	ctx, stop := context.WithCancel(e.worker.accepting)
	defer stop()
	defer context.AfterFunc(run.ctx, stop)()

	offerRequests, err := e.worker.conn.Subscribe(e.worker.offerSubject(run.id), func(msg *nats.Msg) { _ = msg.Respond(run.offer) })
	if err != nil {
		e.worker.log.Error("the engine cannot join the fleet", zap.String("engine", e.Name()), zap.Error(err))
		return
	}
	defer offerRequests.Unsubscribe() //nolint:errcheck // It fails only if the connection has closed.

	e.capacity.resize(run.slots)
	for _, c := range []class{classUrgent, classReserved, classOther} {
		e.worker.busy.Go(func() { e.pull(ctx, run, c) })
	}
	ticks := time.Tick(heartbeat)
	for ctx.Err() == nil {
		e.announce(run, false)
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	e.announce(run, true)
}

func (e *hostedEngine) announce(run *engineRun, leaving bool) {
	status := e.pool.Status()[0]
	message, _ := proto.Marshal(&fleetv1.Presence{ // Only invalid UTF-8 would fail.
		Id:            run.id,
		Name:          e.name,
		Kind:          run.kind,
		Slots:         uint32(run.slots.ordinary),
		ExpressSlots:  uint32(run.slots.express),
		ReservedSlots: uint32(run.slots.reserved),
		Backend:       run.backend,
		Kernel:        run.kernel,
		BusySlots:     uint32(status.BusySlots),
		Restarts:      uint32(status.Restarts),
		Leaving:       leaving,
	})
	_ = e.worker.conn.Publish(e.worker.presenceSubject(), message) // The lease allows for a lost heartbeat.
}
