package server

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
)

func letters(n int) string { return strings.Repeat("a", n) }

func sentences(n int) string { return strings.Repeat("Hi! ", n) }

func TestMaxTextBytes(t *testing.T) {
	s := serve(t, Config{}).open()
	for _, c := range []struct {
		bytes  int
		reason tarryv1.ErrorReason
	}{{128<<10 + 1, tooLarge}, {4 << 20, tooLarge}, {128 << 10, ok}} {
		s.submit(0, letters(c.bytes))
		s.expect(letters(c.bytes), c.reason)
	}
}

func TestIDBytes(t *testing.T) {
	s := serve(t, Config{}).open()
	s.send(submitMessage(&tarryv1.Submit{Id: letters(255) + "é", Text: "Hi", Target: "de"}))
	if r := s.recv(); r.GetError().GetReason() != tooLarge || r.GetId() != letters(255) {
		t.Errorf("reply = %v", r)
	}
	s.send(submitMessage(&tarryv1.Submit{Id: letters(256), Text: "Hi", Target: "de"}))
	if r := s.recv(); r.GetText() != "HI" || r.GetId() != letters(256) {
		t.Errorf("reply = %v", r)
	}
}

func TestStreamWindow(t *testing.T) {
	for name, cfg := range map[string]Config{
		"requests": {StreamWindow: 3},
		"bytes":    {StreamWindowBytes: 12, MaxTextBytes: 12},
	} {
		t.Run(name, func(t *testing.T) {
			ts, fake := serveFakeEngine(t, oneSlot, cfg)
			s := ts.open()
			busy := occupy(t, s, fake)

			// A stream that is exactly full is still read.
			s.submit(0, "gone", "kept")
			s.cancel("gone")
			s.expect("gone", cancelled)

			// One more, and even its cancel waits for room.
			s.submit(0, "last", "over")
			s.cancel("over")
			ts.untilWaiting(2)
			fake.Answer(busy)
			s.expect("busy", ok)
			s.expect("over", cancelled)
		})
	}
}

func TestMaxQueued(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{MaxQueued: 40})
	bulk := ts.open()
	busy := occupy(t, bulk, fake)
	bulk.submit(0, sentences(41))
	bulk.expect(sentences(41), tooLarge)

	bulk.submit(1, sentences(37), sentences(3))
	if r := bulk.expect(sentences(3), overloaded); r.GetError().GetRetryAfter().AsDuration() <= 0 {
		t.Errorf("reply = %v", r)
	}
	bulk.submit(1, sentences(2), "over")
	bulk.expect("over", overloaded)
	if st := ts.status(); st.GetWaiting() != 39 {
		t.Errorf("status = %v", st)
	}

	fake.Answer(busy)
	bulk.expect("busy", ok)
	bulk.submit(1, "fits")
	bulk.sync()

	// Patient work has left a twelfth for patience 0.
	bulk.submit(0, sentences(3), "over")
	bulk.expect("over", overloaded)
}

func TestMaxQueuedBytes(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{MaxQueuedBytes: 100})
	bulk := ts.open()
	busy := occupy(t, bulk, fake)
	bulk.submit(0, sentences(26))
	bulk.expect(sentences(26), tooLarge)
	bulk.submit(1, sentences(23), "12345", "fits", "a")
	bulk.expect("12345", overloaded)
	bulk.expect("a", overloaded)

	fake.Answer(busy)
	bulk.expect("busy", ok)
	bulk.submit(1, "room")
	bulk.sync()
}

func TestAStreamMayAlwaysHoldSixteenSentences(t *testing.T) {
	for name, cfg := range map[string]Config{"sentences": {MaxQueued: 20}, "bytes": {MaxQueuedBytes: 80}} {
		t.Run(name, func(t *testing.T) {
			ts, _ := serveFakeEngine(t, oneSlot, cfg)
			bulk, person := ts.open(), ts.open()
			bulk.submit(1, sentences(20), "over")
			bulk.expect("over", overloaded)

			person.submit(1, sentences(15), "sixteenth", "seventeenth")
			person.expect("seventeenth", overloaded)
			person.cancel("sixteenth")
			person.expect("sixteenth", cancelled)
			person.submit(0, "again")
			person.sync()

			bulk.submit(-1, sentences(15), "sixteenth urgent", "Two more! Urgent ones!")
			bulk.expect("Two more! Urgent ones!", overloaded)
		})
	}
}

