package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"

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
	capacity *capacity

	nextRun atomic.Pointer[engineRun] // the latest run, until serve takes it
	started wake.Signal
}

// An engineRun is one run of a hosted engine with one offer, as the fleet sees it. Each model that
// the engine fetches changes its offer, and so starts another.
type engineRun struct {
	ctx      context.Context   // ends with the run
	offer    []byte            // an encoded Ready message with no slots, backend or kernel
	slots    map[class]int     // how many each class may use
	presence *fleetv1.Presence // its heartbeat, whose changing figures announce fills in
}

func startHostedEngine(ctx context.Context, w *Worker, engine worker.Engine) (e *hostedEngine, err error) {
	e = &hostedEngine{
		Engine: engine, worker: w, id: rand.Text(), name: w.nameFor(engine), capacity: newCapacity(), started: wake.NewSignal(),
	}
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
	err := e.Engine.Run(ctx, func(offer worker.Offer) {
		run, err := e.newRun(ctx, offer)
		if err != nil {
			end(err)
			return
		}
		offer.Fetch = e.announceFetches(ctx, offer)
		// This comes first, so that it cannot replace the offer that follows a quick fetch.
		e.setNextRun(run)
		ready(offer)
	})
	err = cmp.Or(context.Cause(ctx), err)
	end(err) // The last heartbeat reads the cause.
	return err
}

func (e *hostedEngine) setNextRun(run *engineRun) {
	e.nextRun.Store(run)
	e.started.Notify()
}

func (e *hostedEngine) newRun(ctx context.Context, offer worker.Offer) (*engineRun, error) {
	ready := wire.Ready(offer)
	presence := &fleetv1.Presence{
		Name:          e.name,
		Slots:         ready.GetSlots(),
		ExpressSlots:  ready.GetExpressSlots(),
		ReservedSlots: ready.GetReservedSlots(),
		Backend:       strings.ToValidUTF8(offer.Backend, "?"),
		Kernel:        strings.ToValidUTF8(offer.Kernel, "?"),
	}
	// These are left out of the digest, because engines that differ only in them are of one kind.
	ready.Slots, ready.ExpressSlots, ready.ReservedSlots = 0, 0, 0
	ready.Backend, ready.Kernel = "", ""
	encoded, err := proto.Marshal(ready)
	if err != nil {
		return nil, err
	}
	if len(encoded) > e.worker.payloadBytes() {
		return nil, fmt.Errorf("the list of its models has %d bytes, and the broker's max_payload is %d",
			len(encoded), e.worker.conn.MaxPayload())
	}
	digest := sha256.Sum256(encoded)
	presence.Kind = hex.EncodeToString(digest[:12])
	presence.Id = e.id + "-" + presence.GetKind()
	slots := map[class]int{
		classUrgent:   offer.Slots + offer.ExpressSlots + offer.ReservedSlots,
		classReserved: offer.ReservedSlots,
		classOther:    offer.Slots,
	}
	return &engineRun{ctx: ctx, offer: encoded, slots: slots, presence: presence}, nil
}

// serve serves each of the engine's runs, until the worker takes no more batches.
func (e *hostedEngine) serve() {
	for {
		select {
		case <-e.started:
			var previous *engineRun
			for run := e.nextRun.Swap(nil); run != nil; {
				previous, run = run, e.serveRun(run, previous)
			}
			if previous != nil {
				e.announce(previous, true)
			}
		case <-e.worker.accepting.Done():
			return
		}
	}
}

// serveRun sends the engine's heartbeats, and pulls its batches, until the run ends or a fetch
// replaces it. It returns that replacement, or nil. The run that this one replaces, if any, leaves
// only once this one has joined, so that the dispatchers see no outage.
func (e *hostedEngine) serveRun(run, replaced *engineRun) *engineRun {
	ctx, stop := context.WithCancel(e.worker.accepting)
	defer stop()
	defer context.AfterFunc(run.ctx, stop)()

	unsubscribe, err := e.subscribe(run)
	if err == nil {
		defer unsubscribe()
		e.announce(run, false)
	}
	if replaced != nil {
		e.announce(replaced, true)
	}
	if err != nil {
		e.worker.log.Error("the engine cannot join the fleet", zap.String("engine", e.Name()), zap.Error(err))
		return nil
	}

	e.capacity.resize(run.slots)
	for _, c := range []class{classUrgent, classReserved, classOther} {
		e.worker.busy.Go(func() { e.pull(ctx, run, c) })
	}
	for sleepHeartbeat(ctx) {
		next := e.nextRun.Load()
		if next != nil && next.ctx == run.ctx && e.nextRun.CompareAndSwap(next, nil) {
			return next
		}
		e.announce(run, false)
	}
	return nil
}

// subscribe answers the dispatchers' requests to a run.
func (e *hostedEngine) subscribe(run *engineRun) (unsubscribe func(), err error) {
	id := run.presence.GetId()
	offers, offersErr := e.worker.subscribe(e.worker.offerSubject(id), func(msg *nats.Msg) { _ = msg.Respond(run.offer) })
	fetches, fetchesErr := e.worker.subscribe(e.worker.fetchSubject(id), e.onFetch)
	unsubscribe = func() {
		// These fail only if there is nothing to end.
		_ = offers.Unsubscribe()
		_ = fetches.Unsubscribe()
	}
	err = cmp.Or(offersErr, fetchesErr)
	if err != nil {
		unsubscribe()
	}
	return unsubscribe, err
}

func (e *hostedEngine) announce(run *engineRun, leaving bool) {
	status := e.pool.Status()[0]
	run.presence.BusySlots = uint32(status.BusySlots)
	run.presence.Restarts = uint32(status.Restarts)
	run.presence.Leaving = leaving
	if failure, ok := errors.AsType[*worker.ConfigError](context.Cause(run.ctx)); ok {
		run.presence.ConfigError = strings.ToValidUTF8(failure.Reason, "?")
	}
	message, _ := proto.Marshal(run.presence)                      // Only invalid UTF-8 would fail.
	_ = e.worker.conn.Publish(e.worker.presenceSubject(), message) // The lease allows for a lost heartbeat.
}
