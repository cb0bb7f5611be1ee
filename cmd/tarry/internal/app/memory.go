package app

import (
	"github.com/KimMachineGun/automemlimit/memlimit"
	"go.uber.org/zap"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"

	"github.com/tarry/tarry/internal/quota"
)

// init adds buffer sizes between 32 KiB and 1 MiB to gRPC's pool, which only an init function may do.
// Without them, any larger message takes 1 MiB, and a client that does not read keeps that from being
// freed. A thousand such streams would hold a gigabyte.
func init() {
	pool, err := mem.NewBinaryTieredBufferPool(8, 12, 14, 15, 16, 17, 18, 19, 20)
	if err != nil {
		panic(err)
	}
	experimental.SetDefaultBufferPool(pool)
}

// limitMemory makes the garbage collector work harder near the cap of a container, or of ulimit -d,
// unless GOMEMLIMIT is set. Otherwise it would let the heap grow to twice what is in use.
func limitMemory(log *zap.Logger) {
	const heapShare = 0.7 // The engine's process shares a container's cap.
	if _, err := memlimit.Set(memlimit.WithProvider(quota.MemoryCap), memlimit.WithRatio(heapShare)); err != nil {
		log.Warn("the cap on memory is not heeded", zap.Error(err))
	}
}
