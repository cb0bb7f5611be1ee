package server

import (
	"context"
	"testing"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/worker"
)

func expectFacts(t *testing.T, reply *tarryv1.TranslateResponse, textSpecific, noWorker bool) {
	t.Helper()
	if e := reply.GetError(); e.GetTextSpecific() != textSpecific || e.GetNoWorker() != noWorker {
		t.Errorf("%s: got %v, want text_specific %t and no_worker %t", reply.GetId(), e, textSpecific, noWorker)
	}
}

func TestAFailureSaysWhetherOtherTextMaySucceed(t *testing.T) {
	s := serve(t, Config{MaxTextBytes: 100}).open()
	for _, test := range []struct {
		submit       *tarryv1.Submit
		reason       tarryv1.ErrorReason
		textSpecific bool
	}{
		{&tarryv1.Submit{Id: "long", Text: letters(101), Target: "de"}, tooLarge, true},
		{&tarryv1.Submit{Id: "long key", Text: "Hello.", Target: "de", Key: letters(257)}, tooLarge, false},
		{&tarryv1.Submit{Id: "refused", Text: "refuse", Target: "de"}, engineFailed, true},
		{&tarryv1.Submit{Id: "detected", Text: "これは日本語です。", Source: "auto", Target: "de"}, unsupported, true},
		{&tarryv1.Submit{Id: "named", Text: "Hello.", Source: "ru", Target: "de"}, unsupported, false},
		{&tarryv1.Submit{Id: "no target", Text: "Hello."}, invalid, false},
	} {
		s.send(submitMessage(test.submit))
		expectFacts(t, s.expect(test.submit.GetId(), test.reason), test.textSpecific, false)
	}
}

func TestAnOutageIsNotTheTextsFault(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{EngineWait: time.Millisecond})
	s := ts.open()
	occupy(t, s, fake)
	fake.StayDown()
	fake.Crash()
	expectFacts(t, s.expect("busy", engineFailed), false, false)
}

// A manualFleet has only the members that the test joins.
type manualFleet struct {
	join func(worker.Member) (leave func(), err error)
}

func (f *manualFleet) Start(_ context.Context, join func(worker.Member) (func(), error)) (func(), error) {
	f.join = join
	return func() {}, nil
}

func TestAFailureSaysThatTheFleetIsEmpty(t *testing.T) {
	early := serve(t, Config{Engines: []worker.Engine{}, Fleet: new(manualFleet)}).open()
	early.submit(0, "early")
	expectFacts(t, early.expect("early", overloaded), false, true)
	early.send(submitMessage(&tarryv1.Submit{Id: "named", Text: "Hello.", Target: "de", Model: "m"}))
	expectFacts(t, early.expect("named", overloaded), false, true)

	fleet, isSent, hasLeft := new(manualFleet), make(chan struct{}), make(chan struct{})
	s := serve(t, Config{Engines: []worker.Engine{}, Fleet: fleet, EngineWait: time.Millisecond}).open()
	leave, err := fleet.join(worker.Member{
		Offer: worker.Offer{Slots: 1, Models: []worker.Model{{Name: "m", Pairs: []worker.Pair{{Source: "en", Target: "de"}}}}},
		Load:  func() (int, int) { return 0, 0 },
		Send: func(context.Context, worker.Assignment) error {
			close(isSent)
			<-hasLeft
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	s.submit(0, "stranded")
	<-isSent
	leave()
	close(hasLeft)
	expectFacts(t, s.expect("stranded", engineFailed), false, true)
	s.submit(0, "late")
	expectFacts(t, s.expect("late", engineFailed), false, true)
}

func TestAReplySaysHowItsSourceWasFound(t *testing.T) {
	s := serve(t, Config{}).open()
	for _, test := range []struct {
		source             string
		isDetected, isSame bool
	}{{"en", false, false}, {"auto", true, false}, {"de-AT", false, true}} {
		s.send(submitMessage(&tarryv1.Submit{Id: test.source, Text: "The house is small.", Source: test.source, Target: "de"}))
		reply := s.expect(test.source, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED)
		if (reply.GetSourceConfidence() > 0.5) != test.isDetected || reply.GetSameLanguage() != test.isSame {
			t.Errorf("got %v, want %+v", reply, test)
		}
	}
}
