package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// send is [worker.Member]'s Send for all engines of one kind. Items that do not fit one
// message are left for another batch.
func (d *dispatcher) send(ctx context.Context, kind string, a worker.Assignment) error {
	items := wire.Items(a.Batch)
	items = items[:countFitting(items, d.payloadBytes())]
	if len(items) == 0 {
		return a.Answer(0, worker.Result{Err: fmt.Errorf("it exceeds the broker's max_payload of %d bytes", d.conn.MaxPayload())})
	}
	b := newInflightBatch(a, len(items))
	id := d.track(b)
	defer d.untrack(id)
	message, err := proto.Marshal(&fleetv1.Batch{
		Dispatcher: d.id, Id: id, Model: a.Model, Items: items, Lease: durationpb.New(d.lease), Alone: a.Alone,
	})
	if err != nil {
		return err
	}

	// After a failure the broker may still have the batch, since only its confirmation may be lost.
	q := queue{kind, classOf(a)}
	seq, err := d.stream.put(ctx, q, message)
	if err != nil {
		d.warnThrottled(ctx, "the broker did not take a batch", err)
	}
	d.await(ctx, b, q, func() bool { return d.stream.holds(ctx, seq, message) })
	finished, err := b.end()
	if !finished { // Otherwise the worker's acknowledgement removes it.
		d.stream.remove(ctx, seq, message)
	}
	return err
}

func classOf(a worker.Assignment) class {
	switch {
	case a.Urgent:
		return classUrgent
	case a.Reserved:
		return classReserved
	}
	return classOther
}

// await returns once nothing more is wanted of the batch, or no worker has it and none can get it any more.
func (d *dispatcher) await(ctx context.Context, b *inflightBatch, q queue, stored func() bool) {
	var checked time.Time
	ticks := time.Tick(heartbeat)
	for {
		select {
		case <-b.done:
			return
		case item := <-b.Cancelled():
			b.cancel(item)
		case <-ticks:
			if !b.silentFor(d.lease) {
				continue
			}
			lost := d.members.find(q) == nil
			if !lost && time.Since(checked) >= d.lease {
				checked = time.Now()
				lost = !stored()
			}
			if lost && b.silentFor(d.lease) { // A report may have come while the broker was asked.
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// onWorkerLost tells the batches in flight that an engine has gone, and whether its worker died.
func (d *dispatcher) onWorkerLost(engine string, died bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, b := range d.inflight {
		b.onWorkerLost(engine, died)
	}
}

// takeBackFrom ends the batches of an engine that cannot finish them, without waiting out their lease.
func (d *dispatcher) takeBackFrom(engine string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, b := range d.inflight {
		b.takeBackFrom(engine)
	}
}

func (d *dispatcher) track(b *inflightBatch) (id uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastID++
	d.inflight[d.lastID] = b
	return d.lastID
}

func (d *dispatcher) untrack(id uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.inflight, id)
}

// onReport answers a worker's report. Nothing is wanted of a batch that is no longer in flight.
func (d *dispatcher) onReport(msg *nats.Msg) {
	var report fleetv1.Report
	if proto.Unmarshal(msg.Data, &report) != nil {
		return
	}
	d.mu.Lock()
	b := d.inflight[report.GetBatch()]
	d.mu.Unlock()

	var receipt fleetv1.Receipt
	if b != nil {
		defer panics.Recover(d.log, b.fail) // Otherwise the worker would repeat the report for ever.
		receipt.Wanted = b.onReport(&report)
	}
	reply, _ := proto.Marshal(&receipt) // Numbers always encode.
	_ = msg.Respond(reply)              // A worker that gets no receipt reports again.
}
