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
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/tarry/tarry/worker"
)

// WorkerConfig describes a [Worker]. All but Fleet, Logger and Metrics is required.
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
	// Metrics gets the worker's metrics, once its engines have started.
	Metrics prometheus.Registerer
}

// A Worker runs engines for all the dispatchers of a fleet.
type Worker struct {
	*brokerClient
	cfg     WorkerConfig
	engines []*hostedEngine
	metrics *workerMetrics

	accepting        context.Context // ends when the worker takes no more batches
	stopAccepting    context.CancelFunc
	running          context.Context // ends when it gives up the batches that it has
	abort            context.CancelFunc
	busy             sync.WaitGroup
	warnNoDispatcher sync.Once
}

// StartWorker starts the engines and joins the fleet, whether or not that has a dispatcher yet.
// ctx bounds only the start. The caller must call [Worker.Shutdown].
func StartWorker(ctx context.Context, cfg WorkerConfig) (*Worker, error) {
	b, err := newBrokerClient(cfg.Conn, cfg.Fleet, cfg.Logger)
	if err != nil {
		return nil, err
	}
	if cfg.Name == "" || len(cfg.Engines) == 0 || cfg.DrainTimeout <= 0 {
		return nil, errors.New("fleet: a worker needs a Name, an engine and a positive DrainTimeout")
	}
	w := &Worker{brokerClient: b, cfg: cfg, metrics: newWorkerMetrics()}
	w.running, w.abort = context.WithCancel(context.WithoutCancel(ctx))
	w.accepting, w.stopAccepting = context.WithCancel(w.running)
	for _, engine := range cfg.Engines {
		e, err := startHostedEngine(ctx, w, engine)
		if err != nil {
			w.Shutdown()
			return nil, err
		}
		w.engines = append(w.engines, e)
	}
	if err := w.registerMetrics(); err != nil {
		w.Shutdown()
		return nil, err
	}
	for _, e := range w.engines {
		w.busy.Go(e.serve)
	}
	return w, nil
}

// nameFor returns a name for the next engine that none of the others has.
func (w *Worker) nameFor(engine worker.Engine) string {
	name := strings.ToValidUTF8(w.cfg.Name+"/"+engine.Name(), "?")
	if slices.ContainsFunc(w.engines, func(e *hostedEngine) bool { return e.name == name }) {
		name += fmt.Sprint("#", len(w.engines)+1)
	}
	return name
}

// Shutdown leaves the fleet, lets the batches finish for at most [WorkerConfig.DrainTimeout],
// hands back the rest, and stops the engines.
func (w *Worker) Shutdown() {
	w.stopAccepting()
	timeout := time.AfterFunc(w.cfg.DrainTimeout, w.abort)
	w.busy.Wait()
	timeout.Stop()
	w.abort()
	for _, e := range w.engines {
		e.pool.Close()
	}
	_ = w.conn.FlushTimeout(requestTimeout) // If a message is lost, the lease runs out instead.
}
