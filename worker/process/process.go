// Package process runs any program that speaks Tarry's engine protocol as an engine.
// The protocol is JSON lines on standard input and output; package enginev1 defines it.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/child"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/worker"
)

const (
	defaultStartTimeout = 2 * time.Minute

	// exitGrace is how long a program has to exit by itself before it is killed.
	exitGrace = time.Second
)

// Config describes a program.
type Config struct {
	// Command is the program and its arguments. No shell reads them.
	Command []string
	// Name identifies the engine. Empty means the program's base name.
	Name string
	// Env holds KEY=value pairs to add to the parent's environment.
	Env []string
	// StartTimeout is how long the program may be silent on standard error before it
	// is ready. Zero means 2 minutes.
	StartTimeout time.Duration
	// Logger, if set, gets the program's standard error, line by line.
	Logger *zap.Logger
}

type engine struct{ cfg Config }

// New returns an engine that starts the program each time it is run.
func New(cfg Config) (worker.Engine, error) {
	if len(cfg.Command) == 0 || cfg.Command[0] == "" {
		return nil, errors.New("the engine's command is empty")
	}
	if cfg.StartTimeout < 0 {
		return nil, errors.New("the engine's start timeout is negative")
	}
	cfg.Name = cmp.Or(cfg.Name, filepath.Base(cfg.Command[0]))
	cfg.StartTimeout = cmp.Or(cfg.StartTimeout, defaultStartTimeout)
	cfg.Logger = cmp.Or(cfg.Logger, zap.NewNop()).With(zap.String("engine", cfg.Name))
	return engine{cfg}, nil
}

func (e engine) Name() string { return e.cfg.Name }

func (e engine) Run(ctx context.Context, ready func(worker.Offer)) error {
	// ctx asks the program to stop, by ending its input. Only killCtx kills it.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	killCtx, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()

	cmd := child.Command(killCtx, e.cfg.Command[0], e.cfg.Command[1:]...)
	cmd.Env = append(os.Environ(), e.cfg.Env...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, stdoutSink := io.Pipe()
	stderr := newStderr(e.cfg.Logger, e.cfg.StartTimeout, stop)
	cmd.Stdout, cmd.Stderr = stdoutSink, stderr

	onReady := func(o worker.Offer) {
		stderr.started()
		ready(o)
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		err := panics.Catch(func() error { return newConn(stdin).read(stdout, onReady) })
		if err != nil {
			stop(err)
		}
		_, _ = io.Copy(io.Discard, stdout) // A program that is blocked on a write could not exit.
	})
	wg.Go(func() {
		<-ctx.Done()
		_ = stdin.Close()
		select {
		case <-time.After(exitGrace):
			kill()
		case <-killCtx.Done():
		}
	})

	exit := child.Run(cmd)
	stderr.close()
	_ = stdoutSink.Close()
	kill()
	stop(exitError(exit))
	wg.Wait()
	return stderr.appendTail(context.Cause(ctx))
}

func exitError(err error) error {
	if err == nil {
		return errors.New("it exited")
	}
	return fmt.Errorf("it ended: %w", err)
}
