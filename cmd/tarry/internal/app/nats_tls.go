package app

import (
	"crypto/tls"
	"crypto/x509"
	"sync/atomic"

	"github.com/nats-io/nats.go"
)

// NATSTLS is one end of TLS between a broker and its client, whose files can be read again.
type NATSTLS struct {
	read    func() (*tls.Config, error)
	current atomic.Pointer[tls.Config]
}

// LoadNATSTLS calls read now, and again at each reload.
func LoadNATSTLS(read func() (*tls.Config, error)) (*NATSTLS, error) {
	t := &NATSTLS{read: read}
	if err := t.reload(); err != nil {
		return nil, err
	}
	return t, nil
}

// reload reads the files again, for the connections that are made from now on.
func (t *NATSTLS) reload() error {
	cfg, err := t.read()
	if err == nil {
		t.current.Store(cfg)
	}
	return err
}

// BrokerConfig returns the configuration of the end that listens, or nil for a nil NATSTLS.
func (t *NATSTLS) BrokerConfig() *tls.Config {
	if t == nil {
		return nil
	}
	cfg := t.current.Load().Clone()
	cfg.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { return t.current.Load(), nil }
	return cfg
}

// clientOption returns the configuration of the end that connects.
func (t *NATSTLS) clientOption() nats.Option {
	var certificate nats.TLSCertHandler
	if len(t.current.Load().Certificates) > 0 {
		certificate = func() (tls.Certificate, error) { return t.current.Load().Certificates[0], nil }
	}
	return nats.ClientTLSConfig(certificate, func() (*x509.CertPool, error) { return t.current.Load().RootCAs, nil })
}
