package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/broker"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/fleet"
)

// dispatchOptions are the flags with which tarry serve joins a fleet.
type dispatchOptions struct {
	natsOptions
	listen   string
	replicas int
	lease    time.Duration
}

func (o *dispatchOptions) register(flags *pflag.FlagSet) {
	o.lease = fleet.DefaultLease
	flags.StringVar(&o.listen, "nats-listen", "", "`address` to run a broker for workers on, in place of --nats")
	o.natsOptions.register(flags)
	flags.Var(config.Count(&o.replicas, 0), "nats-replicas", "brokers of a cluster that hold each batch (default: as the fleet has it, or 1)")
	flags.Var(config.Duration(&o.lease), "fleet-lease", "how long a silent worker keeps its place and its batches")
}

func (o *dispatchOptions) validate() error {
	if err := o.natsOptions.validate(); err != nil {
		return err
	}
	switch {
	case o.lease < fleet.MinLease:
		return fmt.Errorf("--fleet-lease must be at least %v", fleet.MinLease)
	case o.listen == "":
		return nil
	case o.credentials != "" || o.replicas > 1:
		return errors.New("--nats-credentials and --nats-replicas are for an outside broker; that of --nats-listen is one, and takes --nats-token")
	}
	cfg, err := o.broker(nil)
	if err == nil {
		err = cfg.Check()
	}
	if errors.Is(err, broker.ErrExposed) {
		return fmt.Errorf("--nats-listen %s needs --nats-token: %w", o.listen, err)
	} else if err != nil {
		return fmt.Errorf("--nats-listen: %w", err)
	}
	return nil
}

func (o *dispatchOptions) broker(log *zap.Logger) (cfg broker.Config, err error) {
	cfg = broker.Config{Address: o.listen, Token: o.token, Logger: log}
	if o.tlsFiles.Cert != "" {
		cfg.TLS, err = o.tlsFiles.Server()
	} else if o.tlsFiles.CA != "" {
		err = errors.New("--nats-ca needs --nats-cert and --nats-key")
	}
	return cfg, err
}

// A fleetLink is a dispatcher's hold on its fleet. Without one, it holds nothing.
type fleetLink struct {
	fleet  worker.Fleet
	field  zap.Field // tells the log where workers can join
	conn   *nats.Conn
	broker *broker.Broker
}

// open connects to the broker, if there is to be one. The caller owes the link a close.
func (o *dispatchOptions) open(log *zap.Logger) (*fleetLink, error) {
	l := &fleetLink{field: zap.Skip()}
	if err := o.validate(); err != nil || o.listen == "" && o.urls == "" {
		return l, err
	}
	err := o.reach(l, log)
	if err == nil {
		l.fleet, err = fleet.New(fleet.Config{Conn: l.conn, Fleet: o.fleet, Replicas: o.replicas, Lease: o.lease, Logger: log})
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (o *dispatchOptions) reach(l *fleetLink, log *zap.Logger) (err error) {
	const name = "tarry serve"
	if o.listen == "" {
		if l.conn, err = o.dial(log, name); err == nil {
			l.field = zap.String("nats", "nats://"+l.conn.ConnectedAddr())
		}
		return err
	}
	cfg, err := o.broker(log)
	if err == nil {
		l.broker, err = broker.Start(cfg)
	}
	if err != nil {
		return fmt.Errorf("--nats-listen: %w", err)
	}
	l.field = zap.String("nats", l.broker.ClientURL())
	o.urls = "" // a file that workers share may name this very broker
	l.conn, err = o.connect(log, name, nats.InProcessServer(l.broker))
	return err
}

func (l *fleetLink) close() {
	l.conn.Close()
	if l.broker != nil {
		l.broker.Close()
	}
}
