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

// A lab owns the processes of one trial. None outlives it, even if the test is killed.
type lab struct {
	tb testing.TB
	// ctx ends with the trial, or as soon as a process ends that was not told to.
	ctx  context.Context
	fail context.CancelCauseFunc

	logs    string // a folder
	started atomic.Int32
	running sync.WaitGroup
}

func newLab(tb testing.TB) *lab {
	tb.Helper()
	l := &lab{tb: tb, logs: tb.ArtifactDir()}
	l.ctx, l.fail = context.WithCancelCause(tb.Context())
	tb.Cleanup(l.running.Wait)
	return l
}

// must ends the trial on an error. It belongs to the test's goroutine.
func (l *lab) must(err error) {
	l.tb.Helper()
	if err != nil {
		pause(l.ctx, time.Second) // a process's death may be the cause, and is heard of last
		l.fail(err)
		l.tb.Fatal(context.Cause(l.ctx))
	}
}

// A process is a child that has said that it is ready.
type process struct {
	name     string
	os       *os.Process
	greeting greeting

	doomed atomic.Bool // its end is no failure
	ended  chan struct{}
	err    error // how it ended; set before ended is closed
}

// A greeting is the line of a process's log that says that it is ready.
type greeting struct{ Msg, Address, HTTP, NATS string }

// start runs a command, and waits until it logs the message.
func (l *lab) start(name, message string, command ...string) (*process, error) {
	log, err := os.Create(filepath.Join(l.logs, fmt.Sprintf("%03d-%s.log", l.started.Add(1), name)))
	if err != nil {
		return nil, err
	}
	logged, stderr := io.Pipe()
	cmd := child.Command(l.ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stderr = environment(), stderr

	p := &process{name: name, ended: make(chan struct{})}
	ready := make(chan struct{})
	var last child.Tail
	var words string
	var reading sync.WaitGroup
	reading.Go(func() {
		defer log.Close()
		words = follow(io.TeeReader(logged, io.MultiWriter(log, &last)), message, func(g greeting) {
			p.os, p.greeting = cmd.Process, g
			close(ready)
		})
	})
	l.running.Go(func() {
		defer close(p.ended)
		err := child.Run(cmd)
		stderr.Close()
		reading.Wait()
		if err != nil {
			p.err = fmt.Errorf("%w\n%s\n...\n%s", err, words, &last)
		}
		if !p.doomed.Load() {
			l.fail(fmt.Errorf("%s ended by itself: %w", name, p.err))
		}
	})

	select {
	case <-ready:
		return p, nil
	case <-l.ctx.Done():
		return nil, context.Cause(l.ctx)
	case <-time.After(patience):
		return nil, fmt.Errorf("%s did not log %q:\n%s", name, message, &last)
	}
}

// environment is the test's, without what would configure tarry or have it call out.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "TARRY_") || strings.HasPrefix(v, "OTEL_")
	})
	return append(env, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
}

// follow reads a log to its end, and calls greet at the first line with the message. It
// returns the first lines that are not JSON, which is how a panic or a race begins.
func follow(log io.Reader, message string, greet func(greeting)) string {
	const enough = 4 << 10
	var plain strings.Builder
	for lines, greeted := bufio.NewReader(log), false; ; {
		line, err := lines.ReadBytes('\n')
		var g greeting
		switch {
		case err != nil:
			return plain.String()
		case line[0] != '{' && plain.Len() < enough:
			plain.Write(line)
		case !greeted && json.Unmarshal(line, &g) == nil && g.Msg == message:
			greeted = true
			greet(g)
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
	p.doomed.Store(true)
	if err := p.os.Signal(signal); err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	select {
	case <-p.ended:
		return nil
	case <-time.After(patience):
		return fmt.Errorf("%s lives on after the signal %q", p.name, signal)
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
	return usage{stat.CPUTime(), float64(status.VmRSS) / (1 << 20), float64(status.VmHWM) / (1 << 20)}, err
}
