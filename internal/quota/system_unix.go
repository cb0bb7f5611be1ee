//go:build linux || darwin

package quota

import (
	"math"
	"syscall"
)

// dataLimit returns the bytes that ulimit -d allows.
func dataLimit() uint64 { return softLimit(syscall.RLIMIT_DATA) }

func maxOpenFiles() int { return int(min(softLimit(syscall.RLIMIT_NOFILE), math.MaxInt32)) }

func softLimit(resource int) uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(resource, &limit) != nil {
		return math.MaxUint64
	}
	return limit.Cur
}
