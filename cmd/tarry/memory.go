package main

import (
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"go.uber.org/zap"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"
)

// gRPC gives any message over 32 KiB a buffer of 1 MiB, which a client that does not read keeps
// from being freed: a gigabyte for a thousand streams. Only an init function may add the sizes between.
func init() {
	pool, err := mem.NewBinaryTieredBufferPool(8, 12, 14, 15, 16, 17, 18, 19, 20)
	if err != nil {
		panic(err)
	}
	experimental.SetDefaultBufferPool(pool)
}

// heedMemoryCap has the collector work harder near the cap of a container, or of ulimit -d, unless
// GOMEMLIMIT is set. Else it would let the heap grow to twice what is in use.
func heedMemoryCap(log *zap.Logger) {
	const heapShare = 0.7 // a container's cap is also for the engine
	least := func() (uint64, error) {
		limit := dataLimit()
		if group, err := memlimit.FromCgroup(); err == nil {
			limit = min(limit, group)
		}
		if limit >= math.MaxInt64 {
			return 0, memlimit.ErrNoLimit
		}
		return limit, nil
	}
	if _, err := memlimit.Set(memlimit.WithProvider(least), memlimit.WithRatio(heapShare)); err != nil {
		log.Warn("the cap on memory is not heeded", zap.Error(err))
	}
}
