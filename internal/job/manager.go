package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/jobspec"
)

// takeOverEvery is how often a standby server checks whether the jobs' state has become free.
const takeOverEvery = time.Second

// Config describes a [Manager].
type Config struct {
	Jobs []*jobspec.Job
	// StateDir holds a store for each job. It is made when a job's state is first acquired.
	StateDir string
	// Connect calls use with a client of the server that translates. Each run calls it.
	Connect func(ctx context.Context, use func(*client.Client) error) error
	// Logger, if set, is told of each run.
	Logger *zap.Logger
}

// A Manager runs the jobs whose state it has acquired. It is safe for concurrent use.
type Manager struct {
	cfg      Config
	excluded []string     // folders that no job reads: the state, and every job's output
	leader   *flock.Flock // held by the one server that runs the schedules
	runs     *prometheus.CounterVec

	stop       context.CancelFunc
	scheduling sync.WaitGroup

	mu       sync.Mutex
	runners  map[string]*runner
	unusable map[string]error // the [*stateError] of each job whose store could not be opened
}

// New returns a manager that holds no job yet. The caller must call Close.
func New(cfg Config) *Manager {
	cfg.Logger = cmp.Or(cfg.Logger, zap.NewNop())
	m := &Manager{
		cfg: cfg, excluded: []string{cfg.StateDir}, leader: leaderLock(cfg.StateDir),
		runs: newRunCounter(cfg.Jobs), stop: func() {}, runners: make(map[string]*runner), unusable: make(map[string]error),
	}
	for _, spec := range cfg.Jobs {
		m.excluded = append(m.excluded, spec.Outputs()...)
	}
	return m
}

func leaderLock(stateDir string) *flock.Flock {
	return flock.New(filepath.Join(stateDir, "serve.lock"))
}

// Served reports whether a server runs the schedules of the jobs in the state folder.
func Served(stateDir string) bool {
	lock := leaderLock(stateDir)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Acquire locks the state of the named jobs, or of all if none is named, so that they can be
// inspected and run by hand. It skips those that another process holds. A job whose state is
// damaged is no error here, and reports that when it is used.
func (m *Manager) Acquire(names ...string) error {
	for _, spec := range m.cfg.Jobs {
		if len(names) == 0 || slices.Contains(names, spec.Name) {
			if _, err := m.acquire(spec); err != nil && !errors.Is(err, ErrHeld) && m.stateErr(spec.Name) == nil {
				return err
			}
		}
	}
	return nil
}

func (m *Manager) makeStateDir() error {
	if err := os.MkdirAll(m.cfg.StateDir, 0o700); err != nil {
		return fmt.Errorf("the jobs need a folder for their state, which --state-dir can name: %w", err)
	}
	return nil
}

func (m *Manager) acquire(spec *jobspec.Job) (*runner, error) {
	if err := m.makeStateDir(); err != nil {
		return nil, err
	}
	r, err := m.openRunner(spec)

	m.mu.Lock()
	defer m.mu.Unlock()
	if _, ok := errors.AsType[*stateError](err); ok {
		m.unusable[spec.Name] = err
	}
	if err != nil {
		return nil, fmt.Errorf("job %s: %w", spec.Name, err)
	}
	m.runners[spec.Name] = r
	return r, nil
}

func (m *Manager) openRunner(spec *jobspec.Job) (*runner, error) {
	store, err := openStore(filepath.Join(m.cfg.StateDir, spec.Name+".db"))
	if err != nil {
		return nil, err
	}
	state, err := store.state()
	if err != nil {
		return nil, errors.Join(err, store.db.close())
	}
	return &runner{manager: m, spec: spec, store: store, state: state, log: m.cfg.Logger.With(zap.String("job", spec.Name))}, nil
}

func (m *Manager) runner(name string) *runner {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.runners[name]
}

// stateErr returns why a job's state cannot be used, or nil if nothing is known against it.
func (m *Manager) stateErr(name string) error {
	if r := m.runner(name); r != nil {
		return r.store.db.err()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.unusable[name]
}

// StartSchedules acquires the jobs and runs their schedules until Close. It takes over a job
// that another process holds once that process releases it. Call it once, in place of Acquire.
func (m *Manager) StartSchedules() error {
	if len(m.cfg.Jobs) == 0 {
		return nil
	}
	if err := m.makeStateDir(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	m.stop = stop
	if err := m.takeOver(ctx); !errors.Is(err, ErrHeld) {
		return err
	}
	m.cfg.Logger.Info("another process holds the jobs' state, so this one stands by for it")
	m.scheduling.Go(func() { m.standBy(ctx) })
	return nil
}

// standBy tries to take over until it has every job, or ctx ends.
func (m *Manager) standBy(ctx context.Context) {
	for tick := time.Tick(takeOverEvery); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		err := m.takeOver(ctx)
		if err == nil {
			return
		}
		if !errors.Is(err, ErrHeld) {
			m.cfg.Logger.Error("taking the jobs over", zap.Error(err))
		}
	}
}

// takeOver starts the schedules of each job that has become free. It returns [ErrHeld] if
// another process still holds any.
func (m *Manager) takeOver(ctx context.Context) (held error) {
	if leading, err := m.leader.TryLock(); !leading {
		return cmp.Or(err, ErrHeld)
	}
	for _, spec := range m.cfg.Jobs {
		if m.runner(spec.Name) != nil || m.stateErr(spec.Name) != nil {
			continue
		}
		r, err := m.acquire(spec)
		switch {
		case errors.Is(err, ErrHeld):
			held = err
		case m.stateErr(spec.Name) != nil:
			m.cfg.Logger.Error("the job cannot run", zap.String("job", spec.Name), zap.Error(err))
		case err != nil:
			return err
		default:
			r.log.Info("following the job's schedules")
			r.catchUp()
			m.scheduling.Go(func() { r.runSchedules(ctx) })
		}
	}
	return held
}

// Close cancels the runs, which keep the files that they finished, and releases the state.
func (m *Manager) Close() (err error) {
	m.stop()
	m.scheduling.Wait()
	for _, spec := range m.cfg.Jobs {
		if r := m.runner(spec.Name); r != nil {
			err = errors.Join(err, r.close())
		}
	}
	return errors.Join(err, m.leader.Close())
}
