package quota

import (
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// DefaultBytes returns half of the memory that the process may use. The rest is for garbage, the
// cache, and engines that share a container's cap.
func DefaultBytes() int {
	const unknown = 4 << 30
	limit, err := memlimit.FromSystem()
	if err != nil {
		limit = unknown
	}
	if capped, err := MemoryCap(); err == nil {
		limit = min(limit, capped)
	}
	// A limit of Go's heap leaves out the engines, so more of it is free.
	heapLimit := uint64(debug.SetMemoryLimit(-1))
	return int(max(min(limit/2, heapLimit/4*3, math.MaxInt), MinBytes))
}

// MemoryCap returns the lower of a container's cap and that of ulimit -d, or [memlimit.ErrNoLimit].
func MemoryCap() (uint64, error) {
	limit := dataLimit()
	if group, err := memlimit.FromCgroup(); err == nil {
		limit = min(limit, group)
	}
	if limit >= math.MaxInt64 {
		return 0, memlimit.ErrNoLimit
	}
	return limit, nil
}
