package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/access"
)

// probeTimeout bounds the look at a server that could not be reached.
const probeTimeout = 2 * time.Second

// remoteOptions are the flags that lead to a running server. None has the name of one of the
// server's own, so that one file or environment can hold both.
type remoteOptions struct {
	address  string
	apiKey   string
	tls      bool
	tlsFiles access.TLSFiles
}

func (o *remoteOptions) register(flags *pflag.FlagSet, address, usage string) {
	flags.StringVar(&o.address, "server", address, usage)
	flags.StringVar(&o.apiKey, "api-key", "", "API `key` for the server; TARRY_API_KEY keeps it out of the list of processes")
	flags.BoolVar(&o.tls, "server-tls", false, "speak TLS to the server; --server-ca and --client-cert imply it")
	flags.StringVar(&o.tlsFiles.CA, "server-ca", "", "PEM `file` of the authorities that vouch for the server (default: the system's)")
	flags.StringVar(&o.tlsFiles.Cert, "client-cert", "", "PEM `file` of a certificate, for a server that asks for one")
	flags.StringVar(&o.tlsFiles.Key, "client-key", "", "PEM `file` of that certificate's key")
}

// tlsConfig returns nil for plaintext.
func (o *remoteOptions) tlsConfig() (*tls.Config, error) {
	switch {
	case (o.tlsFiles.Cert == "") != (o.tlsFiles.Key == ""):
		return nil, errors.New("--client-cert and --client-key need each other")
	case !o.tls && o.tlsFiles == access.TLSFiles{}:
		return nil, nil
	}
	return o.tlsFiles.Client()
}

// dial calls use with a connection to the server.
func (o *remoteOptions) dial(use func(grpc.ClientConnInterface) error) error {
	secure, err := o.tlsConfig()
	if err != nil {
		return err
	}
	transport := insecure.NewCredentials()
	if secure != nil {
		transport = credentials.NewTLS(secure)
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
	}
	key := strings.TrimSpace(o.apiKey) // one that was read from a file may have its line end
	if key != "" {
		if err := access.CheckSecret(key); err != nil {
			return fmt.Errorf("--api-key: %w", err)
		}
		options = append(options, client.WithAPIKey(key))
	}
	conn, err := grpc.NewClient(o.address, options...)
	if err != nil {
		return err
	}
	defer conn.Close()

	switch err = use(conn); {
	case status.Code(err) == codes.Unauthenticated && key == "":
		return fmt.Errorf("the server at %s needs an API key; give --api-key, or set TARRY_API_KEY", o.address)
	case status.Code(err) != codes.Unavailable || conn.GetState() != connectivity.TransientFailure:
		return err
	}
	if cause := probeTLS(o.address, secure); cause != "" {
		return fmt.Errorf("the server at %s %s", o.address, cause)
	}
	return fmt.Errorf("no server answers at %s; start one with tarry serve (%s)", o.address, status.Convert(err).Message())
}

// probeTLS tries a handshake of its own, since gRPC gives the failure of one only as text. It says
// what the server does that does not suit the client's configuration, if anything.
func probeTLS(address string, secure *tls.Config) string {
	probe, asked := new(tls.Config), false
	if secure != nil {
		probe.RootCAs = secure.RootCAs
	}
	probe.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		asked = true
		return new(tls.Certificate), nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	conn, err := (&tls.Dialer{Config: probe}).DialContext(ctx, "tcp", address)
	if err == nil {
		conn.Close()
	}

	unverified, _ := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case secure == nil && (err == nil || asked || unverified != nil):
		return "speaks TLS; give --server-tls, or --server-ca if its authority is your own"
	case secure == nil:
		return ""
	case errors.As(err, new(tls.RecordHeaderError)):
		return "does not speak TLS; leave out --server-tls, --server-ca and --client-cert"
	case errors.As(err, new(x509.HostnameError)):
		return fmt.Sprintf("has a certificate for another name (%v)", unverified.Err)
	case unverified != nil:
		return fmt.Sprintf("has a certificate that is not trusted (%v); --server-ca names its authority", unverified.Err)
	case asked && len(secure.Certificates) == 0:
		return "asks for a certificate; give --client-cert and --client-key"
	case asked:
		return "does not accept the certificate of --client-cert, or this is not its gRPC port"
	}
	return ""
}
