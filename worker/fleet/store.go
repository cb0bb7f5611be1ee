package fleet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tarry/tarry/internal/wake"
)

const (
	// storeBytes bounds the batches that the broker holds: 4,096 of the default size.
	storeBytes = 64 << 20
	// leasesKept is how long it holds one, so that those of a vanished dispatcher expire.
	leasesKept = 12
	// maxWorkers is how many engines of one kind can wait for a batch.
	maxWorkers = 1 << 14
	// idleConsumer is how long the broker keeps the consumers of a kind that has no worker.
	idleConsumer = 10 * time.Minute

	// electionWait is how long a starting dispatcher waits for a cluster to find its leader.
	electionWait = 30 * time.Second
	// checkEvery is how soon a broker that has restarted gets its stream and consumers back.
	checkEvery = time.Second
)

// A store is the fleet's stream, with a consumer for each queue. It is in memory: whatever
// is lost is still in a dispatcher's queue, and nobody's text reaches a disk.
type store struct {
	*link
	cfg     jetstream.StreamConfig
	lease   time.Duration
	handle  jetstream.Stream
	changed wake.Signal // there is a new kind
}

func openStore(ctx context.Context, l *link, cfg Config) (*store, error) {
	s := &store{link: l, lease: cfg.Lease, changed: wake.NewSignal(), cfg: jetstream.StreamConfig{
		Name:      l.stream(),
		Subjects:  []string{l.subject("work.>")},
		Retention: jetstream.WorkQueuePolicy,
		Storage:   jetstream.MemoryStorage,
		Replicas:  cfg.Replicas,
		MaxBytes:  storeBytes,
		Discard:   jetstream.DiscardNew,
		MaxAge:    leasesKept * cfg.Lease,
	}}
	var err error
	s.handle, err = backoff.Retry(ctx, func() (jetstream.Stream, error) {
		handle, err := s.declare(ctx)
		if err != nil && !mayPass(err) {
			return nil, backoff.Permanent(err)
		}
		return handle, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(beat)), backoff.WithMaxElapsedTime(electionWait))
	if err != nil {
		return nil, fmt.Errorf("the broker, which needs JetStream, did not make the stream %s: %w", s.cfg.Name, err)
	}
	return s, nil
}

func (s *store) declare(ctx context.Context) (jetstream.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if s.cfg.Replicas == 0 {
		switch existing, err := s.js.Stream(ctx, s.cfg.Name); {
		case err == nil:
			s.cfg.Replicas = existing.CachedInfo().Config.Replicas
		case !errors.Is(err, jetstream.ErrStreamNotFound):
			return nil, err
		}
	}
	s.cfg.Replicas = cmp.Or(s.cfg.Replicas, 1)
	return s.js.CreateOrUpdateStream(ctx, s.cfg)
}

// mayPass reports whether the error is one that a cluster gives while it forms.
func mayPass(err error) bool {
	const noPeers, unavailable = 10005, 10008
	api, ok := errors.AsType[*jetstream.APIError](err)
	return errors.Is(err, context.DeadlineExceeded) || ok && (api.ErrorCode == noPeers || api.ErrorCode == unavailable)
}

// maintain keeps the stream in being, and the consumers of the kinds, until ctx ends.
func (s *store) maintain(ctx context.Context, kinds func() []string) {
	var declared []string
	for ticks := time.Tick(checkEvery); ; {
		select {
		case <-ticks:
		case <-s.changed:
		case <-ctx.Done():
			return
		}
		current := kinds()
		if err := s.check(ctx, current, declared); err != nil {
			s.complain(ctx, "the broker cannot take batches", err)
			continue
		}
		declared = current
	}
}

// check makes what is missing. It sets the lease anew for a kind that has not been declared.
func (s *store) check(ctx context.Context, kinds, declared []string) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout*time.Duration(1+len(kinds)))
	defer cancel()
	_, err := s.js.Stream(ctx, s.cfg.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = s.js.CreateStream(ctx, s.cfg)
	}
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		for _, q := range []queue{{kind, classUrgent}, {kind, classReserved}, {kind, classOther}} {
			_, missing := s.js.Consumer(ctx, s.cfg.Name, q.consumer())
			if missing != nil || !slices.Contains(declared, kind) {
				err = errors.Join(err, s.declareConsumer(ctx, q))
			}
		}
	}
	return err
}

func (s *store) declareConsumer(ctx context.Context, q queue) error {
	_, err := s.js.CreateOrUpdateConsumer(ctx, s.cfg.Name, jetstream.ConsumerConfig{
		Durable:           q.consumer(),
		FilterSubject:     s.workSubject(q),
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           s.lease + 2*beat, // by when the dispatcher knows of the loss, and may not want it sent on
		MaxAckPending:     -1,               // the slots bound it
		MaxWaiting:        maxWorkers,
		InactiveThreshold: idleConsumer,
		MemoryStorage:     true,
	})
	return err
}

// put returns the message's place in the stream.
func (s *store) put(ctx context.Context, q queue, message []byte) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	ack, err := s.js.Publish(ctx, s.workSubject(q), message)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// holds reports whether the broker confirms that it still has the message. The place alone
// would not tell, since a stream that is made again counts from 1.
func (s *store) holds(ctx context.Context, place uint64, message []byte) bool {
	if place == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	stored, err := s.handle.GetMsg(ctx, place)
	return err == nil && bytes.Equal(stored.Data, message)
}

// withdraw deletes a message. If that fails, a worker drops it or it expires.
func (s *store) withdraw(ctx context.Context, place uint64, message []byte) {
	if s.holds(ctx, place, message) {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		_ = s.handle.DeleteMsg(ctx, place)
	}
}
