package server

import (
	"maps"
	"slices"

	"google.golang.org/grpc/health/grpc_health_v1"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/worker"
)

// setHealth reports SERVING while some engine is live, and every local model has a live engine.
// A model that is missing from the fleet does not count, because every other dispatcher lacks it too.
func (s *Server) setHealth(engines []worker.Status) {
	live := make(map[string]bool)
	for _, e := range engines {
		if e.Remote && !e.Live {
			continue
		}
		for _, m := range e.Models {
			live[m.Name] = live[m.Name] || e.Live
		}
	}
	status := grpc_health_v1.HealthCheckResponse_SERVING
	if len(live) == 0 || slices.Contains(slices.Collect(maps.Values(live)), false) {
		status = grpc_health_v1.HealthCheckResponse_NOT_SERVING
	}
	s.health.SetServingStatus("", status)
	s.health.SetServingStatus(tarryv1.TranslationService_ServiceDesc.ServiceName, status)
}
