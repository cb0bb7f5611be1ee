//go:build !linux

package main

import "math"

func dataLimit() uint64 { return math.MaxUint64 }
