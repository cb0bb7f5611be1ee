package telemetry

import (
	"net/http"
	"net/http/pprof"
)

// Profiles answers under /debug/pprof/. It leaves out cmdline, since a flag may hold a secret.
func Profiles() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}
