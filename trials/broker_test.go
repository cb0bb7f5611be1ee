//go:build linux

package trials

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const brokerRole = "be-a-broker"

func runBroker(args []string) error {
	options, err := natsserver.ConfigureOptions(flag.NewFlagSet(brokerRole, flag.ContinueOnError), args, nil, nil, nil)
	if err != nil {
		return err
	}
	broker, err := natsserver.NewServer(options)
	if err != nil {
		return err
	}
	broker.ConfigureLogger()
	broker.Start()
	if !broker.ReadyForConnections(waitTimeout) {
		return errors.New("the broker did not start")
	}
	fmt.Fprintln(os.Stderr, `{"msg":"listening"}`)
	broker.WaitForShutdown()
	return nil
}

// A broker is a nats-server. It keeps its ports and its files when it is started again.
type broker struct {
	*process
	command []string
}

// A cluster is one broker or more, and a connection that watches them.
type cluster struct {
	harness *harness
	brokers []*broker
	urls    string
	js      jetstream.JetStream
}

// cluster starts the brokers, and waits until JetStream answers.
func (h *harness) cluster(size int) *cluster {
	h.tb.Helper()
	c := &cluster{harness: h}
	var urls, routes []string
	for range size {
		routes = append(routes, "nats://127.0.0.1:"+h.reservePort())
	}
	for i := range size {
		name, port := fmt.Sprint("broker-", i), h.reservePort()
		command := []string{
			os.Args[0], brokerRole, "-name", name, "-addr", "127.0.0.1", "-port", port,
			"-jetstream", "-store_dir", h.tb.TempDir(),
		}
		if size > 1 {
			command = append(command, "-cluster_name", "trials", "-cluster", routes[i], "-routes", strings.Join(routes, ","))
		}
		p, err := h.start(name, "listening", command...)
		h.must(err)
		c.brokers = append(c.brokers, &broker{p, command})
		urls = append(urls, "nats://127.0.0.1:"+port)
	}
	c.urls = strings.Join(urls, ",")

	conn, err := nats.Connect(c.urls, nats.MaxReconnects(-1), nats.ReconnectWait(pollInterval), nats.Timeout(waitTimeout))
	h.must(err)
	h.tb.Cleanup(conn.Close)
	c.js, err = jetstream.New(conn)
	h.must(err)
	h.must(c.await(func([]*jetstream.StreamInfo) error { return nil }))
	return c
}

// reservePort returns a port that the system gives to nobody else during the trial, even
// while its broker is dead. Linux lets a listener share it with a socket that is only bound.
func (h *harness) reservePort() string {
	h.tb.Helper()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	h.must(err)
	h.tb.Cleanup(func() { syscall.Close(socket) })
	h.must(syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	h.must(syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(socket)
	h.must(err)
	return fmt.Sprint(address.(*syscall.SockaddrInet4).Port)
}

func (c *cluster) restart(b *broker) (err error) {
	b.process, err = c.harness.start(b.name, "listening", b.command...)
	return err
}

// await waits until check finds nothing wrong with the work queues.
func (c *cluster) await(check func([]*jetstream.StreamInfo) error) error {
	return eventually(c.harness.ctx, func() error {
		ctx, cancel := context.WithTimeout(c.harness.ctx, 2*time.Second) // No broker answers during an election.
		defer cancel()
		var queues []*jetstream.StreamInfo
		streams := c.js.ListStreams(ctx)
		for stream := range streams.Info() {
			if stream.Config.Retention == jetstream.WorkQueuePolicy {
				queues = append(queues, stream)
			}
		}
		if err := streams.Err(); err != nil {
			return fmt.Errorf("listing the streams: %w", err)
		}
		return check(queues)
	})
}

// leader waits until the work queue is up to date on the given number of brokers, and returns the
// place of the one that leads it.
func (c *cluster) leader(copies int) (place int, err error) {
	err = c.await(func(queues []*jetstream.StreamInfo) error {
		if len(queues) != 1 || queues[0].Cluster == nil {
			return fmt.Errorf("want one replicated work queue, have %d", len(queues))
		}
		group, current := queues[0].Cluster, 1
		for _, peer := range group.Replicas {
			if peer.Current && !peer.Offline {
				current++
			}
		}
		place = slices.IndexFunc(c.brokers, func(b *broker) bool { return b.name == group.Leader })
		if place < 0 || current < copies {
			return fmt.Errorf("the work queue has the leader %q and %d of %d copies", group.Leader, current, copies)
		}
		return nil
	})
	return place, err
}

func checkQueuesEmpty(queues []*jetstream.StreamInfo) error {
	if len(queues) == 0 {
		return errors.New("the brokers have no work queue")
	}
	for _, q := range queues {
		if q.State.Msgs > 0 {
			return fmt.Errorf("the stream %s holds %d messages", q.Config.Name, q.State.Msgs)
		}
	}
	return nil
}
