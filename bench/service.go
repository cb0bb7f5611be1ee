package main

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/child"
)

// A service is a running Tarry server with its cache off, and the connections to it.
type service struct {
	// Bulk work has a connection of its own, as it would come from another client.
	client, bulkClient *client.Client
	request            client.Request // with the languages
	pid                int
	cleanups           []func()
}

// startService runs a command, and adds the address to serve gRPC on as its last argument.
// The caller must call stop.
func startService(ctx context.Context, request client.Request, command ...string) (*service, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	s := &service{request: request}
	s.client, err = s.dial(address.String())
	if err == nil {
		s.bulkClient, err = s.dial(address.String())
	}
	if err == nil {
		s.pid, err = s.launch(ctx, append(command, address.String()), func(*tarryv1.GetStatusResponse) bool { return true })
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (b bench) serveCommand(flags ...string) []string {
	serve := []string{b.tarry, "serve", "--http=off", "--cache-size=0", "--backend=native"}
	return slices.Concat(serve, flags, b.serveFlags, []string{"--listen"})
}

// startTarry starts tarry serve with the task's model, and warms it up.
func (b bench) startTarry(ctx context.Context, t task, flags ...string) (*service, error) {
	s, err := startService(ctx, t.request, b.serveCommand(append(flags, "--model", t.model)...)...)
	if err != nil {
		return nil, err
	}
	if err := s.warmUp(ctx, t); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (s *service) warmUp(ctx context.Context, t task) error {
	_, err := s.bulk(ctx, sample(t.corpus, warmUpLines))
	return err
}

func (s *service) dial(address string) (*client.Client, error) {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	s.cleanups = append(s.cleanups, func() { conn.Close() })
	return client.New(conn), nil
}

// launch starts a process that stops with the service, and waits for the status to show it.
func (s *service) launch(ctx context.Context, command []string, ready func(*tarryv1.GetStatusResponse) bool) (pid int, err error) {
	cmd := child.Command(ctx, command[0], command[1:]...)
	stop, err := startServer(ctx, cmd, func(ctx context.Context) error { return s.await(ctx, ready) })
	if err != nil {
		return 0, err
	}
	s.cleanups = append(s.cleanups, stop)
	return cmd.Process.Pid, nil
}

// await waits until the server's status is as wanted.
func (s *service) await(ctx context.Context, wanted func(*tarryv1.GetStatusResponse) bool) error {
	return poll(ctx, func(ctx context.Context) error {
		status, err := s.client.Status(ctx)
		if err == nil && !wanted(status) {
			return fmt.Errorf("the server's status is still %v", status)
		}
		return err
	})
}

func (s *service) stop() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}
