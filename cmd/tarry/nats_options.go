package main

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/worker/fleet"
)

const (
	// Workers must be back within the moment that a restarted dispatcher waits for them.
	reconnectWait = 200 * time.Millisecond
	// A broker that has frozen is given up after two pings.
	pingBroker = 5 * time.Second
)

// natsOptions say how a dispatcher or a worker reaches its fleet.
type natsOptions struct {
	urls               string
	fleet              string
	token, credentials string
	tlsFiles           access.TLSFiles
}

func (o *natsOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.urls, "nats", "", "`URL` of the fleet's broker, such as nats://host:4222; those of a cluster with commas between")
	flags.StringVar(&o.fleet, "fleet", fleet.DefaultName, "`name` of the fleet, among others on the broker")
	flags.StringVar(&o.token, "nats-token", "", "`secret` that the broker asks for")
	flags.StringVar(&o.credentials, "nats-credentials", "", "NATS .creds `file` of a user")
	flags.StringVar(&o.tlsFiles.CA, "nats-ca", "", "PEM `file` of the authorities to trust on connections with the broker")
	flags.StringVar(&o.tlsFiles.Cert, "nats-cert", "", "PEM `file` of the certificate to show on them")
	flags.StringVar(&o.tlsFiles.Key, "nats-key", "", "PEM `file` of that certificate's private key")
}

func (o *natsOptions) validate() error {
	if (o.tlsFiles.Cert == "") != (o.tlsFiles.Key == "") {
		return errors.New("--nats-cert and --nats-key need each other")
	}
	if _, err := o.tlsFiles.Client(); err != nil {
		return fmt.Errorf("TLS with the broker: %w", err)
	}
	if err := fleet.CheckName(o.fleet); err != nil {
		return fmt.Errorf("--fleet: %w", err)
	}
	return nil
}

// dial connects to the broker at --nats. The caller owes the connection a Close.
func (o *natsOptions) dial(log *zap.Logger, name string) (*nats.Conn, error) {
	var options []nats.Option
	if o.credentials != "" {
		options = append(options, nats.UserCredentials(o.credentials))
	}
	if o.tlsFiles != (access.TLSFiles{}) {
		cfg, err := o.tlsFiles.Client()
		if err != nil {
			return nil, err
		}
		options = append(options, nats.Secure(cfg))
	}
	conn, err := o.connect(log, name, options...)
	switch _, malformed := errors.AsType[*url.Error](err); {
	case err == nil:
		return conn, nil
	case malformed: // its message would quote any password
		return nil, errors.New("--nats must be URLs such as nats://host:4222, with commas between")
	case errors.Is(err, nats.ErrAuthorization):
		return nil, errors.New("the broker refuses these credentials; see --nats-token and --nats-credentials")
	case errors.Is(err, nats.ErrNoServers):
		return nil, errors.New("no broker answers at --nats; tarry serve --nats-listen runs one")
	}
	return nil, fmt.Errorf("connecting to the broker: %w", err)
}

// connect makes a connection that outlasts any outage, and any change of the broker's mind about its credentials.
func (o *natsOptions) connect(log *zap.Logger, name string, options ...nats.Option) (*nats.Conn, error) {
	return nats.Connect(o.urls, append(options,
		nats.Name(name),
		nats.Token(o.token),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(reconnectWait),
		nats.PingInterval(pingBroker),
		nats.ReconnectBufSize(-1), // the fleet says everything again, and old news would mislead
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost the broker", zap.Error(err)) }),
		nats.ReconnectHandler(func(c *nats.Conn) { log.Info("found the broker", zap.String("nats", c.ConnectedAddr())) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("the broker reports an error", zap.Error(err))
		}),
	)...)
}
