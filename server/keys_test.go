package server

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
)

const (
	parallel   = tarryv1.Overlap_OVERLAP_PARALLEL
	preferNew  = tarryv1.Overlap_OVERLAP_PREFER_NEW
	wait       = tarryv1.Overlap_OVERLAP_WAIT
	preferOld  = tarryv1.Overlap_OVERLAP_PREFER_OLD
	keepLatest = tarryv1.Overlap_OVERLAP_KEEP_LATEST
)

// keyed sends texts under one key, each with itself as its id.
func (s stream) keyed(policy tarryv1.Overlap, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.send(submitMessage(&tarryv1.Submit{Id: text, Text: text, Target: "de", Key: "k", Overlap: policy}))
	}
}

// runInTurn answers the texts, which must reach the engine one by one.
func runInTurn(t *testing.T, s stream, fake *enginetest.FakeEngine, texts ...string) {
	t.Helper()
	for _, text := range texts {
		fake.Answer(expectBatch(t, fake, text))
		s.expect(text, ok)
	}
}

func TestKeepLatestIsTheDefaultAndEndsOnTheLastTextEvenIfThatIsEmpty(t *testing.T) {
	for _, policy := range []tarryv1.Overlap{0, keepLatest} {
		ts, fake := serveFakeEngine(t, enginetest.Ready, Config{})
		s := ts.open()
		s.keyed(policy, "a", "b", "c")
		s.expect("b", superseded)
		runInTurn(t, s, fake, "a")
		s.keyed(policy, "")
		s.sync()
		runInTurn(t, s, fake, "c")
		s.expect("", ok)
		_ = s.CloseSend()
		s.expectEnd(codes.OK)
	}
}

func TestPreferNewStopsTheOldOne(t *testing.T) {
	ts, fake := serveFakeEngine(t, enginetest.Ready, Config{})
	s := ts.open()
	s.keyed(preferNew, "a")
	expectBatch(t, fake, "a")
	s.keyed(preferNew, "b")
	s.expect("a", superseded)
	first, second := fake.Next(), fake.Next()
	if first.Cancel != nil {
		first, second = second, first
	}
	if second.Cancel == nil {
		t.Fatalf("the engine was told %+v and %+v", first, second)
	}
	fake.Answer(first.Batch)
	s.expect("b", ok)
}

func TestPreferOldAndParallelDropAtTheirLimits(t *testing.T) {
	ts, fake := serveFakeEngine(t, enginetest.Ready, Config{KeyParallel: 2})
	s := ts.open()
	s.keyed(preferOld, "a", "b")
	s.expect("b", dropped)
	a := expectBatch(t, fake, "a")
	s.keyed(parallel, "c", "d")
	s.expect("d", dropped)
	runInTurn(t, s, fake, "c")
	fake.Answer(a)
	s.expect("a", ok)
	s.keyed(preferOld, "e")
	runInTurn(t, s, fake, "e")
}

func TestWaitersKeepTheirOrderAndCanBeCancelledAndTimeOut(t *testing.T) {
	ts, fake := serveFakeEngine(t, enginetest.Ready, Config{KeyWaiting: 3})
	s := ts.open()
	s.keyed(wait, "a", "b", "c", "d", "e")
	s.expect("e", dropped)
	s.cancel("c")
	s.expect("c", cancelled)
	s.send(submitMessage(&tarryv1.Submit{Id: "f", Text: "f", Target: "de", Key: "k", Overlap: wait, Timeout: durationpb.New(time.Millisecond)}))
	s.expect("f", timedOut)
	s.reprioritize("d", -1)
	s.sync()

	ts.stop() // a drain lets them have their turns
	runInTurn(t, s, fake, "a", "b")
	d := expectBatch(t, fake, "d")
	if !d.Urgent {
		t.Error("the waiter's new patience was lost")
	}
	fake.Answer(d)
	s.expect("d", ok)
}

func TestKeysAreApartByStreamAndTargetAndABadSubmitDisturbsNone(t *testing.T) {
	ts, _ := serveFakeEngine(t, enginetest.Ready, Config{})
	s, other := ts.open(), ts.open()
	s.keyed(preferNew, "a")
	s.sync()
	other.keyed(preferNew, "b")
	other.sync()
	for _, c := range []struct {
		submit *tarryv1.Submit
		reason tarryv1.ErrorReason
	}{
		{&tarryv1.Submit{Target: "fr", Key: "k", Overlap: preferNew}, ok},
		{&tarryv1.Submit{Target: "de", Key: strings.Repeat("k", 256), Overlap: preferNew}, ok},
		{&tarryv1.Submit{Target: "de", Key: strings.Repeat("k", 257)}, tooLarge},
		{&tarryv1.Submit{Target: "de", Key: "k", Overlap: 99}, invalid},
		{&tarryv1.Submit{Target: "de", Key: "k", Overlap: preferNew, Text: strings.Repeat("x", 1<<20)}, tooLarge},
		{&tarryv1.Submit{Target: "DE", Key: "k", Overlap: preferOld}, dropped},
	} {
		s.send(submitMessage(c.submit))
		s.expect("", c.reason)
	}
}

func TestAWaiterStartsAcrossTheWrap(t *testing.T) {
	ts := serve(t, Config{lastSequence: 1, CacheBytes: -1})
	s := ts.open()
	for i := range 20 {
		s.keyed(wait, "One! Two"+strconv.Itoa(i))
	}
	for i := range 20 {
		s.expect("One! Two"+strconv.Itoa(i), ok)
	}
}
