package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/tarry/tarry/worker"
)

// WorkerConfig describes a [Worker]. All but Fleet and Logger is required.
type WorkerConfig struct {
	// Conn and Fleet are as in [Config].
	Conn  *nats.Conn
	Fleet string
	// Name identifies the worker in the dispatchers' status.
	Name string
	// Engines do the work.
	Engines []worker.Engine
	// BatchTimeout is how long a batch may go without a result before its engine is restarted.
	BatchTimeout time.Duration
	// EngineWait is how long a batch waits for an engine that is down, before it is handed back.
	EngineWait time.Duration
	// DrainTimeout is how long batches may go on once the worker is stopping.
	DrainTimeout time.Duration
	// Logger is told of the engines' health and of the broker's failures.
	Logger *zap.Logger
}

// A Worker runs engines for all the dispatchers of a fleet.
type Worker struct {
	*link
	cfg   WorkerConfig
	posts []*post

	open, running   context.Context // the first ends when it takes no more batches, the second when it gives up those that it has
	stopTaking, end context.CancelFunc
	busy            sync.WaitGroup
	lonely          sync.Once // tells the log that the fleet has no dispatcher
}

// StartWorker starts the engines and joins the fleet, whether or not that has a dispatcher yet.
// ctx bounds only the start. The caller owes the worker a [Worker.Shutdown].
func StartWorker(ctx context.Context, cfg WorkerConfig) (*Worker, error) {
	l, err := newLink(cfg.Conn, cfg.Fleet, cfg.Logger)
	if err != nil {
		return nil, err
	}
	if cfg.Name == "" || len(cfg.Engines) == 0 || cfg.DrainTimeout <= 0 {
		return nil, errors.New("fleet: a worker needs a Name, an engine and a positive DrainTimeout")
	}
	w := &Worker{link: l, cfg: cfg}
	w.running, w.end = context.WithCancel(context.WithoutCancel(ctx))
	w.open, w.stopTaking = context.WithCancel(w.running)
	for _, engine := range cfg.Engines {
		p, err := startPost(ctx, w, engine)
		if err != nil {
			w.Shutdown()
			return nil, err
		}
		w.posts = append(w.posts, p)
	}
	for _, p := range w.posts {
		w.busy.Go(p.keep)
	}
	return w, nil
}

// nameFor returns a name for the next engine that none of the others has.
func (w *Worker) nameFor(engine worker.Engine) string {
	name := strings.ToValidUTF8(w.cfg.Name+"/"+engine.Name(), "?")
	if slices.ContainsFunc(w.posts, func(p *post) bool { return p.name == name }) {
		name += fmt.Sprint("#", len(w.posts)+1)
	}
	return name
}

// Shutdown leaves the fleet, lets the batches finish for at most [WorkerConfig.DrainTimeout],
// hands back the rest, and stops the engines.
func (w *Worker) Shutdown() {
	w.stopTaking()
	timeout := time.AfterFunc(w.cfg.DrainTimeout, w.end)
	w.busy.Wait()
	timeout.Stop()
	w.end()
	for _, p := range w.posts {
		p.pool.Close()
	}
	_ = w.conn.FlushTimeout(askTimeout) // what is not delivered, the lease makes up for
}
