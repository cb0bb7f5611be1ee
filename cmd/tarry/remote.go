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

// probeTimeout bounds the handshake that looks for the cause of a failed connection.
const probeTimeout = 5 * time.Second

// remoteFlags are the flags that lead to a running server. None has the name of one of the
// server's own, so that one file or environment can hold both.
type remoteFlags struct {
	address string
	apiKey  string
	useTLS  bool
	tls     tlsFlags
}

func (f *remoteFlags) register(flags *pflag.FlagSet, address, usage string) {
	flags.StringVar(&f.address, "server", address, usage)
	flags.StringVar(&f.apiKey, "api-key", "", "API `key` for the server; TARRY_API_KEY keeps it out of the list of processes")
	flags.BoolVar(&f.useTLS, "server-tls", false, "speak TLS to the server; --server-ca and --client-cert imply it")
	f.tls.ca.register(flags, "server-ca", "PEM `file` of the authorities that vouch for the server (default: the system's)")
	f.tls.cert.register(flags, "client-cert", "PEM `file` of a certificate, for a server that asks for one")
	f.tls.key.register(flags, "client-key", "PEM `file` of that certificate's key")
}

// withClient calls use with a client of the server.
func (f *remoteFlags) withClient(ctx context.Context, use func(*client.Client) error) error {
	return f.withConn(ctx, func(conn grpc.ClientConnInterface) error { return use(client.New(conn)) })
}

// withConn calls use with a connection to the server. If the server cannot be reached or wants an API
// key, the error says which flags to change.
func (f *remoteFlags) withConn(ctx context.Context, use func(grpc.ClientConnInterface) error) error {
	tlsConfig, err := f.loadTLS()
	if err != nil {
		return err
	}
	apiKey := strings.TrimSpace(f.apiKey) // A key that was read from a file may end in a newline.
	conn, err := newConn(f.address, tlsConfig, apiKey)
	if err != nil {
		return err
	}
	defer conn.Close()

	// Without a connection, the first call of use fails at once, with gRPC's reason.
	connected := awaitConnection(ctx, conn)
	err = use(conn)
	switch {
	case status.Code(err) == codes.Unauthenticated && apiKey == "":
		return fmt.Errorf("the server at %s needs an API key; give --api-key, or set TARRY_API_KEY", f.address)
	case connected || status.Code(err) != codes.Unavailable:
		return err
	}
	if cause := probeTLS(ctx, f.address, tlsConfig); cause != "" {
		return fmt.Errorf("the server at %s %s", f.address, cause)
	}
	return fmt.Errorf("no server answers at %s; start one with tarry serve (%s)", f.address, status.Convert(err).Message())
}

// loadTLS returns nil for plaintext.
func (f *remoteFlags) loadTLS() (*tls.Config, error) {
	if err := f.tls.validate(false); err != nil || !f.useTLS && !f.tls.given() {
		return nil, err
	}
	return f.tls.files().Client()
}

func newConn(address string, tlsConfig *tls.Config, apiKey string) (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if tlsConfig != nil {
		transport = credentials.NewTLS(tlsConfig)
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
	}
	if apiKey != "" {
		if err := access.CheckSecret(apiKey); err != nil {
			return nil, fmt.Errorf("--api-key: %w", err)
		}
		options = append(options, client.WithAPIKey(apiKey))
	}
	return grpc.NewClient(address, options...)
}

// awaitConnection connects, and reports whether that succeeded before ctx ended. Reading the state after
// a failed call would not tell, because gRPC fails the call before it updates the state.
func awaitConnection(ctx context.Context, conn *grpc.ClientConn) bool {
	for {
		state := conn.GetState()
		if state == connectivity.Idle {
			conn.Connect()
		}
		if state == connectivity.Ready || state == connectivity.TransientFailure || !conn.WaitForStateChange(ctx, state) {
			return state == connectivity.Ready
		}
	}
}

// probeTLS says how the server's TLS differs from what cfg expects, or returns "". A nil cfg expects
// plaintext. It makes a handshake of its own, because gRPC reports a failed one only as text.
func probeTLS(ctx context.Context, address string, cfg *tls.Config) string {
	probe := new(tls.Config)
	if cfg != nil {
		probe.RootCAs = cfg.RootCAs
	}
	asked := false // whether the server asked for a certificate
	probe.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		asked = true
		return new(tls.Certificate), nil
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := (&tls.Dialer{Config: probe}).DialContext(ctx, "tcp", address)
	if err == nil {
		conn.Close()
	}

	unverified, _ := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case cfg == nil && (err == nil || asked || unverified != nil):
		return "speaks TLS; give --server-tls, or --server-ca if its authority is your own"
	case cfg == nil:
		return ""
	case errors.As(err, new(tls.RecordHeaderError)):
		return "does not speak TLS; leave out --server-tls, --server-ca and --client-cert"
	case errors.As(err, new(x509.HostnameError)):
		return fmt.Sprintf("has a certificate for another name (%v)", unverified.Err)
	case unverified != nil:
		return fmt.Sprintf("has a certificate that is not trusted (%v); --server-ca names its authority", unverified.Err)
	case asked && len(cfg.Certificates) == 0:
		return "asks for a certificate; give --client-cert and --client-key"
	case asked:
		return "does not accept the certificate of --client-cert, or this is not its gRPC port"
	}
	return ""
}
