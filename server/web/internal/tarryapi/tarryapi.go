// Package tarryapi has Tarry's own routes: health, metrics, the status, jobs, and the stream over a WebSocket.
package tarryapi

import (
	"encoding/json"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server/web/internal/transport"
)

const (
	// recentRuns is how many of a job's runs are shown.
	recentRuns = 10
	// stateAdvice replaces an error about a job's state, which names the state's file.
	stateAdvice = `its state cannot be used; "tarry jobs list" says why, and what to do`
)

// Routes returns the routes. They include /metrics unless metrics is nil.
func Routes(metrics http.Handler) transport.Routes {
	routes := transport.Routes{
		CrossOrigin: map[string]transport.Handler{"GET /v1/translate": transport.WithKey(transport.ServeSocket)},
		SameOrigin: map[string]transport.Handler{
			"GET /health":              serveHealth,
			"GET /ready":               transport.WithBackend(serveReady),
			"GET /v1/status":           transport.WithKey(serveStatus),
			"GET /v1/jobs":             transport.WithKey(serveJobs),
			"GET /v1/jobs/{name}/runs": transport.WithKey(serveRuns),
		},
	}
	if metrics != nil {
		routes.SameOrigin["GET /metrics"] = transport.WithKey(func(w http.ResponseWriter, r *transport.Request) error {
			metrics.ServeHTTP(w, r.Request)
			return nil
		})
	}
	return routes
}

func serveHealth(w http.ResponseWriter, _ *transport.Request) error {
	transport.WriteJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	return nil
}

func serveReady(w http.ResponseWriter, r *transport.Request) error {
	check, err := grpc_health_v1.NewHealthClient(r.Conn).Check(r.Context(), &grpc_health_v1.HealthCheckRequest{})
	if err != nil {
		return err
	}
	if check.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		return transport.Errorf(http.StatusServiceUnavailable,
			"the server or one of its models has no live engine, or it is shutting down")
	}
	return serveHealth(w, r)
}

func serveStatus(w http.ResponseWriter, r *transport.Request) error {
	out, err := r.Client.Status(r.Context())
	if err != nil {
		return err
	}
	return writeMessage(w, out)
}

func serveJobs(w http.ResponseWriter, r *transport.Request) error {
	out, err := tarryv1.NewJobServiceClient(r.Conn).ListJobs(r.Context(), &tarryv1.ListJobsRequest{})
	if status.Code(err) == codes.Unimplemented {
		out = new(tarryv1.ListJobsResponse)
	} else if err != nil {
		return err
	}
	for _, job := range out.GetJobs() {
		redact(job.GetActive()...)
		redact(job.GetLast())
		if job.GetStateError() != "" {
			job.StateError = stateAdvice
		}
	}
	return writeMessage(w, out)
}

func serveRuns(w http.ResponseWriter, r *transport.Request) error {
	request := &tarryv1.ListRunsRequest{Job: r.PathValue("name"), Limit: recentRuns}
	out, err := tarryv1.NewJobServiceClient(r.Conn).ListRuns(r.Context(), request)
	if status.Code(err) == codes.FailedPrecondition { // Its message may name the state's file.
		return transport.Errorf(http.StatusConflict, "another process holds the job, or %s", stateAdvice)
	}
	if err != nil {
		return err
	}
	redact(out.GetRuns()...)
	return writeMessage(w, out)
}

// redact takes out what may name a file or quote from one. The counts stay.
func redact(runs ...*tarryv1.Run) {
	for _, run := range runs {
		if run == nil {
			continue
		}
		run.Problems, run.Warnings = nil, nil
		if run.GetState() == tarryv1.RunState_RUN_STATE_FAILED {
			run.Reason = ""
		}
	}
}

func writeMessage(w http.ResponseWriter, message proto.Message) error {
	body, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(message)
	if err == nil {
		transport.WriteJSON(w, http.StatusOK, json.RawMessage(body))
	}
	return err
}
