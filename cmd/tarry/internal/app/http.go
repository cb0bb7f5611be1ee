package app

import (
	"context"
	"fmt"
	"net"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/server/web"
)

// Off is the address that turns the HTTP port off.
const Off = "off"

type httpPort struct {
	url       string
	front     *web.Front // nil if the port is off
	closeConn func()     // does nothing until attach
}

// openHTTPPort starts answering at once, so that the port can report that the engines are not up yet.
func openHTTPPort(cfg ServeConfig, stops *stopList) (*httpPort, error) {
	if cfg.HTTP == Off {
		return &httpPort{url: Off}, nil
	}
	listener, err := net.Listen("tcp", cfg.HTTP)
	if err != nil {
		return nil, fmt.Errorf("%w; give --http another address, or off", err)
	}
	scheme := "http://"
	if cfg.TLS != nil {
		scheme = "https://"
	}
	cfg.Web.Logger = cfg.Logger
	cfg.Web.Registry = cfg.Server.Metrics
	cfg.Web.StateDir = cfg.Jobs.StateDir
	cfg.Web.ClientTimeout = cfg.Server.SendTimeout
	port := &httpPort{url: scheme + listener.Addr().String(), closeConn: func() {}}
	stops.add(func() { port.closeConn() }) // The connection outlives the front, whose last replies come over it.
	port.front = web.Start(cfg.TLS.Listen(quota.MeterHeaders(listener), "http/1.1"), cfg.Web)
	stops.addFallible(port.front.Close)
	return port, nil
}

func (p *httpPort) drain() {
	if p.front != nil {
		p.front.Drain()
	}
}

// attach makes the port a client of the server.
func (p *httpPort) attach(ctx context.Context, srv *server.Server) error {
	if p.front == nil {
		return nil
	}
	conn, closeConn, err := srv.Dial()
	if err != nil {
		return err
	}
	p.closeConn = closeConn
	return p.front.Attach(context.WithoutCancel(ctx), conn)
}
