// Package simulate runs Tarry's own overlap state machine and scheduler on a virtual clock.
package simulate
