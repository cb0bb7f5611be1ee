package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

// send is [worker.Member]'s Send for all engines of one kind. Items that do not fit one
// message are left for another batch.
func (d *dispatcher) send(ctx context.Context, kind string, a worker.Assignment) error {
	items := wire.Items(a.Batch)
	if items = items[:fitting(items, d.payloadBytes())]; len(items) == 0 {
		return a.Answer(0, worker.Result{Err: fmt.Errorf("it exceeds the broker's max_payload of %d bytes", d.conn.MaxPayload())})
	}
	e := newErrand(a, len(items))
	id := d.open(e)
	defer d.close(id)
	message, err := proto.Marshal(&fleetv1.Batch{
		Dispatcher: d.id, Id: id, Model: a.Model, Items: items, Lease: durationpb.New(d.lease), Alone: a.Alone,
	})
	if err != nil {
		return err
	}

	// Only the confirmation may have been lost, so a failure is not the end yet.
	q := queue{kind, classOf(a)}
	place, err := d.store.put(ctx, q, message)
	if err != nil {
		d.complain(ctx, "the broker did not take a batch", err)
	}
	d.await(ctx, e, q, func() bool { return d.store.holds(ctx, place, message) })
	delivered, err := e.end()
	if !delivered { // else the worker's acknowledgement removes it
		d.store.withdraw(ctx, place, message)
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

// await returns once the errand is over, or no worker has it and none can get it any more.
func (d *dispatcher) await(ctx context.Context, e *errand, q queue, stored func() bool) {
	var checked time.Time
	for ticks := time.Tick(beat); ; {
		select {
		case <-e.done:
			return
		case item := <-e.Cancelled():
			e.cancel(item)
		case <-ticks:
			if !e.silentFor(d.lease) {
				continue
			}
			lost := !d.members.serves(q)
			if !lost && time.Since(checked) >= d.lease {
				checked, lost = time.Now(), !stored()
			}
			if lost && e.silentFor(d.lease) { // asking the broker took time
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// mourn tells the errands that an engine has gone, and whether its worker died.
func (d *dispatcher) mourn(engine string, died bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range d.errands {
		e.lose(engine, died)
	}
}

func (d *dispatcher) open(e *errand) (id uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastID++
	d.errands[d.lastID] = e
	return d.lastID
}

func (d *dispatcher) close(id uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.errands, id)
}

// receive answers a worker's report. Nothing is wanted of a batch that is no longer out.
func (d *dispatcher) receive(msg *nats.Msg) {
	var report fleetv1.Report
	if proto.Unmarshal(msg.Data, &report) != nil {
		return
	}
	d.mu.Lock()
	e := d.errands[report.GetBatch()]
	d.mu.Unlock()

	var receipt fleetv1.Receipt
	if e != nil {
		receipt.Wanted = e.take(&report)
	}
	answer, _ := proto.Marshal(&receipt) // numbers always encode
	_ = msg.Respond(answer)              // a worker that gets no receipt reports again
}

// fitting returns how many of the messages fit a repeated field of the given size.
func fitting[M proto.Message](messages []M, bytes int) int {
	for i, m := range messages {
		if bytes -= 1 + protowire.SizeBytes(proto.Size(m)); bytes < 0 {
			return i
		}
	}
	return len(messages)
}
