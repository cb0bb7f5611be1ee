//go:build linux

package trials

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/tarry/tarry/internal/child"
)

// A harness owns the processes of one trial. None outlives it, even if the test is killed.
type harness struct {
	tb testing.TB
	// ctx ends with the trial, or as soon as a process ends that was not told to.
	ctx  context.Context
	fail context.CancelCauseFunc

	logs    string // a folder
	started atomic.Int32
	running sync.WaitGroup
}

func newHarness(tb testing.TB) *harness {
	tb.Helper()
	h := &harness{tb: tb, logs: tb.ArtifactDir()}
	h.ctx, h.fail = context.WithCancelCause(tb.Context())
	tb.Cleanup(h.running.Wait)
	return h
}

// must ends the trial on an error. Call it only from the test's goroutine.
func (h *harness) must(err error) {
	h.tb.Helper()
	if err != nil {
		sleep(h.ctx, time.Second) // If a process's exit is the cause, its report arrives late and says more.
		h.fail(err)
		h.tb.Fatal(context.Cause(h.ctx))
	}
}

// A process is a child that has said that it is ready.
type process struct {
	name      string
	os        *os.Process
	readyLine readyLine

	exitExpected atomic.Bool // If set, an exit does not fail the trial.
	ended        chan struct{}
	err          error // how it ended; set before ended is closed
}

// A readyLine is the line of a process's log that says that it is ready.
type readyLine struct{ Msg, Address, HTTP, NATS string }

// start runs a command, and waits until it logs the message.
func (h *harness) start(name, message string, command ...string) (*process, error) {
	log, err := os.Create(filepath.Join(h.logs, fmt.Sprintf("%03d-%s.log", h.started.Add(1), name)))
	if err != nil {
		return nil, err
	}
	logged, stderr := io.Pipe()
	cmd := child.Command(h.ctx, command[0], command[1:]...)
	cmd.Env = environment()
	cmd.Stderr = stderr

	p := &process{name: name, ended: make(chan struct{})}
	ready := make(chan struct{})
	var last child.Tail
	var plainLines string
	var reading sync.WaitGroup
	reading.Go(func() {
		defer log.Close()
		plainLines = scanLog(io.TeeReader(logged, io.MultiWriter(log, &last)), message, func(g readyLine) {
			p.os = cmd.Process
			p.readyLine = g
			close(ready)
		})
	})
	h.running.Go(func() {
		defer close(p.ended)
		err := child.Run(cmd)
		stderr.Close()
		reading.Wait()
		if err != nil {
			p.err = fmt.Errorf("%w\n%s\n...\n%s", err, plainLines, &last)
		}
		if !p.exitExpected.Load() {
			h.fail(fmt.Errorf("%s ended by itself: %w", name, p.err))
		}
	})

	select {
	case <-ready:
		return p, nil
	case <-h.ctx.Done():
		return nil, context.Cause(h.ctx)
	case <-time.After(waitTimeout):
		return nil, fmt.Errorf("%s did not log %q:\n%s", name, message, &last)
	}
}

// environment returns the test's variables, without those that configure tarry or export its traces.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "TARRY_") || strings.HasPrefix(v, "OTEL_")
	})
	return append(env, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
}

// scanLog reads a log to its end, and calls onReady at the first line with the message. It
// returns the first lines that are not JSON, which is how a panic or a race begins.
func scanLog(log io.Reader, message string, onReady func(readyLine)) string {
	const enough = 4 << 10
	var plain strings.Builder
	for lines, found := bufio.NewReader(log), false; ; {
		line, err := lines.ReadBytes('\n')
		var g readyLine
		switch {
		case err != nil:
			return plain.String()
		case line[0] != '{' && plain.Len() < enough:
			plain.Write(line)
		case !found && json.Unmarshal(line, &g) == nil && g.Msg == message:
			found = true
			onReady(g)
		}
	}
}

func (p *process) freeze() error { return p.os.Signal(syscall.SIGSTOP) }
func (p *process) thaw() error   { return p.os.Signal(syscall.SIGCONT) }

// kill ends the process and no other, so its children must notice by themselves.
func (p *process) kill() error { return p.end(syscall.SIGKILL) }

// stop asks the process to drain, and expects the exit status 0.
func (p *process) stop() error {
	if err := p.end(syscall.SIGTERM); err != nil {
		return err
	}
	if p.err != nil {
		return fmt.Errorf("%s was told to stop: %w", p.name, p.err)
	}
	return nil
}

func (p *process) end(signal syscall.Signal) error {
	p.exitExpected.Store(true)
	if err := p.os.Signal(signal); err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	select {
	case <-p.ended:
		return nil
	case <-time.After(waitTimeout):
		return fmt.Errorf("%s is still running after the signal %q", p.name, signal)
	}
}

// usage is what a process has cost so far.
type usage struct {
	cpuSeconds           float64
	residentMiB, peakMiB float64
}

func (p *process) usage() (usage, error) {
	proc, err := procfs.NewProc(p.os.Pid)
	if err != nil {
		return usage{}, err
	}
	stat, err := proc.Stat()
	if err != nil {
		return usage{}, err
	}
	status, err := proc.NewStatus()
	return usage{
		cpuSeconds:  stat.CPUTime(),
		residentMiB: float64(status.VmRSS) / (1 << 20),
		peakMiB:     float64(status.VmHWM) / (1 << 20),
	}, err
}
