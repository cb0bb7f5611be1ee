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

// takeOverEvery is how often a server looks whether state that was held has become free.
const takeOverEvery = time.Second

// Config describes a [Manager].
type Config struct {
	Jobs []*jobspec.Job
	// StateDir holds a store for each job. It is made when a job is first taken.
	StateDir string
	// Connect calls use with a client of the server that translates. Each run calls it.
	Connect func(ctx context.Context, use func(*client.Client) error) error
	// Logger, if set, is told of each run.
	Logger *zap.Logger
}

// A Manager runs the jobs whose state it has taken. It is safe for concurrent use.
type Manager struct {
	cfg    Config
	fences []string     // folders that no job reads: the state, and every job's output
	leader *flock.Flock // held by the one server that follows the schedules
	runs   *prometheus.CounterVec

	stop      context.CancelFunc
	following sync.WaitGroup

	mu      sync.Mutex
	runners map[string]*runner
}

// New returns a manager that has taken no job yet. The caller owes it a Close.
func New(cfg Config) *Manager {
	cfg.Logger = cmp.Or(cfg.Logger, zap.NewNop())
	m := &Manager{cfg: cfg, fences: []string{cfg.StateDir}, leader: leaderLock(cfg.StateDir), stop: func() {}, runners: make(map[string]*runner)}
	m.runs = newRunCounter(cfg.Jobs)
	for _, spec := range cfg.Jobs {
		m.fences = append(m.fences, spec.Outputs()...)
	}
	return m
}

func leaderLock(stateDir string) *flock.Flock {
	return flock.New(filepath.Join(stateDir, "serve.lock"))
}

// Served reports whether a server follows the schedules of the jobs in the state folder.
func Served(stateDir string) bool {
	lock := leaderLock(stateDir)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Take takes the state of the named jobs, or of all if none is named, so that they can be
// looked at and run by hand. It passes over those that another process holds.
func (m *Manager) Take(names ...string) error {
	for _, spec := range m.cfg.Jobs {
		if len(names) == 0 || slices.Contains(names, spec.Name) {
			if _, err := m.take(spec); err != nil && !errors.Is(err, ErrHeld) {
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

func (m *Manager) take(spec *jobspec.Job) (*runner, error) {
	if err := m.makeStateDir(); err != nil {
		return nil, err
	}
	store, err := openStore(filepath.Join(m.cfg.StateDir, spec.Name+".db"))
	if err != nil {
		return nil, err
	}
	r := &runner{manager: m, spec: spec, store: store, log: m.cfg.Logger.With(zap.String("job", spec.Name))}
	if r.state, err = store.state(); err != nil {
		return nil, errors.Join(err, store.db.Close())
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runners[spec.Name] = r
	return r, nil
}

func (m *Manager) runner(name string) *runner {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.runners[name]
}

// Follow takes the jobs and follows their schedules, until Close. What another process holds
// now, it takes over when that lets go. It is called instead of Take, and once.
func (m *Manager) Follow() error {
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
	m.following.Go(func() {
		for tick := time.Tick(takeOverEvery); ; {
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
			if err := m.takeOver(ctx); err == nil {
				return
			} else if !errors.Is(err, ErrHeld) {
				m.cfg.Logger.Error("taking the jobs over", zap.Error(err))
			}
		}
	})
	return nil
}

// takeOver follows each job that it can and does not yet. It returns nil if none is left.
func (m *Manager) takeOver(ctx context.Context) (left error) {
	if leading, err := m.leader.TryLock(); !leading {
		return cmp.Or(err, ErrHeld)
	}
	for _, spec := range m.cfg.Jobs {
		if m.runner(spec.Name) != nil {
			continue
		}
		switch r, err := m.take(spec); {
		case errors.Is(err, ErrHeld):
			left = err
		case err != nil:
			return err
		default:
			r.log.Info("following the job's schedules")
			r.catchUp()
			m.following.Go(func() { r.follow(ctx) })
		}
	}
	return left
}

// Close cancels the runs, which keep the files that they finished, and gives up the state.
func (m *Manager) Close() (err error) {
	m.stop()
	m.following.Wait()
	for _, spec := range m.cfg.Jobs {
		if r := m.runner(spec.Name); r != nil {
			err = errors.Join(err, r.close())
		}
	}
	return errors.Join(err, m.leader.Close())
}
