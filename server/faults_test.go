package server

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/worker/process"
)

const (
	serving    = grpc_health_v1.HealthCheckResponse_SERVING
	notServing = grpc_health_v1.HealthCheckResponse_NOT_SERVING
)

func TestAFailedEngineRestartsAndItsSentencesKeepTheirPlace(t *testing.T) {
	say := func(line string) func(*enginetest.FakeEngine) {
		return func(p *enginetest.FakeEngine) {
			p.Say(line)
			p.AwaitExit()
		}
	}
	for name, fault := range map[string]func(*enginetest.FakeEngine){
		"exits":           (*enginetest.FakeEngine).Crash,
		"hangs":           (*enginetest.FakeEngine).AwaitExit,
		"writes no JSON":  say("Loading weights..."),
		"writes no UTF-8": say(`{"result":{"batch":1,"text":"` + "\xff" + `"}}`),
		"writes too much": say(letters(4 << 20)),
		"answers twice":   say(`{"result":{"batch":1,"item":1}}`),
		"invents a batch": say(`{"result":{"batch":9}}`),
		"invents an item": say(`{"result":{"batch":1,"item":3}}`),
		"is ready again":  say(oneSlot),
	} {
		t.Run(name, func(t *testing.T) {
			cfg := Config{BatchSentences: 3}
			if name == "hangs" {
				cfg.BatchTimeout = time.Second
			}
			ts, fake := serveFakeEngine(t, oneSlot, cfg)
			s := ts.open()
			s.submit(0, "One! Two! Three!")
			fake.AnswerItem(expectBatch(t, fake, "One!", "Two!", "Three!"), 1)
			s.submit(0, "later")
			s.sync()

			fault(fake)
			fake.Answer(expectBatch(t, fake, "One!", "Three!", "later"))
			if r := s.recv(); r.GetText() != "ONE! TWO! THREE!" {
				t.Errorf("reply = %v", r)
			}
			s.expect("later", ok)
			if n := ts.status().GetWorkers()[0].GetRestarts(); n != 1 {
				t.Errorf("%d restarts", n)
			}
		})
	}
}

func TestAPoisonousSentenceFailsAloneAndAllOthersSucceed(t *testing.T) {
	for _, poison := range []string{"crash", "babble", "hang"} {
		t.Run(poison, func(t *testing.T) {
			t.Parallel()
			cfg := Config{BatchSentences: 8}
			if poison == "hang" {
				cfg.BatchTimeout = 500 * time.Millisecond
			}
			s := serve(t, cfg).open()
			const n = 60
			for i := range n {
				s.submit(0, fmt.Sprint("fine ", i))
				if i == 20 {
					s.submit(0, poison)
				}
			}
			for range n + 1 {
				r := s.recv()
				if r.GetId() == poison && r.GetError().GetReason() != engineFailed || r.GetId() != poison && r.GetText() != strings.ToUpper(r.GetId()) {
					t.Errorf("reply = %v", r)
				}
			}
		})
	}
}

func TestOnlyCrashesOnASentenceAloneCountAgainstIt(t *testing.T) {
	ts, fake := serveFakeEngine(t, enginetest.Ready, Config{BatchSentences: 1})
	s := ts.open()
	s.submit(0, "a", "b")
	for range 2 { // They share a process, so the crashes count against neither.
		fake.Batch()
		fake.Batch()
		fake.Crash()
	}

	// Each now has the engine to itself. Two crashes are forgiven, and the third is not.
	crashes := map[string]int{"a": 2, "b": 3}
	for crashes["a"] >= 0 || crashes["b"] > 0 {
		b := fake.Batch()
		if busy := ts.status().GetWorkers()[0].GetBusySlots(); busy != 1 {
			t.Fatalf("%d slots are busy", busy)
		}
		if crashes[b.Items[0].Text]--; crashes[b.Items[0].Text] < 0 {
			fake.Answer(b)
		} else {
			fake.Crash()
		}
	}
	for range 2 {
		if r := s.recv(); r.GetError().GetReason() != map[string]tarryv1.ErrorReason{"a": ok, "b": engineFailed}[r.GetId()] {
			t.Errorf("reply = %v", r)
		}
	}
}

func TestAnEngineThatNeverStartsFailsTheStart(t *testing.T) {
	gone := enginetest.NewFakeEngine(t, "")
	gone.StayDown()
	for want, command := range map[string][]string{
		enginetest.CrashMessage: gone.Command(),
		"not found":             {"no-such-program"},
		"silent for":            enginetest.NewFakeEngine(t, "").Command(),
		"line 1 of its":         enginetest.NewFakeEngine(t, "Hello!").Command(),
		"0 slots":               enginetest.NewFakeEngine(t, `{"ready":{}}`).Command(),
		"no model":              enginetest.NewFakeEngine(t, `{"ready":{"slots":1}}`).Command(),
		"not a language tag":    enginetest.NewFakeEngine(t, strings.Replace(oneSlot, `"de"`, `"German"`, 1)).Command(),
	} {
		cfg := process.Config{Command: command}
		if want == "silent for" {
			cfg.StartTimeout = 100 * time.Millisecond
		}
		broken, _ := process.New(cfg)
		_, err := Start(t.Context(), Config{Engines: append(engineOf(enginetest.UppercaseEngine()), broken)})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Start = %v, want %q", err, want)
		}
	}
}

