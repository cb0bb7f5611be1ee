// Package broker runs a NATS server with JetStream inside the process.
package broker

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/access"
)

const (
	// memoryBytes leaves room for the streams of a few fleets.
	memoryBytes  = 256 << 20
	startTimeout = 30 * time.Second

	// These bound what clients can make the broker hold beside the streams.
	maxConnections   = 4096
	maxSubscriptions = 4096     // of one connection; a worker has up to four for each engine
	maxUnreadBytes   = 16 << 20 // of one connection, which is closed if it falls further behind
)

// Config describes a [Broker].
type Config struct {
	// Address is where it listens. With no host, that is loopback unless there are
	// credentials, and then every interface.
	Address string
	// Token, if set, is what clients must give.
	Token string
	// TLS, if set, is required of clients. Their certificates count as credentials.
	TLS *tls.Config
	// Logger is told of warnings and errors. Required.
	Logger *zap.Logger
}

// Check returns what is wrong with the address.
func (c Config) Check() error {
	_, _, err := c.endpoint()
	return err
}

func (c Config) endpoint() (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(c.Address)
	number, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil {
		return "", 0, fmt.Errorf("expected an address such as 127.0.0.1:4222, not %q", c.Address)
	}
	port = int(number)
	if port == 0 {
		port = natsserver.RANDOM_PORT
	}
	switch {
	case c.Token != "" || c.TLS != nil && c.TLS.ClientAuth == tls.RequireAndVerifyClientCert:
	case host == "":
		host = "127.0.0.1"
	case !access.IsLoopback(host):
		return "", 0, ErrExposed
	}
	return host, port, nil
}

// ErrExposed refuses an address beyond loopback that has no credentials.
var ErrExposed = errors.New("beyond loopback, anyone could read and answer the batches")

// A Broker is a running server. Its InProcessConn connects to it without a socket.
type Broker struct {
	*natsserver.Server
	dir string
}

// Start returns once the broker listens. The caller must call Close.
func Start(cfg Config) (*Broker, error) {
	host, port, err := cfg.endpoint()
	if err != nil {
		return nil, err
	}
	// JetStream insists on a folder, even for streams that are in memory.
	dir, err := os.MkdirTemp("", "tarry-nats-")
	if err != nil {
		return nil, err
	}
	server, err := natsserver.NewServer(&natsserver.Options{
		Host: host, Port: port, Authorization: cfg.Token, TLSConfig: cfg.TLS,
		JetStream: true, StoreDir: dir, JetStreamMaxMemory: memoryBytes,
		MaxConn: maxConnections, MaxSubs: maxSubscriptions, MaxPending: maxUnreadBytes,
		NoSigs: true,
	})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	b := &Broker{Server: server, dir: dir}
	log := &logger{SugaredLogger: cfg.Logger.Named("nats").Sugar()}
	server.SetLogger(log, false, false)
	server.Start()
	// The swap leaves a value there, so that later fatal errors are logged instead of kept.
	if err := log.fatal.Swap(new(error)); err != nil {
		b.Close()
		return nil, *err
	}
	if !server.ReadyForConnections(startTimeout) {
		b.Close()
		return nil, fmt.Errorf("the broker was not ready within %v", startTimeout)
	}
	return b, nil
}

// Close stops the broker, and waits for it.
func (b *Broker) Close() {
	b.Shutdown()
	b.WaitForShutdown()
	_ = os.RemoveAll(b.dir) // A failure is harmless, since the folder holds no user's text.
}
