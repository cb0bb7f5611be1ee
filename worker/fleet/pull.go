package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/tarry/tarry/internal/wake"
)

// pullWait is how long a pull stays open. One is never abandoned, or a batch that crossed
// with that would be stuck for a lease. So this is also how long a stop may take.
const pullWait = time.Second

// pull takes batches of one class, one at a time and only while there is room, until ctx ends.
func (p *post) pull(ctx context.Context, s *shift, c class) {
	from := &source{link: p.w.link, queue: queue{s.kind, c}}
	for p.room.await(ctx, c) {
		switch msg, err := p.fetch(ctx, from); {
		case msg != nil:
			p.begin(ctx, s, msg, c)
		case err != nil:
			p.w.explain(ctx, err)
			rest(ctx)
		}
	}
}

// fetch returns the source's next batch, or nil if none comes within pullWait.
//
// Urgent batches go first, but one pull cannot wait on several queues. So the other pulls
// start only while the urgent one waits on a queue that it has found empty.
func (p *post) fetch(ctx context.Context, from *source) (jetstream.Msg, error) {
	if from.class == classUrgent {
		if msg, err := from.next(ctx, false); msg != nil || err != nil {
			return msg, err
		}
		p.room.countUrgentPull(+1)
		defer p.room.countUrgentPull(-1)
	}
	return from.next(ctx, true)
}

// begin starts an attempt at a batch, or hands it back.
func (p *post) begin(ctx context.Context, s *shift, msg jetstream.Msg, c class) {
	a := &attempt{post: p, engine: s.id, msg: msg, class: c, news: wake.NewSignal()}
	switch {
	case proto.Unmarshal(msg.Data(), &a.batch) != nil:
		_ = msg.Term()
	case ctx.Err() != nil || !p.room.enter(c, a.batch.GetAlone()): // the other queue was quicker
		_ = msg.Nak()
	default:
		p.w.busy.Go(a.settle)
	}
}

// explain logs why a pull failed.
func (w *Worker) explain(ctx context.Context, err error) {
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		w.lonely.Do(func() { w.log.Warn("waiting for a dispatcher to make this fleet", zap.String("fleet", w.fleet)) })
	case !errors.Is(err, jetstream.ErrConsumerNotFound): // which a dispatcher makes as it hears of the engine
		w.complain(ctx, "the broker gives no batches", err)
	}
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
