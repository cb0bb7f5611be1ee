package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/overlap"
)

// These are the reasons for cancelling a run.
var (
	errSuperseded = errors.New("prefer-new cancelled it")
	errOnRequest  = errors.New("it was cancelled on request")
	errStopping   = errors.New("its process was told to stop")
)

// A runner is a job whose state this process holds.
type runner struct {
	manager  *Manager
	spec     *jobspec.Job
	store    store
	log      *zap.Logger
	outputMu sync.Mutex // see syncer
	working  sync.WaitGroup

	mu      sync.Mutex
	state   scheduleState
	table   *jobspec.Timetable // nil unless this process runs its schedules
	overlap overlap.State[*run]
	active  []*run // the oldest first
	closed  bool
}

// A run is one trigger, until it ends. The runner's lock guards it.
type run struct {
	*tarryv1.Run
	force  bool
	cancel context.CancelCauseFunc // nil while it waits
	ended  chan struct{}
}

// trigger adds a run under the job's policy. The lock is held.
func (r *runner) trigger(mode jobspec.Mode, model string, trigger tarryv1.RunTrigger, force bool) (*run, error) {
	if r.closed {
		return nil, errStopping
	}
	arrival := &run{force: force, ended: make(chan struct{}), Run: &tarryv1.Run{
		Job: r.spec.Name, Mode: ModeMessage(mode), Model: model, Trigger: trigger,
		State: tarryv1.RunState_RUN_STATE_WAITING, Triggered: timestamppb.Now(),
	}}
	if err := r.store.saveRun(arrival.Run); err != nil {
		return nil, err
	}
	r.active = append(r.active, arrival)

	for _, command := range r.overlap.Arrive(arrival, r.spec.Rule) {
		switch command.Action {
		case overlap.Start:
			r.start(command.Work)
		case overlap.Cancel:
			command.Work.cancel(fmt.Errorf("%w for run %d", errSuperseded, arrival.GetId()))
		case overlap.Supersede:
			reason := fmt.Sprintf("run %d took its place while it waited (%v)", arrival.GetId(), r.spec.Rule)
			r.end(command.Work, tarryv1.RunState_RUN_STATE_DROPPED, reason)
		case overlap.Drop:
			reason := fmt.Sprintf("run %d was still running", r.active[0].GetId())
			if n := r.overlap.Waiting(); n > 0 {
				reason += fmt.Sprintf(", and %d waiting", n)
			}
			r.end(command.Work, tarryv1.RunState_RUN_STATE_DROPPED, fmt.Sprintf("%s (%v)", reason, r.spec.Rule))
		}
	}
	return arrival, nil
}

// start has a goroutine do the run's work. The lock is held.
func (r *runner) start(run *run) {
	ctx, cancel := context.WithCancelCause(context.Background())
	run.cancel = cancel
	run.State, run.Started = tarryv1.RunState_RUN_STATE_RUNNING, timestamppb.Now()
	r.saveAndLog(run)

	s := &syncer{
		spec: r.spec, store: r.store, excluded: r.manager.excluded, outputMu: &r.outputMu, log: r.log,
		id: run.GetId(), full: run.GetMode() == tarryv1.RunMode_RUN_MODE_FULL, force: run.force, model: run.GetModel(),
		update: func(change func(*tarryv1.Run)) {
			r.mu.Lock()
			defer r.mu.Unlock()
			change(run.Run)
		},
	}
	r.working.Go(func() {
		defer cancel(nil)
		var took time.Duration // It leaves out the start of a server, which may download a model.
		err := s.catchPanic(func() error {
			return r.manager.cfg.Connect(ctx, func(c *client.Client) error {
				defer func(start time.Time) { took = time.Since(start) }(time.Now())
				return s.run(ctx, c)
			})
		})

		r.mu.Lock()
		defer r.mu.Unlock()
		r.finishRun(run, err, context.Cause(ctx), took)
	})
}

// finishRun ends a run that has stopped working, perhaps because it was cancelled. The lock is held.
func (r *runner) finishRun(run *run, err, cancelled error, took time.Duration) {
	if failed, ok := errors.AsType[*client.Error](err); ok && failed.Reason == tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN {
		cancelled = errStopping
	}
	// A run in which every file had a problem says nothing of how long the job takes.
	worked := run.GetProblemCount() == 0 || run.GetProblemCount() < run.GetFiles()
	superseded := err != nil && errors.Is(cancelled, errSuperseded)
	if err == nil && worked || superseded {
		if err := recordDuration(r.manager.cfg.StateDir, r.spec.Name, modeOf(run.GetMode()), took, superseded); err != nil {
			r.log.Error("noting a run's duration", zap.Error(err))
		}
	}
	switch {
	case err == nil:
		r.end(run, tarryv1.RunState_RUN_STATE_COMPLETED, "")
	case cancelled != nil:
		r.end(run, tarryv1.RunState_RUN_STATE_CANCELLED, cancelled.Error())
	default:
		r.end(run, tarryv1.RunState_RUN_STATE_FAILED, err.Error())
	}
}

// end is the one way that a run ends. The lock is held.
func (r *runner) end(ended *run, state tarryv1.RunState, reason string) {
	ended.State, ended.Reason, ended.Ended = state, validText(reason), timestamppb.Now()
	r.saveAndLog(ended)
	r.manager.runs.WithLabelValues(r.spec.Name, outcomes[state]).Inc()
	r.active = slices.DeleteFunc(r.active, func(other *run) bool { return other == ended })
	close(ended.ended)
	for _, command := range r.overlap.Leave(ended) {
		r.start(command.Work)
	}
}

// saveAndLog stores and logs a run's new state. Problems stay out of the log, since an engine's
// message may quote the text.
func (r *runner) saveAndLog(run *run) {
	level := zap.InfoLevel
	if run.GetState() == tarryv1.RunState_RUN_STATE_FAILED || run.GetProblemCount() > 0 {
		level = zap.WarnLevel
	}
	r.log.Log(level, "run", zap.Uint64("id", run.GetId()), zap.Stringer("mode", run.GetMode()),
		zap.Stringer("state", run.GetState()), zap.String("reason", run.GetReason()),
		zap.Uint32("written", run.GetFilesWritten()), zap.Uint32("problems", run.GetProblemCount()))
	if err := r.store.saveRun(run.Run); err != nil {
		r.log.Error("saving a run", zap.Error(err))
	}
}

// cancel stops the run with the id, or all for 0, and returns them. The lock is held.
func (r *runner) cancel(id uint64, why error) (cancelled []*run) {
	// Cancel the latest first, so that no waiting run starts in the place of a cancelled one.
	for _, run := range slices.Backward(slices.Clone(r.active)) {
		switch {
		case id != 0 && run.GetId() != id:
			continue
		case run.cancel == nil:
			r.end(run, tarryv1.RunState_RUN_STATE_CANCELLED, why.Error())
		default:
			run.cancel(why)
		}
		cancelled = append(cancelled, run)
	}
	return cancelled
}

// snapshots copies runs, for use without the lock.
func snapshots(runs ...*run) []*tarryv1.Run {
	copies := make([]*tarryv1.Run, len(runs))
	for i, run := range runs {
		copies[i] = proto.CloneOf(run.Run)
	}
	return copies
}

// close cancels the runs, waits for them, and releases the state.
func (r *runner) close() error {
	r.mu.Lock()
	r.closed = true
	r.cancel(0, errStopping)
	r.mu.Unlock()
	r.working.Wait()
	return r.store.db.close()
}
