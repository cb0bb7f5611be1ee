package server

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/worker"
)

// Config describes a [Server]. Only Engines, or a Fleet, is required: a zero field takes the value
// that it has in [DefaultConfig].
type Config struct {
	// Engines do the translating. If several models serve a pair, the first is used.
	Engines []worker.Engine
	// Fleet, if set, adds engines on other machines, which come and go with their languages.
	Fleet worker.Fleet
	// Logger is told of calls and of the engines' health, never of anyone's text.
	Logger *zap.Logger
	// Metrics, if set, is given the server's metrics, and keeps them after a shutdown. Servers
	// that share a registry each need a label, as from [prometheus.WrapRegistererWith].
	Metrics prometheus.Registerer
	// Traces, if set, is given a span for each request. Ending a span must not block, so
	// export them in batches.
	Traces trace.TracerProvider
	// Services, if set, registers more services, once for each [Server.Serve] or
	// [Server.Dial]. Their calls count against MaxStreams, and need an API key if the server has any.
	Services func(grpc.ServiceRegistrar)
	// APIKeysFile, unless empty, names a YAML file of API keys with their rights. Every call
	// but a health check then needs one.
	APIKeysFile string
	// GlossaryFile, unless empty, names a CSV or TSV file of terms that every translation must use.
	GlossaryFile string

	// BatchSentences and BatchBytes, unless zero, override what the engines prefer.
	BatchSentences, BatchBytes int
	// ExactOrder keeps patient sentences from being grouped by length.
	ExactOrder bool
	// CacheBytes bounds the cache of translated sentences. Negative turns it off.
	CacheBytes int

	// MaxMemoryBytes bounds the memory that clients can make the server hold, apart from the cache.
	// Zero means half of what the process may use.
	MaxMemoryBytes int
	// MaxTextBytes bounds one request's text. It may not exceed StreamWindowBytes.
	MaxTextBytes int
	// StreamWindow and StreamWindowBytes bound the requests of one stream that await
	// their replies. A stream that has reached either bound is not read.
	StreamWindow, StreamWindowBytes int
	// MaxQueued bounds the sentences of unfinished requests, and MaxQueuedBytes the text held
	// over all streams. Less patient work has reserves on top of these and of MaxStreams.
	MaxQueued, MaxQueuedBytes int
	// MaxStreams bounds the open streams and calls. Calls for health, status and languages do not count.
	MaxStreams int
	// KeyParallel is how many requests with one overlap key may run under OVERLAP_PARALLEL, and
	// KeyWaiting how many may wait under OVERLAP_WAIT.
	KeyParallel, KeyWaiting int

	// SendTimeout is how long a reply may be blocked on a client that does not read,
	// before its stream ends.
	SendTimeout time.Duration
	// BatchTimeout is how long a batch may go without a result, before its engine is
	// restarted.
	BatchTimeout time.Duration
	// EngineWait is how long a model may have no live slot, before its sentences fail.
	EngineWait time.Duration
	// DrainTimeout is how long admitted work may go on once the server is stopping.
	DrainTimeout time.Duration

	keys         *access.Keys   // nil until LoadAPIKeys, and if there are no API keys
	glossary     *glossary.File // likewise, until LoadGlossary
	lastSequence int32          // zero for the whole int32 range
}

// DefaultConfig returns the defaults.
func DefaultConfig() Config {
	return Config{
		Logger:            zap.NewNop(),
		CacheBytes:        64 << 20,
		MaxTextBytes:      128 << 10,
		StreamWindow:      4096,
		StreamWindowBytes: 4 << 20,
		MaxQueued:         100_000,
		MaxQueuedBytes:    256 << 20,
		MaxStreams:        1024,
		KeyParallel:       4,
		KeyWaiting:        64,
		SendTimeout:       time.Minute,
		BatchTimeout:      2 * time.Minute,
		EngineWait:        time.Minute,
		DrainTimeout:      30 * time.Second,
	}
}

// LoadAPIKeys reads APIKeysFile, unless it has been read already. [Start] calls it. Call it earlier
// to find a bad file before slow work, such as a model's download. Servers that start from copies
// of the loaded Config share its keys and their rates.
func (c *Config) LoadAPIKeys() (err error) {
	if c.APIKeysFile != "" && c.keys == nil {
		c.keys, err = access.Load(c.APIKeysFile)
	}
	return err
}

// complete fills in the defaults and checks the result.
func (c *Config) complete() error {
	d := DefaultConfig()
	c.Logger = cmp.Or(c.Logger, d.Logger)
	c.CacheBytes = max(cmp.Or(c.CacheBytes, d.CacheBytes), 0)
	err := errors.Join(
		fill("MaxMemoryBytes", &c.MaxMemoryBytes, quota.DefaultBytes()),
		fill("MaxTextBytes", &c.MaxTextBytes, d.MaxTextBytes),
		fill("StreamWindow", &c.StreamWindow, d.StreamWindow),
		fill("StreamWindowBytes", &c.StreamWindowBytes, d.StreamWindowBytes),
		fill("MaxQueued", &c.MaxQueued, d.MaxQueued),
		fill("MaxQueuedBytes", &c.MaxQueuedBytes, d.MaxQueuedBytes),
		fill("MaxStreams", &c.MaxStreams, d.MaxStreams),
		fill("KeyParallel", &c.KeyParallel, d.KeyParallel),
		fill("KeyWaiting", &c.KeyWaiting, d.KeyWaiting),
		fill("SendTimeout", &c.SendTimeout, d.SendTimeout),
		fill("BatchTimeout", &c.BatchTimeout, d.BatchTimeout),
		fill("EngineWait", &c.EngineWait, d.EngineWait),
		fill("DrainTimeout", &c.DrainTimeout, d.DrainTimeout),
	)
	switch {
	case err != nil:
		return err
	case c.MaxMemoryBytes < quota.MinBytes:
		return fmt.Errorf("MaxMemoryBytes must be at least %d", quota.MinBytes)
	case c.MaxTextBytes > c.StreamWindowBytes:
		return fmt.Errorf("the longest text (%d bytes) must fit a stream's window (%d bytes)", c.MaxTextBytes, c.StreamWindowBytes)
	}
	return nil
}

func fill[T int | time.Duration](name string, value *T, fallback T) error {
	*value = cmp.Or(*value, fallback)
	if *value < 0 {
		return fmt.Errorf("%s is negative", name)
	}
	return nil
}