func TestAnEngineThatStaysDownFailsItsSentencesAfterTheWait(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{EngineWait: 300 * time.Millisecond})
	s := ts.open()
	occupy(t, s, fake)
	s.submit(0, "waits")
	s.sync()

	fake.StayDown()
	fake.Crash()
	ts.untilHealth(notServing)
	s.expect("busy", engineFailed)
	s.expect("waits", engineFailed)
	s.submit(0, "late")
	s.expect("late", engineFailed)

	languages, err := ts.ListLanguages(ts.ctx, &tarryv1.ListLanguagesRequest{})
	if err != nil || len(languages.GetPairs()) != 1 || ts.status().GetWorkers()[0].GetLive() {
		t.Errorf("languages = %v, %v; status = %v", languages, err, ts.status())
	}
}

// flood sends large requests and reads nothing, until the stream ends.
func flood(s stream) <-chan struct{} {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		message := submitMessage(&tarryv1.Submit{Text: letters(10_000), Target: "de"})
		for range 100_000 {
			if s.Send(message) != nil {
				return
			}
		}
	}()
	return ended
}

func TestAClientThatDoesNotReadStallsOnlyItself(t *testing.T) {
	ts := serve(t, Config{StreamWindow: 50})
	deaf := ts.open()
	ended := flood(deaf)
	ts.until(func(st *tarryv1.GetStatusResponse) bool {
		return st.GetHeldBytes() == 50*10_000 && st.GetWaiting()+st.GetRunning() == 0
	})

	other := ts.open()
	other.submit(0, "Hi")
	other.expect("Hi", ok)

	for range 200 { // inside the send timeout, it can take up reading again
		deaf.expect("", ok)
	}
	deaf.abort()
	<-ended
}

func TestSendTimeoutEndsAStreamThatIsNotRead(t *testing.T) {
	ts := serve(t, Config{SendTimeout: 100 * time.Millisecond})
	deaf := ts.open()
	deaf.sync()
	ended := flood(deaf)
	ts.untilEmpty()

	var err error
	for err == nil {
		_, err = deaf.Recv()
	}
	if !strings.Contains(err.Error(), "read no reply") {
		t.Errorf("the stream ended with %v", err)
	}
	<-ended
}

func TestABrokenStreamsSentencesLeaveTheQueue(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{StreamWindow: 3})
	sockets := make(chan net.Conn, 9)
	s := ts.openOn(ts.dial(grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		sockets <- socket
		return socket, err
	})))
	busy := occupy(t, s, fake)
	s.submit(0, "a", "b", "past the window")
	ts.untilWaiting(2)

	(<-sockets).Close()
	if m := fake.Next(); m.Cancel == nil {
		t.Errorf("the engine got %+v, want a cancel", m)
	}
	ts.untilWaiting(0)
	fake.Answer(busy)
	ts.untilEmpty()
}

func TestShutdownDrainsAdmittedWork(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{})
	s, idle := ts.open(), ts.open()
	busy := occupy(t, s, fake)
	s.submit(0, "waits")
	s.sync()

	ts.stop()
	ts.untilHealth(notServing)
	ts.until((*tarryv1.GetStatusResponse).GetDraining)
	idle.submit(-1, "late")
	idle.expect("late", shuttingDown)

	fake.Answer(busy)
	fake.Answer(expectBatch(t, fake, "waits"))
	s.expect("busy", ok)
	s.expect("waits", ok)
	s.expectEnd(codes.Unavailable)
	idle.expectEnd(codes.Unavailable)
	fake.AwaitExit()
}

func TestDrainTimeoutFailsWhatIsLeft(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{DrainTimeout: 50 * time.Millisecond})
	s := ts.open()
	occupy(t, s, fake)
	s.submit(0, "busy")
	s.sync()
	ts.stop()
	s.expect("busy", shuttingDown)
	s.expect("busy", shuttingDown)
	s.expectEnd(codes.Unavailable)
}

func TestShutdownDoesNotWaitForEverOnAClientThatDoesNotRead(t *testing.T) {
	ts := serve(t, Config{StreamWindow: 50, DrainTimeout: 50 * time.Millisecond})
	ended := flood(ts.open())
	ts.until(func(st *tarryv1.GetStatusResponse) bool { return st.GetHeldBytes() == 50*10_000 })
	ts.stop()
	if err := ts.wait(); err != nil || ts.ctx.Err() != nil {
		t.Error(err, ts.ctx.Err())
	}
	<-ended
}
