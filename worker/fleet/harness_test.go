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

// testTimeout bounds every wait for an event.
const testTimeout = time.Minute

func receive[T any](t *testing.T, ch <-chan T) T {
	t.Helper()
	select {
	case v := <-ch:
		return v
	case <-time.After(testTimeout):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// eventually waits for a state of which no event tells.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > testTimeout {
			t.Fatalf("never: %s", what)
		}
	}
}

// A cluster is a broker on loopback, to which one test adds dispatchers and workers.
type cluster struct {
	t       *testing.T
	options natsserver.Options
	server  *natsserver.Server
	lease   time.Duration // so long, unless a test shortens it, that nothing depends on it
}

func newCluster(t *testing.T) *cluster { return newClusterWith(t, natsserver.Options{JetStream: true}) }

func newClusterWith(t *testing.T, options natsserver.Options) *cluster {
	options.Host = "127.0.0.1"
	options.Port = natsserver.RANDOM_PORT
	options.NoSigs = true
	options.StoreDir = t.TempDir()
	c := &cluster{t: t, options: options, lease: time.Hour}
	c.startBroker()
	t.Cleanup(c.stopBroker)
	return c
}

func (c *cluster) startBroker() {
	options := c.options.Clone()
	var err error
	c.server, err = natsserver.NewServer(options)
	if err != nil {
		c.t.Fatal(err)
	}
	c.server.Start()
	if !c.server.ReadyForConnections(testTimeout) {
		c.t.Fatal("the broker did not start")
	}
	c.options.Port = options.Port
}

func (c *cluster) stopBroker() {
	c.server.Shutdown()
	c.server.WaitForShutdown()
}

func (c *cluster) connect() *nats.Conn {
	conn, err := nats.Connect(c.server.ClientURL(), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond), nats.Timeout(testTimeout))
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(conn.Close)
	return conn
}

func (c *cluster) stream() jetstream.Stream {
	js, _ := jetstream.New(c.connect())
	stream, err := js.Stream(c.t.Context(), "TARRY_default")
	if err != nil {
		c.t.Fatal(err)
	}
	return stream
}

// awaitStored waits until the broker holds so many batches.
func (c *cluster) awaitStored(n uint64) {
	c.t.Helper()
	stream := c.stream()
	eventually(c.t, fmt.Sprint(n, " batches at the broker"), func() bool {
		info, err := stream.Info(c.t.Context())
		return err == nil && info.State.Msgs == n
	})
}

// A testDispatcher is a dispatcher with its pool.
type testDispatcher struct {
	*worker.Pool
	t        *testing.T
	conn     *nats.Conn
	outcomes chan string
}

func (c *cluster) tryAddDispatcher(cfg Config) (*testDispatcher, error) {
	cfg.Conn, cfg.Lease = c.connect(), c.lease
	f, err := New(cfg)
	if err != nil {
		return nil, err
	}
	pool, err := worker.Start(c.t.Context(), worker.Config{
		Fleet: f, Queue: scheduler.Config{MaxQueued: 1000}, BatchBytes: 1 << 20, BatchTimeout: time.Hour, EngineWait: time.Hour,
	})
	if err != nil {
		return nil, err
	}
	c.t.Cleanup(pool.Close)
	return &testDispatcher{Pool: pool, t: c.t, conn: cfg.Conn, outcomes: make(chan string, 1000)}, nil
}

func (c *cluster) addDispatcher() *testDispatcher {
	d, err := c.tryAddDispatcher(Config{})
	if err != nil {
		c.t.Fatal(err)
	}
	return d
}

func (d *testDispatcher) awaitLive(names ...string) {
	d.t.Helper()
	eventually(d.t, fmt.Sprint("live engines ", names), func() bool {
		var live []string
		for _, s := range d.Status() {
			if s.Live {
				live = append(live, strings.TrimSuffix(s.Name, "/fake"))
			}
		}
		return slices.Equal(slices.Sorted(slices.Values(live)), names)
	})
}

func (d *testDispatcher) submit(patience int32, texts ...string) *worker.Ticket {
	return d.submitWork(worker.Work{Terms: scheduler.Terms{Model: "m", Patience: patience}, Pair: german, Texts: texts})
}

