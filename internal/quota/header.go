package quota

import (
	"crypto/tls"
	"net"
	"sync"
)

const (
	// LongHeaderBytes is how much of a header is covered by its connection's memory.
	LongHeaderBytes = 4 << 10
	// tlsBytes is a handshake and one record. Beneath TLS they cannot be told from a header, though the record may be mostly body.
	tlsBytes = 20 << 10
)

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
		conn = &meteredConn{TCPConn: tcp, meter: HeaderMeter{conn: tcp}}
	}
	return conn, err
}

type meteredConn struct {
	*net.TCPConn
	meter HeaderMeter
}

func (c *meteredConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	c.meter.count(n)
	return n, err
}

// A HeaderMeter bounds how many connections receive a long HTTP header at once, by closing the
// oldest. net/http parses a header as it arrives, into up to sixteen times its size.
type HeaderMeter struct {
	conn  net.Conn
	isTLS bool

	mu          sync.Mutex
	longHeaders *evictor // nil while the meter is stopped
	bytes       int
	entry       *entry // nil unless the header is long
}

// HeaderMeterOf returns a connection's meter, before its first read. One that [MeterHeaders] has not wrapped gets a meter that sees no reads.
func HeaderMeterOf(conn net.Conn) *HeaderMeter {
	secure, isTLS := conn.(*tls.Conn)
	if isTLS {
		conn = secure.NetConn()
	}
	metered, ok := conn.(*meteredConn)
	if !ok {
		return &HeaderMeter{conn: conn}
	}
	metered.meter.isTLS = isTLS
	return &metered.meter
}

// Start says that what arrives next is a header.
func (m *HeaderMeter) Start(r *Resources) { m.reset(r.longHeaders) }

// Stop says that the header has ended.
func (m *HeaderMeter) Stop() { m.reset(nil) }

// Resume counts the connection as receiving a long header again, until the next Start or Stop.
// net/http keeps a header after its handler has returned, while it waits for the rest of the body.
func (m *HeaderMeter) Resume(r *Resources) {
	m.Start(r)
	m.count(parsedHeaderBytes)
}

func (m *HeaderMeter) reset(longHeaders *evictor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entry != nil {
		m.longHeaders.move(m.entry, nil)
	}
	m.longHeaders, m.bytes, m.entry = longHeaders, 0, nil
}

func (m *HeaderMeter) count(bytes int) {
	limit := LongHeaderBytes
	if m.isTLS {
		limit += tlsBytes
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bytes += bytes
	if m.longHeaders != nil && m.entry == nil && m.bytes > limit {
		m.entry = m.longHeaders.add(func() { _ = m.conn.Close() })
	}
}
