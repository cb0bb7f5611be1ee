package web

import (
	"encoding/json"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// recentRuns is how many of a job's runs are shown.
const recentRuns = 10

func health(w http.ResponseWriter, _ *http.Request) error {
	writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	return nil
}

func (b *backend) ready(w http.ResponseWriter, r *http.Request) error {
	check, err := grpc_health_v1.NewHealthClient(b.conn).Check(r.Context(), &grpc_health_v1.HealthCheckRequest{})
	if err != nil {
		return err
	}
	if check.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		return unavailable("the server or one of its models has no live engine, or it is shutting down")
	}
	return health(w, r)
}

func (b *backend) status(w http.ResponseWriter, r *http.Request) error {
	out, err := b.client.Status(r.Context())
	if err != nil {
		return err
	}
	return writeMessage(w, out)
}

func (b *backend) jobs(w http.ResponseWriter, r *http.Request) error {
	out, err := tarryv1.NewJobServiceClient(b.conn).ListJobs(r.Context(), &tarryv1.ListJobsRequest{})
	if status.Code(err) == codes.Unimplemented {
		out = new(tarryv1.ListJobsResponse)
	} else if err != nil {
		return err
	}
	for _, job := range out.GetJobs() {
		redact(job.GetActive()...)
		redact(job.GetLast())
	}
	return writeMessage(w, out)
}

func (b *backend) runs(w http.ResponseWriter, r *http.Request) error {
	request := &tarryv1.ListRunsRequest{Job: r.PathValue("name"), Limit: recentRuns}
	out, err := tarryv1.NewJobServiceClient(b.conn).ListRuns(r.Context(), request)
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
		if run.Problems, run.Warnings = nil, nil; run.GetState() == tarryv1.RunState_RUN_STATE_FAILED {
			run.Reason = ""
		}
	}
}

func writeMessage(w http.ResponseWriter, message proto.Message) error {
	body, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(message)
	if err == nil {
		writeJSON(w, http.StatusOK, json.RawMessage(body))
	}
	return err
}
