package app

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

const (
	// reconnectWait is short, because a restarted dispatcher waits only a moment for its workers.
	reconnectWait = 200 * time.Millisecond
	// pingInterval bounds the wait for a frozen broker, which is given up after two pings.
	pingInterval = 5 * time.Second
)

// NATSConfig says how a dispatcher or a worker reaches its broker.
type NATSConfig struct {
	URLs  string // with commas between
	Token string
	// CredentialsFile is read for each connection, so that it can be renewed.
	CredentialsFile string
	TLS             *tls.Config // nil leaves it to the broker to ask for TLS
}

// dial connects to the broker. The connection reconnects for ever, even if the broker comes to refuse
// its credentials. The caller must close it.
func (c NATSConfig) dial(log *zap.Logger, name string, options ...nats.Option) (*nats.Conn, error) {
	if c.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(c.CredentialsFile))
	}
	if c.TLS != nil {
		options = append(options, nats.Secure(c.TLS))
	}
	conn, err := nats.Connect(c.URLs, append(options,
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
	switch {
	case err == nil:
		return conn, nil
	case errors.As(err, new(*url.Error)): // Its message would quote any password.
		return nil, errors.New("--nats must be URLs such as nats://host:4222, with commas between")
	case errors.Is(err, nats.ErrAuthorization):
		return nil, errors.New("the broker refuses these credentials; see --nats-token and --nats-credentials")
	case errors.Is(err, nats.ErrNoServers):
		return nil, errors.New("no broker answers at --nats; tarry serve --nats-listen runs one")
	}
	return nil, fmt.Errorf("connecting to the broker: %w", err)
}
