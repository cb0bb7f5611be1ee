package quota

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

type closable struct {
	net.Conn
	isClosed bool
}

func (c *closable) Close() error {
	c.isClosed = true
	return nil
}

func TestTheOldestIdleConnectionGivesWayAfterItsGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := New(MinBytes)
		var busy, idle closable
		var h Hold
		if err := r.Accept(&busy).Use(&h, r.Memory.Share(""), Call); err != nil || r.Held() != connBytes {
			t.Fatalf("got %v, with %d bytes held", err, r.Held())
		}
		flood := func() {
			for range r.idleConns.limit {
				r.Accept(new(closable))
			}
		}
		flood()
		r.Accept(&idle)
		accepted := time.Now()
		flood()
		if lived := time.Since(accepted); busy.isClosed || !idle.isClosed || lived < idleConnGrace*9/10 {
			t.Errorf("closed: the busy one %v, the idle one %v after %v", busy.isClosed, idle.isClosed, lived)
		}

		h.Release()
		if flood(); !busy.isClosed || r.Held() != 0 {
			t.Errorf("after its use, closed: %v, with %d bytes held", busy.isClosed, r.Held())
		}
	})
}

func TestOnlySoManyConnectionsReceiveALongHeaderAtOnce(t *testing.T) {
	raw, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer raw.Close()
	r, listener := New(MinBytes), MeterHeaders(raw)
	receive := func(bytes int) net.Conn {
		client, err := net.Dial("tcp", raw.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { client.Close() })
		conn, _ := listener.Accept()
		t.Cleanup(func() { conn.Close() })
		HeaderMeterOf(conn).Start(r)
		_, _ = client.Write(make([]byte, bytes))
		_, _ = io.ReadFull(conn, make([]byte, bytes))
		return conn
	}
	short, finished := receive(LongHeaderBytes), receive(LongHeaderBytes+1)
	HeaderMeterOf(finished).Stop()
	oldest, second := receive(LongHeaderBytes+1), receive(LongHeaderBytes+1)
	for range r.longHeaders.limit - 1 {
		receive(LongHeaderBytes + 1)
	}
	for conn, wantOpen := range map[net.Conn]bool{short: true, finished: true, oldest: false, second: true} {
		if _, err := conn.Write([]byte{0}); (err == nil) != wantOpen {
			t.Errorf("a write got %v; want it open: %v", err, wantOpen)
		}
	}
}
