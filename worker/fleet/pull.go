package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/wake"
)

// pullWait is how long a pull stays open, and so how long a stop may take. A pull is never
// cancelled, because a batch that was already on its way to it would be stuck for a lease.
const pullWait = time.Second

// pull takes batches of one class, one at a time and only while a slot is free, until ctx ends.
func (e *hostedEngine) pull(ctx context.Context, run *engineRun, c class) {
	from := &queueReader{brokerClient: e.worker.brokerClient, queue: queue{run.presence.GetKind(), c}}
	for e.capacity.waitForSlot(ctx, c) {
		err := panics.Catch(func() error {
			msg, err := e.fetch(ctx, from)
			if msg != nil {
				e.startAttempt(ctx, run, msg, c)
			}
			return err
		})
		if err != nil {
			e.worker.logPullError(ctx, err)
			sleepHeartbeat(ctx)
		}
	}
}

// fetch returns the queue's next batch, or nil if none comes within pullWait.
//
// Urgent batches go first, but one pull cannot wait on several queues. So the other pulls
// start only while the urgent one waits on a queue that it has found empty.
func (e *hostedEngine) fetch(ctx context.Context, from *queueReader) (jetstream.Msg, error) {
	if from.class == classUrgent {
		if msg, err := from.next(ctx, false); msg != nil || err != nil {
			return msg, err
		}
		e.capacity.countUrgentPull(+1)
		defer e.capacity.countUrgentPull(-1)
	}
	return from.next(ctx, true)
}

// startAttempt starts an attempt at a batch, or hands it back.
func (e *hostedEngine) startAttempt(ctx context.Context, run *engineRun, msg jetstream.Msg, c class) {
	a := &attempt{engine: e, engineID: run.presence.GetId(), msg: msg, class: c, reportDue: wake.NewSignal()}
	switch {
	case proto.Unmarshal(msg.Data(), &a.batch) != nil:
		_ = msg.Term()
	case ctx.Err() != nil || !e.capacity.tryAcquire(c, a.batch.GetAlone()): // Another queue's batch took the slot.
		_ = msg.Nak()
	default:
		e.worker.busy.Go(a.process)
	}
}

// logPullError logs why a pull failed.
func (w *Worker) logPullError(ctx context.Context, err error) {
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		w.warnNoDispatcher.Do(func() { w.log.Warn("waiting for a dispatcher to make this fleet", zap.String("fleet", w.fleet)) })
	case !errors.Is(err, jetstream.ErrConsumerNotFound): // A dispatcher makes it when the engine joins.
		w.warnThrottled(ctx, "the broker gives no batches", err)
	}
}

// A queueReader fetches batches from one queue. Only one goroutine may use it.
type queueReader struct {
	*brokerClient
	queue
	handle jetstream.Consumer // nil until it has been found
}

// next returns a batch, or nil if there is none. If wait is set, it waits up to pullWait for one.
func (r *queueReader) next(ctx context.Context, wait bool) (_ jetstream.Msg, err error) {
	if r.handle == nil {
		handle, err := r.js.Consumer(ctx, r.streamName(), r.consumer())
		if err != nil {
			return nil, err
		}
		r.handle = handle
	}
	var batch jetstream.MessageBatch
	if wait {
		batch, err = r.handle.Fetch(1, jetstream.FetchMaxWait(pullWait))
	} else {
		batch, err = r.handle.FetchNoWait(1)
	}
	if err != nil {
		return nil, err
	}
	if msg := <-batch.Messages(); msg != nil {
		return msg, nil
	}
	err = batch.Error()
	if errors.Is(err, nats.ErrNoResponders) {
		r.handle = nil
	}
	return nil, err
}
