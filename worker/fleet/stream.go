package fleet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tarry/tarry/internal/wake"
)

const (
	// streamBytes bounds the batches that the broker holds: 4,096 of the default size.
	streamBytes = 64 << 20
	// leasesKept is for how many leases it holds one, so that those of a vanished dispatcher expire.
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

// A workStream is the fleet's stream, with a consumer for each queue. It is in memory: whatever
// is lost is still in a dispatcher's queue, and nobody's text reaches a disk.
type workStream struct {
	*brokerClient
	cfg     jetstream.StreamConfig
	lease   time.Duration
	handle  jetstream.Stream
	newKind wake.Signal
}

func openWorkStream(ctx context.Context, b *brokerClient, cfg Config) (*workStream, error) {
	s := &workStream{brokerClient: b, lease: cfg.Lease, newKind: wake.NewSignal(), cfg: jetstream.StreamConfig{
		Name:      b.streamName(),
		Subjects:  []string{b.subject("work.>")},
		Retention: jetstream.WorkQueuePolicy,
		Storage:   jetstream.MemoryStorage,
		Replicas:  cfg.Replicas,
		MaxBytes:  streamBytes,
		Discard:   jetstream.DiscardNew,
		MaxAge:    leasesKept * cfg.Lease,
	}}
	var err error
	s.handle, err = backoff.Retry(ctx, func() (jetstream.Stream, error) {
		handle, err := s.declare(ctx)
		if err != nil && !isTransient(err) {
			return nil, backoff.Permanent(err)
		}
		return handle, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(heartbeat)), backoff.WithMaxElapsedTime(electionWait))
	if err != nil {
		return nil, fmt.Errorf("the broker, which needs JetStream, did not make the stream %s: %w", s.cfg.Name, err)
	}
	return s, nil
}

func (s *workStream) declare(ctx context.Context) (jetstream.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if s.cfg.Replicas == 0 {
		existing, err := s.js.Stream(ctx, s.cfg.Name)
		switch {
		case err == nil:
			s.cfg.Replicas = existing.CachedInfo().Config.Replicas
		case !errors.Is(err, jetstream.ErrStreamNotFound):
			return nil, err
		}
	}
	s.cfg.Replicas = cmp.Or(s.cfg.Replicas, 1)
	return s.js.CreateOrUpdateStream(ctx, s.cfg)
}

// isTransient reports whether the error is one that a cluster gives while it forms.
func isTransient(err error) bool {
	const noPeers, unavailable = 10005, 10008
	api, ok := errors.AsType[*jetstream.APIError](err)
	return errors.Is(err, context.DeadlineExceeded) || ok && (api.ErrorCode == noPeers || api.ErrorCode == unavailable)
}

// maintain makes the stream and the kinds' consumers whenever they are missing, until ctx ends.
func (s *workStream) maintain(ctx context.Context, kinds func() map[string]bool) {
	var declared map[string]bool
	ticks := time.Tick(checkEvery)
	for {
		select {
		case <-ticks:
		case <-s.newKind:
		case <-ctx.Done():
			return
		}
		current := kinds()
		if err := s.ensure(ctx, current, declared); err != nil {
			s.warnThrottled(ctx, "the broker cannot take batches", err)
			continue
		}
		declared = current
	}
}

// ensure makes what is missing. For a kind that this dispatcher has not declared yet, it also
// updates the consumers that exist, so that they have its lease.
func (s *workStream) ensure(ctx context.Context, kinds, declared map[string]bool) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout*time.Duration(1+len(kinds)))
	defer cancel()
	_, err := s.js.Stream(ctx, s.cfg.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = s.js.CreateStream(ctx, s.cfg)
	}
	if err != nil {
		return err
	}
	for kind := range kinds {
		for _, q := range []queue{{kind, classUrgent}, {kind, classReserved}, {kind, classOther}} {
			_, missing := s.js.Consumer(ctx, s.cfg.Name, q.consumer())
			if missing != nil || !declared[kind] {
				err = errors.Join(err, s.declareConsumer(ctx, q))
			}
		}
	}
	return err
}

// declareConsumer makes or updates a queue's consumer. The broker redelivers a little after the lease,
// so that the dispatcher learns of a lost worker first, and can withhold a batch that may be poisoned.
func (s *workStream) declareConsumer(ctx context.Context, q queue) error {
	_, err := s.js.CreateOrUpdateConsumer(ctx, s.cfg.Name, jetstream.ConsumerConfig{
		Durable:           q.consumer(),
		FilterSubject:     s.workSubject(q),
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           s.lease + 2*heartbeat,
		MaxAckPending:     -1, // The slots bound it.
		MaxWaiting:        maxWorkers,
		InactiveThreshold: idleConsumer,
		MemoryStorage:     true,
	})
	return err
}

// put publishes a message, and returns its sequence number in the stream.
func (s *workStream) put(ctx context.Context, q queue, message []byte) (uint64, error) {
	ack, err := s.js.Publish(ctx, s.workSubject(q), message)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// holds reports whether the broker confirms that it still has the message. The number alone
// would not tell, since a stream that is made again counts from 1.
func (s *workStream) holds(ctx context.Context, seq uint64, message []byte) bool {
	if seq == 0 {
		return false
	}
	stored, err := s.handle.GetMsg(ctx, seq)
	return err == nil && bytes.Equal(stored.Data, message)
}

// remove deletes a message. If that fails, a worker drops it or it expires.
func (s *workStream) remove(ctx context.Context, seq uint64, message []byte) {
	if s.holds(ctx, seq, message) {
		_ = s.handle.DeleteMsg(ctx, seq)
	}
}
