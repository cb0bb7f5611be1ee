package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/cmd/tarry/internal/app"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server"
)

// serverFlags are the flags of every command that starts a server: its engines and its limits.
type serverFlags struct {
	engineFlags
	server        server.Config
	groupByLength bool
}

func (f *serverFlags) registerLimits(flags *pflag.FlagSet) {
	f.server = server.DefaultConfig()
	f.engines.Builtin.StartTimeout = 2 * time.Minute
	c := &f.server
	flags.Var(config.Count(&c.BatchSentences, 0), "batch-sentences", "most sentences in a batch (default: the engine's choice)")
	flags.Var(config.Size(&c.BatchBytes, 0), "batch-bytes", "largest batch, as sentences times the longest (default: the engine's choice)")
	flags.BoolVar(&f.groupByLength, "group-by-length", true, "let patient sentences of like length share a batch; false gives the exact order")
	flags.Var(config.Size(&c.CacheBytes, 0), "cache-size", "memory for translations that may be asked for again; 0 turns the cache off")
	flags.Var(config.Size(&c.MaxMemoryBytes, 0), "max-memory", "memory that clients may make the server hold (default: half of what it may use)")
	flags.Var(config.Size(&c.MaxTextBytes, 1), "max-text-bytes", "longest text of one request")
	flags.Var(config.Count(&c.StreamWindow, 1), "stream-window", "requests of one stream that may await their replies")
	flags.Var(config.Size(&c.StreamWindowBytes, 1), "stream-window-bytes", "text that those requests may hold")
	flags.Var(config.Count(&c.MaxQueued, 1), "max-queued", "sentences that may wait or run, over all streams")
	flags.Var(config.Size(&c.MaxQueuedBytes, 1), "max-queued-bytes", "text that may be held, over all streams")
	flags.Var(config.Count(&c.MaxStreams, 1), "max-streams", "open streams and calls")
	flags.Var(config.Count(&c.KeyParallel, 2), "key-parallel", "requests with one overlap key that may run under the policy parallel")
	flags.Var(config.Count(&c.KeyWaiting, 1), "key-waiting", "requests with one overlap key that may wait under the policy wait")
	flags.Var(config.Duration(&c.SendTimeout), "send-timeout", "how long a client may not read, or may take to send an HTTP request")
	flags.Var(config.Duration(&f.engines.Builtin.StartTimeout), "start-timeout", "how long a starting engine may be silent")
	flags.Var(config.Duration(&c.BatchTimeout), "batch-timeout", "how long a batch may give no result before its engine is restarted")
	flags.Var(config.Duration(&c.EngineWait), "engine-wait", "how long a model may have no engine before its sentences fail")
	flags.Var(config.Duration(&c.DrainTimeout), "drain-timeout", "how long admitted work may go on after SIGTERM")
}

// registerInner adds the flags of a command that runs a server inside itself. The limits
// work as they do for serve, but would crowd the help.
func (f *serverFlags) registerInner(flags *pflag.FlagSet) {
	f.registerEngines(flags)
	addConfigFlag(flags)
	limits := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.registerLimits(limits)
	limits.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(limits)
}

// validate reports what would stop a start, before any download and by the flags' names.
func (f *serverFlags) validate() error {
	if f.server.MaxTextBytes > f.server.StreamWindowBytes {
		return fmt.Errorf("--max-text-bytes is %d, so --stream-window-bytes must be at least that", f.server.MaxTextBytes)
	}
	if f.server.MaxMemoryBytes != 0 && f.server.MaxMemoryBytes < quota.MinBytes {
		return fmt.Errorf("--max-memory must be at least %dMiB", quota.MinBytes>>20)
	}
	return f.engineFlags.validate()
}

// serverConfig returns what the flags describe. The log and the progress of downloads go to stderr.
func (f *serverFlags) serverConfig(stderr io.Writer, logLevel zapcore.Level) app.ServerConfig {
	cfg := app.ServerConfig{Logger: newLogger(stderr, logLevel), Engines: f.engines, Server: f.server}
	cfg.Engines.Builtin.Progress = stderr
	cfg.Server.ExactOrder = !f.groupByLength
	cfg.Server.CacheBytes = cmp.Or(f.server.CacheBytes, -1) // To the server, zero means the default.
	return cfg
}

// withInnerServer calls use with a client of a server that runs inside this command.
func (f *serverFlags) withInnerServer(ctx context.Context, stderr io.Writer, use func(*client.Client) error) error {
	if err := f.validate(); err != nil {
		return err
	}
	return app.WithServer(ctx, f.serverConfig(stderr, zap.WarnLevel), use)
}
