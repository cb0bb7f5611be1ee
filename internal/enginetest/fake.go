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

// testTimeout bounds a wait that fails a test only if something is broken.
const testTimeout = time.Minute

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
	Items  []Item
}

// An Item is one sentence of a batch.
type Item struct {
	Source, Target, Text string
	Align                bool
}

// Texts returns the batch's sentences.
func (b Batch) Texts() []string {
	texts := make([]string, len(b.Items))
	for i, item := range b.Items {
		texts[i] = item.Text
	}
	return texts
}

// A FakeEngine is an engine process that the test controls, line by line. Its methods act on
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
	f := &FakeEngine{t: tb, listener: listener, started: make(chan net.Conn, 64)}
	var accepting sync.WaitGroup
	accepting.Go(func() {
		defer close(f.started)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			fmt.Fprintln(conn, ready)
			f.started <- conn
		}
	})
	tb.Cleanup(func() {
		f.StayDown()
		accepting.Wait()
		for conn := range f.started {
			conn.Close()
		}
		if f.conn != nil {
			f.conn.Close()
		}
	})
	return f
}

// Command returns the command that starts a process.
func (f *FakeEngine) Command() []string {
	return []string{os.Args[0], fakeArg, f.listener.Addr().String()}
}

// attach waits for a process, if there is no current one.
func (f *FakeEngine) attach() {
	f.t.Helper()
	if f.conn != nil {
		return
	}
	select {
	case f.conn = <-f.started:
		f.in = json.NewDecoder(f.conn)
	case <-time.After(testTimeout):
		f.t.Fatal("the engine was not started")
	}
}

func (f *FakeEngine) read() (Message, error) {
	f.t.Helper()
	f.attach()
	var m Message
	_ = f.conn.SetReadDeadline(time.Now().Add(testTimeout))
	err := f.in.Decode(&m)
	if os.IsTimeout(err) {
		f.t.Fatal("the engine was sent nothing")
	}
	return m, err
}

// Next waits for Tarry's next line.
func (f *FakeEngine) Next() Message {
	f.t.Helper()
	m, err := f.read()
	if err != nil {
		f.t.Fatalf("the engine's input: %v", err)
	}
	return m
}

// Batch waits for the next batch, passing over cancels.
func (f *FakeEngine) Batch() Batch {
	f.t.Helper()
	for {
		if m := f.Next(); m.Cancel == nil {
			return m.Batch
		}
	}
}

// Say writes a line of output.
func (f *FakeEngine) Say(line string) {
	f.t.Helper()
	f.attach()
	if _, err := fmt.Fprintln(f.conn, line); err != nil {
		f.t.Fatalf("the engine's output: %v", err)
	}
}

// AnswerItem answers one item, in upper case.
func (f *FakeEngine) AnswerItem(b Batch, item int) {
	f.t.Helper()
	f.Say(result{Batch: b.ID, Item: item, Text: strings.ToUpper(b.Items[item].Text)}.line())
}

// Answer answers a whole batch, in upper case.
func (f *FakeEngine) Answer(b Batch) {
	f.t.Helper()
	for i := range b.Items {
		f.AnswerItem(b, i)
	}
}

// Crash makes the process exit with [CrashMessage].
func (f *FakeEngine) Crash() {
	f.t.Helper()
	f.attach()
	f.conn.Close()
	f.conn = nil
}

// AwaitExit waits until something else has ended the process.
func (f *FakeEngine) AwaitExit() {
	f.t.Helper()
	for {
		if _, err := f.read(); err != nil {
			f.Crash()
			return
		}
	}
}

// StayDown makes every later process crash before it is ready.
func (f *FakeEngine) StayDown() { f.listener.Close() }
