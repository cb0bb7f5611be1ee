package access

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxPEMBytes is far above a system's whole bundle of authorities.
const maxPEMBytes = 8 << 20

// TLSFiles name the PEM files of one end of a connection.
type TLSFiles struct {
	// Cert and Key hold this end's own certificate and its key. Both are set, or neither.
	Cert, Key string
	// CA, unless empty, holds the authorities that sign the other end's certificate.
	CA string
}

// Client reads the files and returns a client's configuration. Without a CA, it trusts the system's authorities.
func (f TLSFiles) Client() (*tls.Config, error) {
	own, authorities, err := f.read()
	return &tls.Config{Certificates: own, RootCAs: authorities}, err
}

// Server reads the files and returns a server's configuration. With a CA, every client must present
// a certificate that the CA has signed.
func (f TLSFiles) Server() (*tls.Config, error) {
	own, authorities, err := f.read()
	cfg := &tls.Config{Certificates: own, ClientCAs: authorities}
	if authorities != nil {
		cfg.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return cfg, err
}

func (f TLSFiles) read() (own []tls.Certificate, authorities *x509.CertPool, err error) {
	if f.CA != "" {
		pem, err := readPEM(f.CA)
		if err != nil {
			return nil, nil, err
		}
		authorities = x509.NewCertPool()
		if !authorities.AppendCertsFromPEM(pem) {
			return nil, nil, fmt.Errorf("%s holds no certificate in PEM form", f.CA)
		}
	}
	if f.Cert == "" {
		return nil, authorities, nil
	}
	cert, err := readPEM(f.Cert)
	if err != nil {
		return nil, nil, err
	}
	key, err := readPEM(f.Key)
	if err != nil {
		return nil, nil, err
	}
	if bytes.Contains(key, []byte("ENCRYPTED")) {
		return nil, nil, fmt.Errorf("the key %s has a passphrase; openssl pkey writes a copy without one", f.Key)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, nil, fmt.Errorf("the certificate %s with the key %s: %w", f.Cert, f.Key, err)
	}
	return []tls.Certificate{pair}, authorities, nil
}

// readPEM returns a file's content in UTF-8. It heeds a byte-order mark, which Windows editors add.
func readPEM(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(transform.NewReader(io.LimitReader(file, maxPEMBytes), unicode.BOMOverride(transform.Nop)))
}

// TLS is a server's end of TLS, whose files can be read again.
type TLS struct {
	files   TLSFiles
	current atomic.Pointer[tls.Config]
}

// LoadTLS reads a server's files.
func LoadTLS(files TLSFiles) (*TLS, error) {
	t := &TLS{files: files}
	if err := t.Reload(); err != nil {
		return nil, err
	}
	return t, nil
}

// Reload reads the files again, for the connections that are made from now on.
func (t *TLS) Reload() error {
	cfg, err := t.files.Server()
	if err == nil {
		t.current.Store(cfg)
	}
	return err
}

// Listen wraps a listener in TLS, for a protocol such as "h2". A nil TLS returns the listener unchanged.
func (t *TLS) Listen(inner net.Listener, protocol string) net.Listener {
	if t == nil {
		return inner
	}
	return tls.NewListener(inner, &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		cfg := t.current.Load().Clone()
		cfg.NextProtos = []string{protocol}
		return cfg, nil
	}})
}
