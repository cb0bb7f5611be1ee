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
	// Broker, if it has an Address, runs inside the process. NATS.URLs is then ignored, since a
	// configuration that workers share may name this very broker.
	Broker     broker.Config
	Dispatcher fleet.Config // Serve sets its Conn and Logger
}

// joinFleet waits for the broker, if there is one, and sets cfg.Server.Fleet. The field that it returns
// tells the log where workers can join.
func joinFleet(ctx context.Context, cfg *ServeConfig, stops *stopList) (zap.Field, error) {
	f := cfg.Fleet
	if f.NATS.URLs == "" && f.Broker.Address == "" {
		return zap.Skip(), nil
	}
	conn, brokerURL, err := f.connect(ctx, cfg.Logger, stops)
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
func (f FleetConfig) connect(ctx context.Context, log *zap.Logger, stops *stopList) (conn *nats.Conn, brokerURL string, err error) {
	const name = "tarry serve"
	if f.Broker.Address == "" {
		conn, err = f.NATS.awaitBroker(ctx, log, name)
		return conn, "nats://" + conn.ConnectedAddr(), err
	}
	f.Broker.Logger = log
	embedded, err := broker.Start(f.Broker)
	if err != nil {
		return nil, "", fmt.Errorf("--nats-listen: %w", err)
	}
	stops.add(embedded.Close)
	conn, err = NATSConfig{Token: f.Broker.Token}.dial(log, name, nats.InProcessServer(embedded))
	if err != nil {
		return nil, "", fmt.Errorf("--nats-listen: %w", err)
	}
	return conn, embedded.ClientURL(), nil
}
