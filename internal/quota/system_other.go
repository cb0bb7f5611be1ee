//go:build !linux && !darwin

package quota

import "math"

func dataLimit() uint64 { return math.MaxUint64 }

func maxOpenFiles() int { return math.MaxInt32 }
