package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// pullWait is how long a pull stays open. One is never abandoned, or a batch that crossed
// with that would be stuck for a lease. So this is also how long a stop may take.
const pullWait = time.Second

// pull takes the queue's batches, one at a time and only while there is room, until ctx ends.
func (p *post) pull(ctx context.Context, q queue) {
	own, urgent := source{link: p.w.link, queue: q}, source{link: p.w.link, queue: queue{q.kind, true}}
	for p.room.await(ctx, q.urgent) {
		// One pull cannot wait on both queues, and an ordinary slot owes the urgent one first place.
		if !q.urgent && p.take(ctx, &urgent, false) {
			continue
		}
		p.take(ctx, &own, true)
	}
}

// take starts the source's next batch, and reports whether it had one.
func (p *post) take(ctx context.Context, from *source, wait bool) bool {
	msg, err := from.next(ctx, wait)
	switch {
	case err != nil && wait:
		// A dispatcher makes the stream and the consumers, and none may have come yet.
		if !errors.Is(err, jetstream.ErrStreamNotFound) && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			p.w.complain(ctx, "the broker gives no batches", err)
		}
		rest(ctx)
	case msg == nil:
	case ctx.Err() != nil || !p.room.enter(from.urgent): // the other queue was quicker
		_ = msg.Nak()
	default:
		p.w.busy.Go(func() {
			defer p.room.leave(from.urgent)
			p.attempt(msg, from.urgent)
		})
	}
	return msg != nil
}

// A source is one goroutine's hold on a queue.
type source struct {
	*link
	queue
	handle jetstream.Consumer // nil until it has been found
}

// next returns a batch, or nil if none is there, or comes within pullWait.
func (s *source) next(ctx context.Context, wait bool) (msg jetstream.Msg, err error) {
	if s.handle == nil {
		if s.handle, err = s.js.Consumer(ctx, s.stream(), s.consumer()); err != nil {
			s.handle = nil
			return nil, err
		}
	}
	var batch jetstream.MessageBatch
	if wait {
		batch, err = s.handle.Fetch(1, jetstream.FetchMaxWait(pullWait))
	} else {
		batch, err = s.handle.FetchNoWait(1)
	}
	if err != nil {
		return nil, err
	}
	if msg = <-batch.Messages(); msg != nil {
		return msg, nil
	}
	if err = batch.Error(); errors.Is(err, nats.ErrNoResponders) {
		s.handle = nil
	}
	return nil, err
}
