package job

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/panics"
)

const (
	// progressEvery is how often RunJob checks whether its run has changed.
	progressEvery = 100 * time.Millisecond
	// maxListedActive bounds the running and waiting runs of one job in a reply.
	maxListedActive = 1000
)

// Register adds JobService and JobMemoryService to a gRPC server.
func (m *Manager) Register(registrar grpc.ServiceRegistrar) {
	tarryv1.RegisterJobServiceServer(registrar, service{m: m})
	tarryv1.RegisterJobMemoryServiceServer(registrar, service{m: m})
}

type service struct {
	tarryv1.UnimplementedJobServiceServer
	tarryv1.UnimplementedJobMemoryServiceServer
	m *Manager
}

func (s service) find(name string) (*runner, error) {
	if r := s.m.runner(name); r != nil {
		return r, nil
	}
	if err := s.m.stateErr(name); err != nil {
		return nil, statusOf(err)
	}
	var names []string
	for _, spec := range s.m.cfg.Jobs {
		names = append(names, spec.Name)
	}
	if slices.Contains(names, name) {
		return nil, status.Errorf(codes.FailedPrecondition,
			"another process is running job %s, and holds its state, so nothing was done", name)
	}
	known := cmp.Or(strings.Join(names, ", "), "none")
	return nil, status.Errorf(codes.NotFound, "no job is called %.100q; the configuration has %.1000s", name, known)
}

func statusOf(err error) error {
	_, isUnusable := errors.AsType[*stateError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errStopping):
		return status.Error(codes.Unavailable, "the server is shutting down")
	case isUnusable:
		return status.Error(codes.FailedPrecondition, validText(err.Error()))
	}
	return status.Error(codes.Internal, err.Error())
}

func (s service) ListJobs(context.Context, *tarryv1.ListJobsRequest) (*tarryv1.ListJobsResponse, error) {
	out := new(tarryv1.ListJobsResponse)
	for _, spec := range s.m.cfg.Jobs {
		job, err := s.describe(spec)
		if err != nil {
			return nil, statusOf(err)
		}
		out.Jobs = append(out.Jobs, job)
	}
	return out, nil
}

// describe returns a job's message.
func (s service) describe(spec *jobspec.Job) (job *tarryv1.Job, err error) {
	job = &tarryv1.Job{
		Name:       spec.Name,
		Source:     spec.Source,
		Targets:    spec.Targets,
		Overlap:    tarryv1.Overlap(tarryv1.Overlap_value["OVERLAP_"+enumName(string(spec.Rule.Policy))]),
		Limit:      uint32(spec.Rule.Limit),
		MaxWaiting: uint32(spec.Rule.MaxWaiting),
	}
	r := s.m.runner(spec.Name)
	if r != nil {
		err = r.describe(job)
	}
	if stateErr := s.m.stateErr(spec.Name); stateErr != nil {
		job.StateError, job.NextTrigger = validText(stateErr.Error()), nil
		return job, nil
	}
	job.HeldElsewhere = r == nil
	return job, err
}

// describe adds the job's state to its message.
func (r *runner) describe(job *tarryv1.Job) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	job.Paused = r.state.Paused
	job.Active = r.listActive()
	if r.table != nil && !r.state.Paused {
		if next, ok := r.table.Next(); ok {
			job.NextTrigger = timestamppb.New(next)
		}
	}
	job.Last, err = r.store.lastRun()
	return err
}

func (r *runner) listActive() []*tarryv1.Run {
	return snapshots(r.active[:min(len(r.active), maxListedActive)]...)
}

func (s service) ListRuns(_ context.Context, in *tarryv1.ListRunsRequest) (*tarryv1.ListRunsResponse, error) {
	r, err := s.find(in.GetJob())
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	runs, err := r.store.history()
	if err != nil {
		return nil, statusOf(err)
	}
	runs = append(runs, r.listActive()...)
	slices.SortFunc(runs, func(a, b *tarryv1.Run) int { return cmp.Compare(b.GetId(), a.GetId()) })
	if limit := int(in.GetLimit()); limit > 0 {
		runs = runs[:min(len(runs), limit)]
	}
	return &tarryv1.ListRunsResponse{Runs: runs}, nil
}