func (d *testDispatcher) submitWork(work worker.Work) *worker.Ticket {
	work.Done = func(i int, o worker.Outcome) {
		if o.Err != nil {
			o.Text = fmt.Sprintf("%.10s: %v", work.Texts[i], o.Err)
		}
		d.outcomes <- strings.Join(append([]string{o.Text}, o.Warnings...), " !")
	}
	ticket, err := d.Submit(d.t.Context(), work)
	if err != nil {
		d.t.Fatal(err)
	}
	return ticket
}

// expect waits for the next outcomes, in any order.
func (d *testDispatcher) expect(want ...string) {
	d.t.Helper()
	var got []string
	for range want {
		got = append(got, receive(d.t, d.outcomes))
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		d.t.Fatalf("outcomes = %.200q, want %.200q", got, want)
	}
}

var (
	german = worker.Pair{Source: "en", Target: "de"}
	french = worker.Pair{Source: "en", Target: "fr"}
)

// A testWorker is a worker whose engine the test plays.
type testWorker struct {
	*Worker
	t       *testing.T
	offer   worker.Offer
	batches chan *heldBatch
	broken  chan struct{} // once closed, the engine does not start again
}

// A heldBatch keeps its slot until it is released.
type heldBatch struct {
	*worker.Batch
	release chan error
}

func (*testWorker) Name() string { return "fake" }

func (w *testWorker) Run(ctx context.Context, ready func(worker.Offer)) error {
	select {
	case <-w.broken:
		return errors.New("broken")
	default:
	}
	ready(w.offer)
	<-ctx.Done()
	return nil
}

func (c *cluster) tryAddWorker(name string, changes ...func(*testWorker, *WorkerConfig)) (*testWorker, error) {
	w := &testWorker{t: c.t, batches: make(chan *heldBatch, 100), broken: make(chan struct{})}
	w.offer = worker.Offer{
		Slots: 1, BatchSentences: 3, Models: []worker.Model{{Name: "m", Pairs: []worker.Pair{german, french}}},
		Translate: func(ctx context.Context, b *worker.Batch) error {
			batch := &heldBatch{b, make(chan error, 1)}
			w.batches <- batch
			select {
			case err := <-batch.release:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		},
	}
	cfg := WorkerConfig{
		Conn: c.connect(), Name: name, Engines: []worker.Engine{w}, BatchTimeout: time.Hour, EngineWait: time.Hour, DrainTimeout: time.Hour,
	}
	for _, change := range changes {
		change(w, &cfg)
	}
	var err error
	w.Worker, err = StartWorker(c.t.Context(), cfg)
	if err != nil {
		return nil, err
	}
	c.t.Cleanup(func() {
		w.abort()
		w.Shutdown()
	})
	return w, nil
}

func (c *cluster) addWorker(name string, changes ...func(*testWorker, *WorkerConfig)) *testWorker {
	w, err := c.tryAddWorker(name, changes...)
	if err != nil {
		c.t.Fatal(err)
	}
	return w
}

// disconnect cuts the worker off without telling the dispatchers.
func (w *testWorker) disconnect() { w.conn.Close() }

func (b *heldBatch) texts() (texts []string) {
	for _, item := range b.Items {
		texts = append(texts, item.Text)
	}
	return texts
}

func (w *testWorker) expect(want ...string) *heldBatch {
	w.t.Helper()
	b := receive(w.t, w.batches)
	if !slices.Equal(b.texts(), want) {
		w.t.Fatalf("batch = %.200q, want %.200q", b.texts(), want)
	}
	return b
}

func (b *heldBatch) answer(item int) {
	_ = b.Answer(item, worker.Result{Text: strings.ToUpper(b.Items[item].Text)})
}

// finish answers what is left, in upper case.
func (b *heldBatch) finish() {
	for i := range b.Items {
		b.answer(i)
	}
	b.release <- nil
}

// onBatch passes each batch to f, until the test ends.
func (w *testWorker) onBatch(f func(*heldBatch)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case b := <-w.batches:
				f(b)
			case <-w.t.Context().Done():
				return
			}
		}
	}()
	w.t.Cleanup(func() { <-done })
}
