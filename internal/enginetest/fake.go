package enginetest

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// patienceOfTests bounds a wait that fails a test only if something is broken.
const patienceOfTests = time.Minute

// A Message is one line from Tarry.
type Message struct {
	Batch  Batch
	Cancel *struct{ Batch, Item int }
}

// A Batch is work that an engine was sent.
type Batch struct {
	ID     int
	Model  string
	Urgent bool
	Items  []struct{ Source, Target, Text string }
}

// Texts returns the batch's sentences.
func (b Batch) Texts() []string {
	texts := make([]string, len(b.Items))
	for i, item := range b.Items {
		texts[i] = item.Text
	}
	return texts
}

// A FakeEngine is an engine process that the test plays, line by line. Its methods act on
// the current process, and belong to the test's goroutine.
type FakeEngine struct {
	t        testing.TB
	listener net.Listener
	started  chan net.Conn

	conn net.Conn
	in   *json.Decoder
}

// NewFakeEngine returns a fake engine whose every process begins with the given line.
func NewFakeEngine(tb testing.TB, ready string) *FakeEngine {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	p := &FakeEngine{t: tb, listener: listener, started: make(chan net.Conn, 64)}
	var accepting sync.WaitGroup
	accepting.Go(func() {
		defer close(p.started)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			fmt.Fprintln(conn, ready)
			p.started <- conn
		}
	})
	tb.Cleanup(func() {
		p.StayDown()
		accepting.Wait()
		for conn := range p.started {
			conn.Close()
		}
		if p.conn != nil {
			p.conn.Close()
		}
	})
	return p
}

// Command returns the command that starts a process.
func (p *FakeEngine) Command() []string {
	return []string{os.Args[0], fakeArg, p.listener.Addr().String()}
}

// attach waits for a process, if there is no current one.
func (p *FakeEngine) attach() {
	p.t.Helper()
	if p.conn != nil {
		return
	}
	select {
	case p.conn = <-p.started:
		p.in = json.NewDecoder(p.conn)
	case <-time.After(patienceOfTests):
		p.t.Fatal("the engine was not started")
	}
}

func (p *FakeEngine) read() (Message, error) {
	p.t.Helper()
	p.attach()
	var m Message
	_ = p.conn.SetReadDeadline(time.Now().Add(patienceOfTests))
	err := p.in.Decode(&m)
	if os.IsTimeout(err) {
		p.t.Fatal("the engine heard nothing")
	}
	return m, err
}

// Next waits for Tarry's next line.
func (p *FakeEngine) Next() Message {
	p.t.Helper()
	m, err := p.read()
	if err != nil {
		p.t.Fatalf("the engine's input: %v", err)
	}
	return m
}

// Batch waits for the next batch, passing over cancels.
func (p *FakeEngine) Batch() Batch {
	p.t.Helper()
	for {
		if m := p.Next(); m.Cancel == nil {
			return m.Batch
		}
	}
}

// Say writes a line of output.
func (p *FakeEngine) Say(line string) {
	p.t.Helper()
	p.attach()
	if _, err := fmt.Fprintln(p.conn, line); err != nil {
		p.t.Fatalf("the engine's output: %v", err)
	}
}

// AnswerItem answers one item, in upper case.
func (p *FakeEngine) AnswerItem(b Batch, item int) {
	p.t.Helper()
	p.Say(resultLine(b.ID, item, "text", strings.ToUpper(b.Items[item].Text)))
}

// Answer answers a whole batch, in upper case.
func (p *FakeEngine) Answer(b Batch) {
	p.t.Helper()
	for i := range b.Items {
		p.AnswerItem(b, i)
	}
}

// Crash makes the process exit with [LastWords].
func (p *FakeEngine) Crash() {
	p.t.Helper()
	p.attach()
	p.conn.Close()
	p.conn = nil
}

// AwaitExit waits until something else has ended the process.
func (p *FakeEngine) AwaitExit() {
	p.t.Helper()
	for {
		if _, err := p.read(); err != nil {
			p.Crash()
			return
		}
	}
}

// StayDown makes every later process crash before it is ready.
func (p *FakeEngine) StayDown() { p.listener.Close() }
