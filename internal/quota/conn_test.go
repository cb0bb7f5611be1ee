package quota

import (
	"crypto/tls"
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

// flood accepts as many connections as may be idle, and calls then for each.
func flood(r *Resources, then func(*Conn)) {
	for range r.idleConns.limit {
		then(r.Accept(new(closable)))
	}
}

func doNothing(*Conn) {}

func useOnce(r *Resources) func(*Conn) {
	return func(c *Conn) {
		var h Hold
		_ = c.Use(&h, r.Memory.Share(""), Call)
		h.Release()
	}
}

func TestAConnectionThatSendsNothingGivesWayAfterItsGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := New(MinBytes)
		var busy, used, silent closable
		var h Hold
		if err := r.Accept(&busy).Use(&h, r.Memory.Share(""), Call); err != nil || r.Held() != connBytes {
			t.Fatalf("got %v, with %d bytes held", err, r.Held())
		}
		useOnce(r)(r.Accept(&used))
		r.Accept(&silent)
		accepted := time.Now()
		flood(r, doNothing)
		if lived := time.Since(accepted); busy.isClosed || used.isClosed || !silent.isClosed || lived != idleConnGrace {
			t.Errorf("closed: the busy one %v, the used one %v, the silent one %v after %v", busy.isClosed, used.isClosed, silent.isClosed, lived)
		}

		h.Release()
		flood(r, useOnce(r))
		if !busy.isClosed || r.Held() != 0 {
			t.Errorf("after its use, closed: %v, with %d bytes held", busy.isClosed, r.Held())
		}
	})
}

func TestUsedAndRefusedConnectionsNeitherDelayNorEvictAFreshOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := New(MinBytes), time.Now()
		var fresh closable
		r.Accept(&fresh)
		for range 3 {
			flood(r, useOnce(r))
			flood(r, (*Conn).NoteRefusal)
		}
		if fresh.isClosed || time.Since(start) != 0 {
			t.Errorf("closed: %v, after %v", fresh.isClosed, time.Since(start))
		}
	})
}

func TestAConnectionIsAcceptedAsSoonAsAnotherLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := New(MinBytes), time.Now()
		var last *Conn
		flood(r, func(c *Conn) { last = c })
		time.AfterFunc(idleConnGrace/2, last.NoteClosed)
		r.Accept(new(closable))
		if waited := time.Since(start); waited != idleConnGrace/2 {
			t.Errorf("it waited %v", waited)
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
	receive := func(bytes int, isTLS bool) net.Conn {
		client, err := net.Dial("tcp", raw.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { client.Close() })
		conn, _ := listener.Accept()
		t.Cleanup(func() { conn.Close() })
		if isTLS {
			HeaderMeterOf(tls.Server(conn, nil)).Start(r)
		} else {
			HeaderMeterOf(conn).Start(r)
		}
		_, _ = client.Write(make([]byte, bytes))
		_, _ = io.ReadFull(conn, make([]byte, bytes))
		return conn
	}
	const long = LongHeaderBytes + 1
	short, record, finished, resumed := receive(long-1, false), receive(16<<10, true), receive(long, false), receive(long, false)
	HeaderMeterOf(finished).Stop()
	HeaderMeterOf(resumed).Stop()
	HeaderMeterOf(resumed).Resume(r)
	oldest, second := receive(long+tlsBytes, true), receive(long, false)
	for range r.longHeaders.limit - 1 {
		receive(long, false)
	}
	for conn, wantOpen := range map[net.Conn]bool{short: true, record: true, finished: true, resumed: false, oldest: false, second: true} {
		if _, err := conn.Write([]byte{0}); (err == nil) != wantOpen {
			t.Errorf("a write got %v; want it open: %v", err, wantOpen)
		}
	}
}
