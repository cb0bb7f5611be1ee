package web

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/protobuf/encoding/protojson"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server"
)

type socket struct {
	*fixture
	*websocket.Conn
}

func (s *fixture) socket() socket {
	s.t.Helper()
	conn, _, err := websocket.Dial(s.ctx, "ws://"+s.host+"/v1/translate", nil) //nolint:bodyclose // Dial owns the body.
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.CloseNow() })
	return socket{s, conn}
}

func (s socket) send(message string) {
	s.t.Helper()
	if err := s.Write(s.ctx, websocket.MessageText, []byte(message)); err != nil {
		s.t.Fatal(err)
	}
}

func submit(id, text, more string) string {
	return fmt.Sprintf(`{"submit": {"id": %q, "text": %q, "target": "de"%s}}`, id, text, more)
}

// expect checks the next reply's id, and its text or the end of its reason.
func (s socket) expect(id, outcome string) {
	s.t.Helper()
	_, message, err := s.Read(s.ctx)
	var reply tarryv1.TranslateResponse
	if err == nil {
		err = protojson.Unmarshal(message, &reply)
	}
	hasOutcome := reply.GetText() == outcome || reply.GetError().GetReason().String() == "ERROR_REASON_"+outcome
	if err != nil || reply.GetId() != id || !hasOutcome {
		s.t.Fatalf("got %s, %v; want %s with %s", message, err, id, outcome)
	}
}

func (s socket) expectClose(code websocket.StatusCode, reason string) {
	s.t.Helper()
	if _, message, err := s.Read(s.ctx); websocket.CloseStatus(err) != code || !strings.Contains(err.Error(), reason) {
		s.t.Fatalf("got %s, %v; want the close %v with %q", message, err, code, reason)
	}
}

func TestASocketCarriesTheStreamsOwnMessages(t *testing.T) {
	fixture, fake := serveFakeEngine(t, Config{}, server.Config{MaxTextBytes: 100})
	s := fixture.socket()
	s.send(submit("typed", "H", `, "key": "box"`))
	busy := fake.Batch()
	s.send(submit("replaced", "Hi", `, "key": "box"`))
	s.send(submit("latest", "Hi!", `, "key": "box", "overlap": "OVERLAP_KEEP_LATEST", "patience": 9`))
	s.expect("replaced", "SUPERSEDED")
	s.send(submit("plain", "plain", ""))
	s.send(submit("raised", "raised", `, "patience": 100`))
	s.send(`{"reprioritize": {"id": "raised", "patience": -1}}`)
	s.send(submit("unwanted", "unwanted", ""))
	s.send(`{"cancel": {"id": "unwanted"}}`)
	s.expect("unwanted", "CANCELLED")
	s.send(submit("long", strings.Repeat("a", 1<<20), ""))
	s.expect("long", "TOO_LARGE")

	fake.Answer(busy)
	answerInOrder(t, fake, "raised", "plain", "Hi!")
	s.expect("typed", "H")
	s.expect("raised", "RAISED")
	s.expect("plain", "PLAIN")
	s.expect("latest", "HI!")
}

func TestASocketHasTheStreamsWindowAndTakesItsWorkWithIt(t *testing.T) {
	fixture, fake := serveFakeEngine(t, Config{}, server.Config{StreamWindow: 3})
	s := fixture.socket()
	for i := range 10 {
		s.send(submit("", fmt.Sprint("text ", i), ""))
	}
	batch := fake.Batch()
	for i := range 3 {
		s.waitForQueued(2)
		fake.Answer(batch)
		s.expect("", fmt.Sprint("TEXT ", i))
		batch = fake.Batch()
	}
	_ = s.CloseNow()
	s.waitForIdle()
}

func TestASocketClosesWithItsCause(t *testing.T) {
	fixture := serve(t, Config{}, server.Config{MaxTextBytes: 100})
	for message, reason := range map[string]string{
		"Hello":                             "not a TranslateRequest",
		submit("a", "b", `, "patiance": 1`): "patiance",
		`{"` + strings.Repeat("é", 200) + `": 1}`: "unknown field",
	} {
		s := fixture.socket()
		s.send(message)
		s.expectClose(websocket.StatusInvalidFramePayloadData, reason)
	}

	s := fixture.socket()
	const limit = 6*100 + 4<<20 // the longest text with every byte escaped, and the slack
	message := submit("fits", "a", "")
	s.send(message + strings.Repeat(" ", limit-len(message)))
	s.expect("fits", "A")
	s.send(strings.Repeat(" ", limit+1))
	s.expectClose(websocket.StatusMessageTooBig, "")

	s = fixture.socket()
	s.send(submit("a", "a", ""))
	s.expect("a", "A")
	var stopping sync.WaitGroup
	defer stopping.Wait()
	stopping.Go(fixture.server.Shutdown)
	s.expectClose(websocket.StatusGoingAway, "shutting down")
}

func TestASocketMayIdleButNotStall(t *testing.T) {
	fixture := serve(t, Config{ClientTimeout: 300 * time.Millisecond}, server.Config{})
	idle, halfway := fixture.socket(), fixture.socket()
	w, err := halfway.Writer(fixture.ctx, websocket.MessageText)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(w, strings.Repeat(" ", 1<<16))
	if _, _, err := halfway.Read(fixture.ctx); err == nil || fixture.ctx.Err() != nil {
		t.Fatalf("half a message got %v", err)
	}
	idle.send(submit("a", "a", ""))
	idle.expect("a", "A")

	unread := []byte(submit("", strings.Repeat("1", 100_000), ""))
	for idle.Write(fixture.ctx, websocket.MessageText, unread) == nil { //nolint:revive // It writes until it is cut off.
	}
	fixture.waitForIdle()
}

func TestAClientThatIsNotBeingReadMayWaitOrLeave(t *testing.T) {
	fixture, fake := serveFakeEngine(t, Config{}, server.Config{StreamWindow: 2})
	s := fixture.socket()
	s.send(submit("first", "one", ""))
	s.send(submit("", "two", ""))
	for range 8 { // more than gRPC buffers
		s.send(submit("", strings.Repeat("word ", 12_000), ""))
	}
	batch := fake.Batch()
	const pingInterval = 2 * time.Second
	time.Sleep(2*pingInterval + pingInterval/4) // One ping goes unanswered in this time.
	fake.Answer(batch)
	s.expect("first", "ONE")
	_ = s.CloseNow()
	s.waitForIdle()
}
