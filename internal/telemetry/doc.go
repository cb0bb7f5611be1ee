// Package telemetry takes a process's metrics, traces and profiles to those who watch it. What
// is measured belongs to the packages that do the work.
//
// Only commands may import it, since net/http/pprof adds routes to the default mux.
package telemetry
