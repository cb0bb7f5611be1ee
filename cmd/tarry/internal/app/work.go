package app

import (
	"context"

	"go.uber.org/zap"

	"github.com/tarry/tarry/worker/fleet"
)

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
