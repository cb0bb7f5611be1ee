// Package telemetry exports a process's metrics, traces and profiles. The packages that do the
// work define what is measured.
//
// Only commands may import it, since net/http/pprof adds routes to the default mux.
package telemetry
