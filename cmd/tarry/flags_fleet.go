package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/cmd/tarry/internal/app"
	"github.com/tarry/tarry/internal/broker"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/worker/fleet"
)

// natsFlags say how a dispatcher or a worker reaches its fleet.
type natsFlags struct {
	nats  app.NATSConfig
	fleet string
	tls   tlsFlags
}

func (f *natsFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.nats.URLs, "nats", "", "`URL` of the fleet's broker, such as nats://host:4222; those of a cluster with commas between")
	flags.StringVar(&f.fleet, "fleet", fleet.DefaultName, "`name` of the fleet, among others on the broker")
	flags.StringVar(&f.nats.Token, "nats-token", "", "`secret` that the broker asks for")
	flags.StringVar(&f.nats.CredentialsFile, "nats-credentials", "", "NATS .creds `file` of a user")
	f.tls.ca.register(flags, "nats-ca", "PEM `file` of the authorities to trust on connections with the broker")
	f.tls.cert.register(flags, "nats-cert", "PEM `file` of the certificate to show on them")
	f.tls.key.register(flags, "nats-key", "PEM `file` of that certificate's private key")
}

// load validates the flags and reads any TLS files into nats.TLS: as a broker's if this process listens
// as one, and otherwise as a client's.
func (f *natsFlags) load(listens bool) error {
	err := cmp.Or(f.tls.validate(listens), withPrefix("--fleet", fleet.CheckName(f.fleet)))
	if err != nil || !f.tls.given() {
		return err
	}
	read := f.tls.files().Client
	if listens {
		read = f.tls.files().Server
	}
	f.nats.TLS, err = app.LoadNATSTLS(read)
	return withPrefix("TLS with the broker", err)
}

// dispatcherFlags are the flags with which tarry serve joins a fleet.
type dispatcherFlags struct {
	natsFlags
	config app.FleetConfig // complete after load
}

func (f *dispatcherFlags) register(flags *pflag.FlagSet) {
	f.config.Dispatcher.Lease = fleet.DefaultLease
	flags.StringVar(&f.config.Broker.Address, "nats-listen", "", "`address` to run a broker for workers on, in place of --nats")
	f.natsFlags.register(flags)
	flags.Var(config.Count(&f.config.Dispatcher.Replicas, 0), "nats-replicas",
		"brokers of a cluster that hold each batch (default: as the fleet has it, or 1)")
	flags.Var(config.Duration(&f.config.Dispatcher.Lease), "fleet-lease", "how long a silent worker keeps its place and its batches")
}

func (f *dispatcherFlags) load() error {
	c := &f.config
	listens := c.Broker.Address != ""
	if err := f.natsFlags.load(listens); err != nil {
		return err
	}
	if c.Dispatcher.Lease < fleet.MinLease {
		return fmt.Errorf("--fleet-lease must be at least %v", fleet.MinLease)
	}
	c.Dispatcher.Fleet = f.fleet
	c.NATS = f.nats
	if !listens {
		return nil
	}

	if f.nats.CredentialsFile != "" || c.Dispatcher.Replicas > 1 {
		return errors.New("--nats-credentials and --nats-replicas are for an outside broker; that of --nats-listen is one, and takes --nats-token")
	}
	c.Broker.Token = f.nats.Token
	c.Broker.TLS = f.nats.TLS.BrokerConfig()
	err := c.Broker.Check()
	if errors.Is(err, broker.ErrExposed) {
		return fmt.Errorf("--nats-listen %s needs --nats-token: %w", c.Broker.Address, err)
	}
	return withPrefix("--nats-listen", err)
}
