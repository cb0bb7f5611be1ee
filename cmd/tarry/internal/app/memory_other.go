//go:build !linux

package app

import "math"

func dataLimit() uint64 { return math.MaxUint64 }
