package worker

import (
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/tarry/tarry/scheduler"
)

// Config describes a [Pool].
type Config struct {
	// Engines do the work. At least one, unless there is a fleet.
	Engines []Engine
	// Fleet, if set, adds engines that run elsewhere.
	Fleet Fleet
	// Queue bounds the pool's scheduler.
	Queue scheduler.Config
	// BatchSentences and BatchBytes, unless zero, override what the engines offer.
	BatchSentences, BatchBytes int
	// CacheBytes bounds the cache of translations. Zero means no cache.
	CacheBytes int
	// BatchTimeout is how long a batch may go without a result before its engine is
	// restarted. Required.
	BatchTimeout time.Duration
	// EngineWait is how long a model may have no live slot before its sentences fail.
	// Required.
	EngineWait time.Duration
	// OnChange, if set, is told of all engines at the start, and whenever one comes up or goes down.
	// It must not block, or call the pool.
	OnChange func([]Status)
	// OnBatch, if set, is shown each batch as it starts. It must not block, or answer.
	OnBatch func(*Batch)
	// Logger, if set, is told of the engines' starts and failures, and of panics.
	Logger *zap.Logger
}

func (c Config) validate() error {
	switch {
	case len(c.Engines) == 0 && c.Fleet == nil:
		return errors.New("worker: no engine")
	case c.BatchSentences < 0 || c.BatchBytes < 0:
		return errors.New("worker: a batch limit is negative")
	case c.BatchTimeout <= 0 || c.EngineWait <= 0:
		return errors.New("worker: BatchTimeout and EngineWait must be positive")
	}
	return nil
}
