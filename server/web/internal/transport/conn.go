package transport

import (
	"context"
	"net"
	"net/http"

	"github.com/tarry/tarry/internal/quota"
)

// A connection is what the server knows of a client's connection.
type connection struct {
	account *quota.Conn
	header  *quota.HeaderMeter
}

type connectionKey struct{}

// onAccept runs before the next connection is accepted, so blocking here holds a flood back.
func (s *Server) onAccept(ctx context.Context, conn net.Conn) context.Context {
	c := &connection{account: s.resources.Load().Accept(conn), header: quota.HeaderMeterOf(conn)}
	s.connections.Store(conn, c)
	return context.WithValue(ctx, connectionKey{}, c)
}

func (s *Server) onStateChange(conn net.Conn, state http.ConnState) {
	found, ok := s.connections.Load(conn)
	if !ok {
		return
	}
	c := found.(*connection)
	switch state {
	case http.StateNew, http.StateIdle:
		c.header.Start(s.resources.Load())
	case http.StateClosed, http.StateHijacked: // A WebSocket stays charged until its handler returns.
		c.header.Stop()
		c.account.NoteClosed()
		s.connections.Delete(conn)
	}
}

func connectionOf(r *http.Request) *connection {
	return r.Context().Value(connectionKey{}).(*connection)
}
