package app

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/broker"
	"github.com/tarry/tarry/worker/fleet"
)

// FleetConfig says how a server joins a fleet as its dispatcher. Without NATS.URLs or Broker.Address,
// there is no fleet.
type FleetConfig struct {
	NATS NATSConfig
	// Broker, if it has an Address, runs inside the process. NATS is then ignored, since a
	// configuration that workers share may name this very broker.
	Broker     broker.Config
	Dispatcher fleet.Config // Serve sets its Conn and Logger
}

// joinFleet connects to the broker, if there is one, and sets cfg.Server.Fleet. The field that it returns
// tells the log where workers can join.
func joinFleet(cfg *ServeConfig, stops *stopList) (zap.Field, error) {
	f := cfg.Fleet
	if f.NATS.URLs == "" && f.Broker.Address == "" {
		return zap.Skip(), nil
	}
	conn, brokerURL, err := f.connect(cfg.Logger, stops)
	if err != nil {
		return zap.Skip(), err
	}
	stops.add(conn.Close)
	f.Dispatcher.Conn = conn
	f.Dispatcher.Logger = cfg.Logger
	cfg.Server.Fleet, err = fleet.New(f.Dispatcher)
	return zap.String("nats", brokerURL), err
}

// connect dials the outside broker, or starts the embedded one and connects to that.
func (f FleetConfig) connect(log *zap.Logger, stops *stopList) (conn *nats.Conn, brokerURL string, err error) {
	const name = "tarry serve"
	if f.Broker.Address == "" {
		conn, err = f.NATS.dial(log, name)
		return conn, "nats://" + conn.ConnectedAddr(), err
	}
	f.Broker.Logger = log
	embedded, err := broker.Start(f.Broker)
	if err != nil {
		return nil, "", fmt.Errorf("--nats-listen: %w", err)
	}
	stops.add(embedded.Close)
	conn, err = NATSConfig{Token: f.Broker.Token}.dial(log, name, nats.InProcessServer(embedded))
	return conn, embedded.ClientURL(), err
}

// WorkConfig describes what [Work] runs.
type WorkConfig struct {
	Engines EngineConfig
	NATS    NATSConfig
	Worker  fleet.WorkerConfig // Work sets its Conn and Engines, and requires its Name and Logger
}

// Work runs engines for a fleet until ctx ends, and then lets their batches finish. Being stopped is
// not an error, even while the engines start.
func Work(ctx context.Context, cfg WorkConfig) error {
	log := cfg.Worker.Logger

	// The connection comes first, so that a missing broker is found before a download.
	conn, err := cfg.NATS.dial(log, "tarry worker "+cfg.Worker.Name)
	if err != nil {
		return err
	}
	defer conn.Close()

	cfg.Worker.Conn = conn
	cfg.Worker.Engines, err = NewEngines(ctx, cfg.Engines, log)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	w, err := fleet.StartWorker(ctx, cfg.Worker)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer w.Shutdown()

	log.Info("working", zap.String("name", cfg.Worker.Name), zap.String("fleet", cfg.Worker.Fleet))
	<-ctx.Done()
	log.Info("draining")
	return nil
}
