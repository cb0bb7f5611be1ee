package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience bounds every wait for an event.
const patience = time.Minute

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// eventually waits for a state of which no event tells.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("never: %s", what)
		}
	}
}

// A rig is a broker on loopback, for one test.
type rig struct {
	t       *testing.T
	options natsserver.Options
	server  *natsserver.Server
	lease   time.Duration // so long, unless a test shortens it, that nothing depends on it
}

func newRig(t *testing.T) *rig { return newRigWith(t, natsserver.Options{JetStream: true}) }

func newRigWith(t *testing.T, options natsserver.Options) *rig {
	options.Host, options.Port, options.NoSigs, options.StoreDir = "127.0.0.1", natsserver.RANDOM_PORT, true, t.TempDir()
	r := &rig{t: t, options: options, lease: time.Hour}
	r.startBroker()
	t.Cleanup(r.stopBroker)
	return r
}

func (r *rig) startBroker() {
	options := r.options.Clone()
	var err error
	if r.server, err = natsserver.NewServer(options); err != nil {
		r.t.Fatal(err)
	}
	if r.server.Start(); !r.server.ReadyForConnections(patience) {
		r.t.Fatal("the broker did not start")
	}
	r.options.Port = options.Port
}

func (r *rig) stopBroker() {
	r.server.Shutdown()
	r.server.WaitForShutdown()
}

func (r *rig) connect() *nats.Conn {
	conn, err := nats.Connect(r.server.ClientURL(), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond), nats.Timeout(patience))
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(conn.Close)
	return conn
}

func (r *rig) stream() jetstream.Stream {
	js, _ := jetstream.New(r.connect())
	stream, err := js.Stream(r.t.Context(), "TARRY_default")
	if err != nil {
		r.t.Fatal(err)
	}
	return stream
}

// awaitStored waits until the broker holds so many batches.
func (r *rig) awaitStored(n uint64) {
	r.t.Helper()
	stream := r.stream()
	eventually(r.t, fmt.Sprint(n, " batches at the broker"), func() bool {
		info, err := stream.Info(r.t.Context())
		return err == nil && info.State.Msgs == n
	})
}

// A boss is a dispatcher with its pool.
type boss struct {
	*worker.Pool
	t        *testing.T
	conn     *nats.Conn
	outcomes chan string
}

func (r *rig) tryBoss(cfg Config) (*boss, error) {
	cfg.Conn, cfg.Lease = r.connect(), r.lease
	f, err := New(cfg)
	if err != nil {
		return nil, err
	}
	pool, err := worker.Start(r.t.Context(), worker.Config{
		Fleet: f, Queue: scheduler.Config{MaxQueued: 1000}, BatchBytes: 1 << 20, BatchTimeout: time.Hour, EngineWait: time.Hour,
	})
	if err != nil {
		return nil, err
	}
	r.t.Cleanup(pool.Close)
	return &boss{pool, r.t, cfg.Conn, make(chan string, 1000)}, nil
}

func (r *rig) boss() *boss {
	b, err := r.tryBoss(Config{})
	if err != nil {
		r.t.Fatal(err)
	}
	return b
}

func (b *boss) awaitLive(names ...string) {
	b.t.Helper()
	eventually(b.t, fmt.Sprint("live engines ", names), func() bool {
		var live []string
		for _, s := range b.Status() {
			if s.Live {
				live = append(live, strings.TrimSuffix(s.Name, "/hand"))
			}
		}
		return slices.Equal(slices.Sorted(slices.Values(live)), names)
	})
}

func (b *boss) submit(patience int32, texts ...string) *worker.Ticket {
	return b.submitWork(worker.Work{Terms: scheduler.Terms{Model: "m", Patience: patience}, Pair: german, Texts: texts})
}

func (b *boss) submitWork(work worker.Work) *worker.Ticket {
	work.Done = func(i int, o worker.Outcome) {
		if o.Err != nil {
			o.Text = fmt.Sprintf("%.10s: %v", work.Texts[i], o.Err)
		}
		b.outcomes <- strings.Join(append([]string{o.Text}, o.Warnings...), " !")
	}
	ticket, err := b.Submit(b.t.Context(), work)
	if err != nil {
		b.t.Fatal(err)
	}
	return ticket
}

// expect waits for the next outcomes, in any order.
func (b *boss) expect(want ...string) {
	b.t.Helper()
	var got []string
	for range want {
		got = append(got, receive(b.t, b.outcomes))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		b.t.Fatalf("outcomes = %.200q, want %.200q", got, want)
	}
}

var (
	german = worker.Pair{Source: "en", Target: "de"}
	french = worker.Pair{Source: "en", Target: "fr"}
)

// A hand is a worker whose engine the test plays.
type hand struct {
	*Worker
	t       *testing.T
	offer   worker.Offer
	batches chan *held
	broken  chan struct{} // once closed, the engine does not start again
}

// A held batch keeps its slot until it is released.
type held struct {
	*worker.Batch
	release chan error
}

func (*hand) Name() string { return "hand" }

func (h *hand) Run(ctx context.Context, ready func(worker.Offer)) error {
	select {
	case <-h.broken:
		return errors.New("broken")
	default:
	}
	ready(h.offer)
	<-ctx.Done()
	return nil
}

func (r *rig) tryHand(name string, changes ...func(*hand, *WorkerConfig)) (*hand, error) {
	h := &hand{t: r.t, batches: make(chan *held, 100), broken: make(chan struct{})}
	h.offer = worker.Offer{
		Slots: 1, BatchSentences: 3, Models: []worker.Model{{Name: "m", Pairs: []worker.Pair{german, french}}},
		Translate: func(ctx context.Context, b *worker.Batch) error {
			batch := &held{b, make(chan error, 1)}
			h.batches <- batch
			select {
			case err := <-batch.release:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		},
	}
	cfg := WorkerConfig{
		Conn: r.connect(), Name: name, Engines: []worker.Engine{h}, BatchTimeout: time.Hour, EngineWait: time.Hour, DrainTimeout: time.Hour,
	}
	for _, change := range changes {
		change(h, &cfg)
	}
	var err error
	if h.Worker, err = StartWorker(r.t.Context(), cfg); err != nil {
		return nil, err
	}
	r.t.Cleanup(func() {
		h.end()
		h.Shutdown()
	})
	return h, nil
}

func (r *rig) hand(name string, changes ...func(*hand, *WorkerConfig)) *hand {
	h, err := r.tryHand(name, changes...)
	if err != nil {
		r.t.Fatal(err)
	}
	return h
}

// vanish cuts the worker off without a word.
func (h *hand) vanish() { h.conn.Close() }

func (b *held) texts() (texts []string) {
	for _, item := range b.Items {
		texts = append(texts, item.Text)
	}
	return texts
}

func (h *hand) expect(want ...string) *held {
	h.t.Helper()
	b := receive(h.t, h.batches)
	if !slices.Equal(b.texts(), want) {
		h.t.Fatalf("batch = %.200q, want %.200q", b.texts(), want)
	}
	return b
}

func (b *held) answer(item int) {
	_ = b.Answer(item, worker.Result{Text: strings.ToUpper(b.Items[item].Text)})
}

// finish answers what is left, in upper case.
func (b *held) finish() {
	for i := range b.Items {
		b.answer(i)
	}
	b.release <- nil
}

// play passes each batch to f, until the test ends.
func (h *hand) play(f func(*held)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case b := <-h.batches:
				f(b)
			case <-h.t.Context().Done():
				return
			}
		}
	}()
	h.t.Cleanup(func() { <-done })
}
