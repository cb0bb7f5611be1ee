package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/child"
)

const startTimeout = 2 * time.Minute

// pythonCommand runs Python, with its complaints shown.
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

// startServer starts cmd and returns once probe succeeds. The caller owes it a stop.
func startServer(ctx context.Context, cmd *exec.Cmd, probe func(context.Context) error) (stop func(), err error) {
	var output child.Tail
	cmd.Stdout, cmd.Stderr = io.Discard, &output
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait() // how it ends is not what is measured
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for err := probe(ctx); err != nil; err = probe(ctx) {
		if ctx.Err() != nil {
			stop()
			return nil, fmt.Errorf("%s did not start: %w\n%s", cmd, err, output.String())
		}
		time.Sleep(100 * time.Millisecond)
	}
	return stop, nil
}

// A tarry is a running tarry serve, with its cache off.
type tarry struct {
	*client.Client
	pid  int
	stop func()
}

func (b bench) startTarry(ctx context.Context, flags ...string) (tarry, error) {
	address, err := freeAddress()
	if err != nil {
		return tarry{}, err
	}
	conn, err := grpc.NewClient(address.String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return tarry{}, err
	}
	c := client.New(conn)
	cmd := child.Command(ctx, b.tarry, append([]string{"serve", "--listen", address.String(), "--http=off", "--cache-size=0", "--device=cpu"}, flags...)...)
	stop, err := startServer(ctx, cmd, func(ctx context.Context) error {
		_, err := c.Status(ctx)
		return err
	})
	if err != nil {
		conn.Close()
		return tarry{}, err
	}
	return tarry{c, cmd.Process.Pid, func() { conn.Close(); stop() }}, nil
}
