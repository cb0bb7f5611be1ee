package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/tarry/tarry/internal/child"
)

const (
	// waitTimeout bounds a wait for another process, which may have to download a model.
	waitTimeout  = 5 * time.Minute
	pollInterval = 50 * time.Millisecond
)

// pythonCommand runs Python, with its standard error shown.
func (b bench) pythonCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := child.Command(ctx, b.python, args...)
	cmd.Stderr = os.Stderr
	return cmd
}

// freeAddress returns a loopback address that nothing listens on.
func freeAddress() (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

// startServer starts cmd and returns once probe succeeds. The caller must call stop.
func startServer(ctx context.Context, cmd *exec.Cmd, probe func(context.Context) error) (stop func(), err error) {
	var output child.Tail
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	running, exited := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // How it ends is not what is measured.
		exited()
		close(done)
	}()
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt)
		<-done
	}
	if err := poll(running, probe); err != nil {
		stop()
		return nil, fmt.Errorf("%s did not start: %w\n%s", cmd, err, output.String())
	}
	return stop, nil
}

// poll calls probe until it succeeds. If ctx or waitTimeout ends first, it returns the last failure.
func poll(ctx context.Context, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	for {
		if err := probe(ctx); err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(pollInterval)
	}
}