func (s service) RunJob(in *tarryv1.RunJobRequest, stream grpc.ServerStreamingServer[tarryv1.RunJobResponse]) error {
	r, err := s.find(in.GetJob())
	if err != nil {
		return err
	}
	if _, known := tarryv1.RunMode_name[int32(in.GetMode())]; !known {
		return status.Errorf(codes.InvalidArgument, "%d is no mode that this server knows", in.GetMode())
	}
	mode := modeOf(in.GetMode())
	r.mu.Lock()
	run, err := r.trigger(mode, r.spec.ModelFor(mode), tarryv1.RunTrigger_RUN_TRIGGER_MANUAL, in.GetForce())
	r.mu.Unlock()
	if err != nil {
		return statusOf(err)
	}

	// Send blocks while the client does not read, and only the handler's return ends that.
	// So the reports have a goroutine of their own, which ends just after the handler.
	ctx, reported := stream.Context(), make(chan error, 1)
	go func() {
		defer panics.Recover(r.log, func() { reported <- statusOf(panics.ErrInternal) })
		reported <- r.report(run, stream)
	}()
	select {
	case err := <-reported:
		return err
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	}
}

// report sends a run whenever it has changed, until it or the call ends.
func (r *runner) report(run *run, stream grpc.ServerStreamingServer[tarryv1.RunJobResponse]) error {
	var sent *tarryv1.Run
	for tick := time.Tick(progressEvery); ; {
		r.mu.Lock()
		now := snapshots(run)[0]
		r.mu.Unlock()
		if !proto.Equal(now, sent) {
			if err := stream.Send(&tarryv1.RunJobResponse{Run: now}); err != nil || Ended(now) {
				return err
			}
			sent = now
		}
		select {
		case <-tick:
		case <-run.ended:
		case <-stream.Context().Done():
			return status.FromContextError(stream.Context().Err()).Err()
		}
	}
}

func (s service) CancelJob(ctx context.Context, in *tarryv1.CancelJobRequest) (*tarryv1.CancelJobResponse, error) {
	r, err := s.find(in.GetJob())
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	runs := r.cancel(in.GetRun(), errOnRequest)
	r.mu.Unlock()
	for _, run := range runs {
		select {
		case <-run.ended:
		case <-ctx.Done():
			return nil, status.FromContextError(ctx.Err()).Err()
		}
	}
	return &tarryv1.CancelJobResponse{Runs: snapshots(runs...)}, nil // An ended run does not change, so no lock is needed.
}

func (s service) PauseJob(_ context.Context, in *tarryv1.PauseJobRequest) (*tarryv1.PauseJobResponse, error) {
	job, err := s.setPaused(in.GetJob(), true)
	return &tarryv1.PauseJobResponse{Job: job}, err
}

func (s service) ResumeJob(_ context.Context, in *tarryv1.ResumeJobRequest) (*tarryv1.ResumeJobResponse, error) {
	job, err := s.setPaused(in.GetJob(), false)
	return &tarryv1.ResumeJobResponse{Job: job}, err
}

func (s service) setPaused(name string, paused bool) (*tarryv1.Job, error) {
	r, err := s.find(name)
	if err != nil {
		return nil, err
	}
	if err := r.setPaused(paused); err != nil {
		return nil, statusOf(err)
	}
	job, err := s.describe(r.spec)
	return job, statusOf(err)
}

// enumName spells a word of the configuration as the API does.
func enumName(word string) string { return strings.ToUpper(strings.ReplaceAll(word, "-", "_")) }

// ModeMessage returns the API's value for a mode.
func ModeMessage(mode jobspec.Mode) tarryv1.RunMode {
	return tarryv1.RunMode(tarryv1.RunMode_value["RUN_MODE_"+enumName(string(mode))])
}

func modeOf(mode tarryv1.RunMode) jobspec.Mode {
	if mode == tarryv1.RunMode_RUN_MODE_FULL {
		return jobspec.Full
	}
	return jobspec.Incremental
}
