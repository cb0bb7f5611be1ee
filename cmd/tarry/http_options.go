package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/server/web"
)

const defaultHTTPAddress = "127.0.0.1:5050"

// httpOptions are the flags of the HTTP port.
type httpOptions struct {
	address string
	web     web.Config
}

func (o *httpOptions) register(flags *pflag.FlagSet) {
	o.web.MaxBodyBytes = web.DefaultMaxBodyBytes
	flags.StringVar(&o.address, "http", defaultHTTPAddress, "`address` to serve LibreTranslate's API and the web page on, or off")
	flags.Int32Var(&o.web.Patience, "http-patience", 0, "patience of a text over HTTP that names none")
	flags.Int32Var(&o.web.FilePatience, "http-file-patience", bulkPatience, "patience of a file over HTTP that names none")
	flags.StringSliceVar(&o.web.AllowOrigins, "allow-origin", nil, "`origin` whose pages may translate, such as https://example.com; repeatable (default: all)")
	flags.Var(config.Size(&o.web.MaxBodyBytes, 1), "max-body-bytes", "largest body of an HTTP request, files included")
}

// validate also spells each origin as browsers do.
func (o *httpOptions) validate() error {
	if _, _, err := net.SplitHostPort(o.address); err != nil && o.address != "off" {
		return fmt.Errorf("--http must be an address such as %s, or off, not %q", defaultHTTPAddress, o.address)
	}
	for i, origin := range o.web.AllowOrigins {
		origin = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(origin)), "/")
		instance := strings.Replace(origin, "*", "1", 1) // which may stand for a port too
		u, err := url.Parse(instance)
		if origin != "*" && (err != nil || u.Host == "" || instance != u.Scheme+"://"+u.Host || strings.Contains(instance, "*")) {
			return fmt.Errorf("--allow-origin must be a scheme and a host with at most one *, such as https://example.com, not %q", origin)
		}
		o.web.AllowOrigins[i] = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return nil
}

// An httpPort is the HTTP port of tarry serve. Its zero value is one that is off.
type httpPort struct {
	url    string
	front  *web.Front
	hangUp func() // nil until attach
}

// open starts answering, before there is a server. The caller owes the port a close.
func (o *httpOptions) open(log *zap.Logger, tls *access.TLS, clientTimeout time.Duration) (*httpPort, error) {
	if o.address == "off" {
		return &httpPort{url: "off"}, nil
	}
	listener, err := net.Listen("tcp", o.address)
	if err != nil {
		return nil, fmt.Errorf("%w; give --http another address, or off", err)
	}
	o.web.Logger, o.web.ClientTimeout = log, clientTimeout
	scheme := "http://"
	if tls != nil {
		scheme = "https://"
	}
	return &httpPort{url: scheme + listener.Addr().String(), front: web.Start(tls.Listen(listener, "http/1.1"), o.web)}, nil
}

func (p *httpPort) attach(ctx context.Context, srv *server.Server) error {
	if p.front == nil {
		return nil
	}
	conn, hangUp, err := srv.Dial()
	if err != nil {
		return err
	}
	p.hangUp = hangUp
	return p.front.Attach(context.WithoutCancel(ctx), conn)
}

// close adds any failure of the port to err.
func (p *httpPort) close(err *error) {
	if p.front != nil {
		*err = errors.Join(*err, p.front.Close())
	}
	if p.hangUp != nil {
		p.hangUp()
	}
}