func TestMaxStreams(t *testing.T) {
	ts := serve(t, Config{MaxStreams: 2})
	first, second := ts.open(), ts.open()
	first.sync()
	second.sync()

	ts.open().expectEnd(codes.ResourceExhausted)
	_, errText := ts.TranslateText(ts.ctx, &tarryv1.TranslateTextRequest{})
	reflection, _ := grpc_reflection_v1.NewServerReflectionClient(ts.conn).ServerReflectionInfo(ts.ctx)
	_, errReflection := reflection.Recv()
	for _, err := range []error{errText, errReflection} {
		if status.Code(err) != codes.ResourceExhausted {
			t.Errorf("a third call got %v", err)
		}
	}
	ts.untilHealth(serving)
	if _, err := ts.ListLanguages(ts.ctx, &tarryv1.ListLanguagesRequest{}); err != nil || ts.status().GetStreams() != 3 {
		t.Errorf("the languages got %v, and the status is %v", err, ts.status())
	}

	_ = first.CloseSend()
	first.expectEnd(codes.OK)
	ts.open().sync()
}

func TestBatchLimits(t *testing.T) {
	prefers := strings.Replace(oneSlot, `"slots":1`, `"slots":1,"batchSentences":3,"batchBytes":12`, 1)
	for name, c := range map[string]struct {
		ready, text string
		cfg         Config
		want        int
	}{
		"default sentences":  {oneSlot, sentences(50), Config{}, 32},
		"default bytes":      {oneSlot, strings.Repeat(letters(255)+"!\n", 99), Config{BatchSentences: 99}, 64},
		"engine's sentences": {prefers, sentences(50), Config{}, 3},
		"engine's bytes":     {prefers, "Hello! Hello! Hi!", Config{}, 2},
		"flags":              {prefers, sentences(50), Config{BatchSentences: 40, BatchBytes: 1000}, 40},
		"the leader":         {prefers, letters(99) + "!\nHi!", Config{}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			ts, fake := serveFakeEngine(t, c.ready, c.cfg)
			ts.open().submit(0, c.text)
			if got := len(fake.Batch().Items); got != c.want {
				t.Errorf("a batch of %d, want %d", got, c.want)
			}
		})
	}
}

func TestBatchTimeoutCountsFromTheLastResult(t *testing.T) {
	const timeout = 600 * time.Millisecond
	ts, fake := serveFakeEngine(t, oneSlot, Config{BatchTimeout: timeout})
	s := ts.open()
	s.submit(0, sentences(20))
	b := fake.Batch()
	pace := time.Tick(timeout / 10)
	for i := range b.Items {
		<-pace
		fake.AnswerItem(b, i)
	}
	s.expect(sentences(20), ok)
	if n := ts.status().GetWorkers()[0].GetRestarts(); n != 0 {
		t.Errorf("%d restarts", n)
	}
}

func TestAReplyIsBoundedBelowWhatEndsAClientsStream(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{})
	s := ts.open()
	for _, c := range []struct {
		bytes  int
		reason tarryv1.ErrorReason
	}{{3<<20 + 1, engineFailed}, {3 << 20, ok}} {
		s.submit(0, "Hi")
		b := fake.Batch()
		b.Items[0].Text = letters(c.bytes)
		fake.Answer(b)
		s.expect("Hi", c.reason)
	}
}

func TestStartRefusesLimitsThatCannotHold(t *testing.T) {
	for _, cfg := range []Config{{MaxQueued: -1}, {SendTimeout: -1}, {BatchBytes: -1}, {MaxTextBytes: 5 << 20}, {MaxMemoryBytes: 1 << 20}} {
		cfg.Engines = engineOf(enginetest.UppercaseEngine())
		if _, err := Start(t.Context(), cfg); err == nil {
			t.Errorf("%+v was accepted", cfg)
		}
	}
	if _, err := Start(t.Context(), Config{}); err == nil {
		t.Error("a server with no engine started")
	}
}
