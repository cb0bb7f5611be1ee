package app

import (
	"context"

	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/loopback"
	"github.com/tarry/tarry/server"
)

// ServerConfig describes a server and its engines, without any port.
type ServerConfig struct {
	Logger  *zap.Logger
	Engines EngineConfig
	Server  server.Config // its Engines and Logger come from the fields above
}

// WithServer starts a server on no port, calls use with a client of it, and then shuts it down.
// It ignores API keys, which a configuration that is shared with tarry serve may name.
func WithServer(ctx context.Context, cfg ServerConfig, use func(*client.Client) error) error {
	cfg.Server.APIKeysFile = ""
	// The command's user waits for a download, and does not see the log that tells of it.
	cfg.Engines.Builtin.FetchProgress = cfg.Engines.Builtin.Progress
	srv, err := startServer(ctx, cfg)
	if err != nil {
		return err
	}
	defer srv.Shutdown()
	return loopback.With(srv.Register, func(conn grpc.ClientConnInterface) error { return use(client.New(conn)) })
}

// startServer sets up the engines, which may download models, and returns once they are ready.
func startServer(ctx context.Context, cfg ServerConfig) (*server.Server, error) {
	cfg.Engines.noDefault = cfg.Server.Fleet != nil
	cfg.Engines.OpenAI.BatchTimeout = cfg.Server.BatchTimeout
	engines, err := NewEngines(ctx, cfg.Engines, cfg.Logger)
	if err != nil {
		return nil, err
	}
	cfg.Server.Engines = engines
	cfg.Server.Logger = cfg.Logger
	return server.Start(ctx, cfg.Server)
}
