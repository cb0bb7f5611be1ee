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
	MinLease     = 4 * beat
)

// rollCallBeats is how long a starting dispatcher listens, so that its first request finds the
// workers that are there.
const rollCallBeats = 3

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
	l, err := newLink(cfg.Conn, cfg.Fleet, cfg.Logger)
	if err != nil {
		return nil, err
	}
	if cfg.Lease = cmp.Or(cfg.Lease, DefaultLease); cfg.Lease < MinLease || cfg.Replicas < 0 {
		return nil, fmt.Errorf("fleet: Lease must be at least %v, and Replicas not negative", MinLease)
	}
	return &fleet{link: l, cfg: cfg}, nil
}

type fleet struct {
	*link
	cfg Config
}

// A dispatcher is one server's stay in a fleet.
type dispatcher struct {
	*link
	id      string
	lease   time.Duration
	store   *store
	members *members
	hearing hearing

	mu      sync.Mutex
	lastID  uint64
	errands map[uint64]*errand
}

func (f *fleet) Start(ctx context.Context, join func(worker.Member) (func(), error)) (func(), error) {
	s, err := openStore(ctx, f.link, f.cfg)
	if err != nil {
		return nil, err
	}
	d := &dispatcher{link: f.link, id: rand.Text(), lease: f.cfg.Lease, store: s, errands: make(map[uint64]*errand)}
	d.members, d.hearing.gap = newMembers(d, join), d.lease/2

	unsubscribe, err := d.subscribe()
	if err != nil {
		return nil, err
	}
	runCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { d.members.watch(runCtx) })
	running.Go(func() { s.maintain(runCtx, d.members.kindNames) })

	for range rollCallBeats {
		rest(ctx)
	}
	return func() {
		unsubscribe()
		cancel()
		running.Wait()
	}, nil
}

func (d *dispatcher) subscribe() (unsubscribe func(), err error) {
	reports, reportsErr := d.conn.Subscribe(d.reportSubject(d.id), d.receive)
	presence, presenceErr := d.conn.ChanSubscribe(d.presenceSubject(), d.members.news)
	echo, echoErr := d.conn.Subscribe(d.echoSubject(d.id), func(*nats.Msg) { d.hearing.echo() })
	unsubscribe = func() {
		for _, s := range []*nats.Subscription{reports, presence, echo} {
			_ = s.Unsubscribe() // it fails only if there is nothing to end
		}
	}
	if err = cmp.Or(reportsErr, presenceErr, echoErr); err != nil {
		unsubscribe()
	}
	return unsubscribe, err
}
