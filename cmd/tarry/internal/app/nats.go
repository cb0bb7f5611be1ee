package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/tarry/tarry/internal/config"
)

const (
	// reconnectWait is short, because a restarted dispatcher waits only a moment for its workers.
	reconnectWait = 200 * time.Millisecond
	// pingInterval bounds the wait for a frozen broker, which is given up after two pings.
	pingInterval = 5 * time.Second
	// maxConnectWait bounds the pause between two tries to reach a broker that has never answered.
	maxConnectWait = 2 * time.Second
	// waitingLogInterval is how often the log repeats that the broker has never answered.
	waitingLogInterval = 30 * time.Second
)

// NATSConfig says how a dispatcher or a worker reaches its broker.
type NATSConfig struct {
	URLs  string // with commas between
	Token string
	// CredentialsFile is read for each connection, so that it can be renewed.
	CredentialsFile string
	TLS             *NATSTLS // nil leaves it to the broker to ask for TLS
}

// awaitBroker dials until the broker answers or ctx ends. It gives up at a fault that waiting cannot cure.
func (c NATSConfig) awaitBroker(ctx context.Context, log *zap.Logger, name string) (*nats.Conn, error) {
	if c.CredentialsFile != "" {
		if err := config.CheckSecretFile(c.CredentialsFile); err != nil {
			return nil, fmt.Errorf("--nats-credentials: %w", err)
		}
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = reconnectWait
	pauses.MaxInterval = maxConnectWait
	warnings := rate.Sometimes{Interval: waitingLogInterval}
	return backoff.Retry(ctx, func() (*nats.Conn, error) {
		conn, err := c.dial(log, name)
		if err == nil {
			return conn, nil
		}
		isTransient, err := explainDialError(err)
		if !isTransient {
			return nil, backoff.Permanent(err)
		}
		warnings.Do(func() { log.Warn("waiting for the broker", zap.Error(err)) })
		return nil, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
}

// explainDialError says what to change, and whether a broker that is not up yet could be the cause.
func explainDialError(err error) (isTransient bool, explained error) {
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.As(err, new(*url.Error)), errors.As(err, new(*net.AddrError)): // The message may quote a password.
		return false, errors.New("--nats must be URLs such as nats://host:4222, with commas between")
	case errors.Is(err, nats.ErrAuthorization):
		return false, errors.New("the broker refuses these credentials; see --nats-token and --nats-credentials")
	case errors.Is(err, nats.ErrNoServers):
		return true, errors.New("no broker answers at --nats; tarry serve --nats-listen runs one")
	case errors.Is(err, nats.ErrNoInfoReceived):
		return false, errors.New("what answers at --nats is no NATS broker; give the address of --nats-listen")
	case network != nil && network.Op == "dial":
		return true, fmt.Errorf("no broker answers at --nats: %w", err)
	case network != nil && network.Timeout():
		return true, fmt.Errorf("the port of --nats is open, but no broker answers there; is it that of --nats-listen? (%w)", err)
	case errors.Is(err, nats.ErrTLS), network != nil && network.Op == "remote error": // The latter is an alert of TLS.
		return false, fmt.Errorf("connecting to the broker: %w; see --nats-ca, --nats-cert and --nats-key", err)
	case errors.Is(err, io.EOF), network != nil: // A proxy does this while it has no broker.
		return true, fmt.Errorf("the connection to --nats was closed: %w", err)
	}
	return false, fmt.Errorf("connecting to the broker: %w", err)
}

// dial connects to the broker. The connection reconnects for ever, even if the broker comes to refuse
// its credentials. The caller must close it.
func (c NATSConfig) dial(log *zap.Logger, name string, options ...nats.Option) (*nats.Conn, error) {
	if c.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(c.CredentialsFile))
	}
	if c.TLS != nil {
		options = append(options, c.TLS.clientOption())
	}
	return nats.Connect(c.URLs, append(options,
		nats.Name(name),
		nats.Token(c.Token),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(reconnectWait),
		nats.PingInterval(pingInterval),
		nats.ReconnectBufSize(-1), // The fleet repeats its messages, and stale ones would mislead.
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost the broker", zap.Error(err)) }),
		nats.ReconnectHandler(func(c *nats.Conn) { log.Info("found the broker", zap.String("nats", c.ConnectedAddr())) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("the broker reports an error", zap.Error(err))
		}),
	)...)
}
