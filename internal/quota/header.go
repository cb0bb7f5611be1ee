package quota

import (
	"crypto/tls"
	"net"
	"sync"
)

// LongHeaderBytes is how much of a header is covered by its connection's memory.
const LongHeaderBytes = 4 << 10

// HeaderBytes returns about how much memory a parsed header holds.
func HeaderBytes(header map[string][]string) (bytes int) {
	const fieldBytes = 100
	for name, values := range header {
		for _, value := range values {
			bytes += fieldBytes + len(name) + len(value)
		}
	}
	return bytes
}

// MeterHeaders wraps the listener of an HTTP server, beneath TLS if there is any, so that its
// connections have a [HeaderMeter].
func MeterHeaders(l net.Listener) net.Listener { return meteredListener{l} }

type meteredListener struct{ net.Listener }

func (l meteredListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok { // net/http needs to see a TLS connection as it is.
		conn = &meteredConn{TCPConn: tcp}
	}
	return conn, err
}

type meteredConn struct {
	*net.TCPConn
	meter HeaderMeter
}

func (c *meteredConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	c.meter.count(n, c)
	return n, err
}

// A HeaderMeter bounds how many connections receive a long HTTP header at once, by closing the
// oldest. net/http parses a header as it arrives, into up to sixteen times its size.
type HeaderMeter struct {
	mu          sync.Mutex
	longHeaders *evictor // nil while the meter is stopped
	bytes       int
	entry       *entry // nil unless the header is long
}

// HeaderMeterOf returns a connection's meter. One that [MeterHeaders] has not wrapped gets a meter that counts nothing.
func HeaderMeterOf(conn net.Conn) *HeaderMeter {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if metered, ok := conn.(*meteredConn); ok {
		return &metered.meter
	}
	return new(HeaderMeter)
}

// Start says that what arrives next is a header.
func (m *HeaderMeter) Start(r *Resources) { m.reset(r.longHeaders) }

// Stop says that the header has ended.
func (m *HeaderMeter) Stop() { m.reset(nil) }

func (m *HeaderMeter) reset(longHeaders *evictor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entry != nil {
		m.longHeaders.move(m.entry, nil)
	}
	m.longHeaders, m.bytes, m.entry = longHeaders, 0, nil
}

func (m *HeaderMeter) count(bytes int, conn net.Conn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bytes += bytes
	if m.longHeaders != nil && m.entry == nil && m.bytes > LongHeaderBytes {
		m.entry = m.longHeaders.add(func() { _ = conn.Close() })
	}
}
