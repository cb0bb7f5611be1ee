package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/tarry/tarry/worker"
)

// The default of [Config.Lease], and its least value.
const (
	DefaultLease = 5 * time.Second
	MinLease     = 4 * heartbeat
)

// discoveryHeartbeats is how long a starting dispatcher listens, so that its first request finds the
// workers that are there.
const discoveryHeartbeats = 3

// Config describes a dispatcher's side of a fleet.
type Config struct {
	// Conn leads to a broker with JetStream. It stays the caller's, and should reconnect for ever.
	Conn *nats.Conn
	// Fleet tells this fleet from others on the broker. Empty means [DefaultName].
	Fleet string
	// Replicas is how many brokers of a cluster hold each batch. Zero means as many as the
	// fleet has already, or 1.
	Replicas int
	// Lease is how long a silent worker keeps its place and its batches. Zero means [DefaultLease].
	Lease time.Duration
	// Logger, if set, is told of workers that come and go, and of the broker's failures.
	Logger *zap.Logger
}

// New returns the fleet for a server's configuration.
func New(cfg Config) (worker.Fleet, error) {
	b, err := newBrokerClient(cfg.Conn, cfg.Fleet, cfg.Logger)
	if err != nil {
		return nil, err
	}
	cfg.Lease = cmp.Or(cfg.Lease, DefaultLease)
	if cfg.Lease < MinLease || cfg.Replicas < 0 {
		return nil, fmt.Errorf("fleet: Lease must be at least %v, and Replicas not negative", MinLease)
	}
	return &fleet{brokerClient: b, cfg: cfg}, nil
}

type fleet struct {
	*brokerClient
	cfg Config
}

// A dispatcher is one server's side of a fleet. It sends batches, and receives the workers' reports.
type dispatcher struct {
	*brokerClient
	id      string
	lease   time.Duration
	stream  *workStream
	members *members
	probe   brokerProbe

	mu       sync.Mutex
	lastID   uint64
	inflight map[uint64]*inflightBatch // by id
}

func (f *fleet) Start(ctx context.Context, join func(worker.Member) (func(), error)) (func(), error) {
	s, err := openWorkStream(ctx, f.brokerClient, f.cfg)
	if err != nil {
		return nil, err
	}
	d := &dispatcher{
		brokerClient: f.brokerClient,
		id:           rand.Text(),
		lease:        f.cfg.Lease,
		stream:       s,
		probe:        brokerProbe{maxGap: f.cfg.Lease / 2},
		inflight:     make(map[uint64]*inflightBatch),
	}
	d.members = &members{d: d, join: join, presences: make(chan *nats.Msg), byID: make(map[string]*member)}

	runCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unsubscribe, err := d.subscribeAll(runCtx)
	if err != nil {
		cancel()
		return nil, err
	}
	var running sync.WaitGroup
	running.Go(func() { d.members.watch(runCtx) })
	running.Go(func() { s.maintain(runCtx, d.members.kinds) })

	for range discoveryHeartbeats {
		sleepHeartbeat(ctx)
	}
	return func() {
		unsubscribe()
		cancel()
		running.Wait()
	}, nil
}

func (d *dispatcher) subscribeAll(ctx context.Context) (unsubscribe func(), err error) {
	reports, reportsErr := d.subscribe(d.reportSubject(d.id), d.onReport)
	presence, presenceErr := d.subscribe(d.presenceSubject(), func(msg *nats.Msg) { d.members.passToWatch(ctx, msg) })
	echo, echoErr := d.subscribe(d.echoSubject(d.id), func(*nats.Msg) { d.probe.onEcho() })
	unsubscribe = func() {
		for _, s := range []*nats.Subscription{reports, presence, echo} {
			_ = s.Unsubscribe() // It fails only if there is nothing to end.
		}
	}
	err = cmp.Or(reportsErr, presenceErr, echoErr)
	if err != nil {
		unsubscribe()
	}
	return unsubscribe, err
}
