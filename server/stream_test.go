package server

import (
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
)

func TestStreamsMergeInPatienceOrder(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{})
	bulk, person := ts.open(), ts.open()
	busy := occupy(t, bulk, fake)
	bulk.submit(1000, "bulk one", "bulk two")
	bulk.sync()
	person.submit(0, "plain")
	person.submit(-1, "urgent")
	person.sync()

	fake.Answer(busy)
	urgent := expectBatch(t, fake, "urgent")
	fake.Answer(urgent)
	if rest := expectBatch(t, fake, "plain", "bulk one", "bulk two"); !urgent.Urgent || rest.Urgent {
		t.Errorf("urgent flags = %v, %v", urgent.Urgent, rest.Urgent)
	}
}

func TestRepliesComeAsEachSentenceFinishesAndHalfCloseEndsWithOK(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{})
	s := ts.open()
	busy := occupy(t, s, fake)
	s.submit(0, "slow", "quick")
	if err := s.CloseSend(); err != nil {
		t.Fatal(err)
	}
	ts.untilWaiting(2)
	fake.Answer(busy)
	s.expect("busy", ok)

	b := expectBatch(t, fake, "slow", "quick")
	fake.AnswerItem(b, 1)
	r := s.expect("quick", ok)
	if r.GetIndex() != 2 || r.GetText() != "QUICK" || r.GetSource() != "en" || r.GetTarget() != "de" || r.GetModel() != "m" ||
		r.GetQueued().AsDuration() <= 0 || r.GetRan().AsDuration() <= 0 {
		t.Errorf("reply = %v", r)
	}
	fake.AnswerItem(b, 0)
	s.expect("slow", ok)
	s.expectEnd(codes.OK)
}

func TestTextIsSplitAndJoinedAroundItsWhitespace(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{})
	s := ts.open()
	s.submit(0, " Ask Dr. Lee.  Go!\r\n\r\n42\n")
	b := expectBatch(t, fake, "Ask Dr. Lee.", "Go!")
	fake.Say(`{"result":{"batch":1,"item":1,"text":"Los,\nlos!","warnings":["unsure"]}}`)
	fake.AnswerItem(b, 0)
	if r := s.recv(); r.GetText() != " ASK DR. LEE.  Los, los!\r\n\r\n42\n" || !slices.Equal(r.GetWarnings(), []string{"unsure"}) {
		t.Errorf("reply = %v", r)
	}
}

func TestRequestsThatNeedNoEngineOrCannotHaveOne(t *testing.T) {
	const ready = `{"ready":{"slots":1,"models":[{"name":"m","pairs":[
		{"source":"en","target":"de"},{"source":"en","target":"zh-Hans"},{"source":"es","target":"en"},{"source":"fr","target":"en"}]}]}}`
	ts, _ := serveFakeEngine(t, strings.ReplaceAll(ready, "\n", ""), Config{})
	s := ts.open()
	for _, c := range []struct {
		submit  *tarryv1.Submit
		reason  tarryv1.ErrorReason
		message string
	}{
		{&tarryv1.Submit{Text: "", Target: "de"}, ok, ""},
		{&tarryv1.Submit{Text: " 12:05 \n", Target: "DE"}, ok, ""},
		{&tarryv1.Submit{Text: "Hallo", Source: "de_AT", Target: "deu"}, ok, ""},
		{&tarryv1.Submit{Text: "Hi"}, invalid, "target is required"},
		{&tarryv1.Submit{Text: "Hi", Target: "German"}, invalid, "not a language tag"},
		{&tarryv1.Submit{Text: "Hi", Source: "?", Target: "de"}, invalid, "source:"},
		{&tarryv1.Submit{Text: "Hi", Target: "de", Format: 99}, invalid, "format 99"},
		{&tarryv1.Submit{Text: strings.Repeat("<b>", 513), Target: "de", Format: tarryv1.Format_FORMAT_HTML}, tooLarge, "512 deep"},
		{&tarryv1.Submit{Text: "Hi", Target: "de", Model: "other"}, invalid, "no model"},
		{&tarryv1.Submit{Text: "Hi", Target: "de", Timeout: durationpb.New(-1)}, invalid, "negative"},
		{&tarryv1.Submit{Text: "Hi", Target: "zh-Hant"}, unsupported, "en to zh-Hans"},
		{&tarryv1.Submit{Text: "Hi", Source: "es", Target: "fr"}, unsupported, "es to fr (a server with --model firefox or --model facebook/m2m100_418M would)"},
		{&tarryv1.Submit{Text: "Hi", Source: "en", Target: "it"}, unsupported, "--model Helsinki-NLP/opus-mt-en-it"},
		{&tarryv1.Submit{Text: "Hi", Target: "zu"}, unsupported, "(a server with --model facebook/m2m100_418M would)"},
		{&tarryv1.Submit{Text: "Hi", Target: "ro"}, unsupported, "--model google-t5/t5-small"},
		{&tarryv1.Submit{Text: "Hi", Target: "ro", Model: "m"}, unsupported, "the model m does not translate into ro; served: en to de"},
		{&tarryv1.Submit{Text: "https://example.com/a {name} 🎂", Source: "auto", Target: "de"}, ok, ""},
	} {
		s.send(&tarryv1.TranslateRequest{}) // an action from a later version, perhaps
		s.send(submitMessage(c.submit))
		r := s.expect("", c.reason)
		if !strings.Contains(r.GetError().GetMessage(), c.message) || c.reason == ok && r.GetText() != c.submit.GetText() {
			t.Errorf("%v: reply = %v", c.submit, r)
		}
	}
}

func TestAServerWithFirefoxsModelsIsNotAdvisedToGetThem(t *testing.T) {
	const ready = `{"ready":{"slots":1,"models":[{"name":"firefox:en-pt","pairs":[{"source":"en","target":"pt"}]}]}}`
	ts, _ := serveFakeEngine(t, ready, Config{})
	s := ts.open()
	for target, advice := range map[string]string{
		"ja":    "(a server with --model firefox:en-ja or --model facebook/m2m100_418M would)",
		"zh-TW": "(a server with --model firefox:en-zh-Hant or --model facebook/nllb-200-distilled-600M would)",
		"en":    "(a server with --model facebook/m2m100_418M would)",
	} {
		s.send(submitMessage(&tarryv1.Submit{Id: target, Text: "Hi", Target: target}))
		if message := s.expect(target, unsupported).GetError().GetMessage(); !strings.Contains(message, advice) {
			t.Errorf("into %s: got %q, want the advice %q", target, message, advice)
		}
	}
}

func TestRoutingPrefersTheNamedModelThenTheClosestRegion(t *testing.T) {
	const ready = `{"ready":{"slots":1,"models":[{"name":"a","pairs":[{"source":"en","target":"pt"}]},` +
		`{"name":"b","pairs":[{"source":"en","target":"pt-BR"},{"source":"en","target":"pt"}]}]}}`
	ts, fake := serveFakeEngine(t, ready, Config{})
	s := ts.open()
	for _, c := range []struct{ target, model, wantTarget, wantModel string }{
		{"por", "", "pt", "a"},
		{"pt_br", "", "pt-BR", "b"},
		{"pt-PT", "", "pt", "a"},
		{"pt", "b", "pt", "b"},
	} {
		s.send(submitMessage(&tarryv1.Submit{Text: "Hi", Target: c.target, Model: c.model}))
		b := fake.Batch()
		fake.Answer(b)
		if r := s.recv(); b.Model != c.wantModel || b.Items[0].Target != c.wantTarget || r.GetModel() != c.wantModel || r.GetTarget() != c.wantTarget {
			t.Errorf("%+v: batch %+v, reply %v", c, b, r)
		}
	}
}

func TestCancelEndsAllThatCarryTheIDAndAdvisesTheEngine(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{})
	s, other := ts.open(), ts.open()
	busy := occupy(t, s, fake)
	s.submit(0, "kept", "busy")
	s.sync()
	other.submit(0, "busy") // ids are private to their stream
	other.sync()

	s.cancel("busy")
	if first, second := s.expect("busy", cancelled), s.expect("busy", cancelled); first.GetIndex() != 0 || second.GetIndex() != 2 {
		t.Errorf("indexes = %d, %d", first.GetIndex(), second.GetIndex())
	}
	if m := fake.Next(); m.Cancel == nil || m.Cancel.Batch != busy.ID || m.Cancel.Item != 0 {
		t.Fatalf("the engine got %+v, want a cancel", m)
	}
	fake.Answer(busy)
	fake.Answer(expectBatch(t, fake, "kept", "busy"))
	s.expect("kept", ok)
	other.expect("busy", ok)

	s.cancel("kept")
	s.reprioritize("kept", -1)
	s.sync() // neither got a reply
}

func TestReprioritizeKeepsTheSequence(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{})
	s := ts.open()
	busy := occupy(t, s, fake)
	s.submit(0, "a")
	s.submit(1000, "b")
	s.submit(0, "c", "d")
	s.reprioritize("b", 0)
	s.reprioritize("d", -1)
	s.sync()
	fake.Answer(busy)
	fake.Answer(expectBatch(t, fake, "d"))
	expectBatch(t, fake, "a", "b", "c")
}

func TestTimeoutEndsARequestThatWaitsOrRuns(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{})
	s := ts.open()
	for _, id := range []string{"runs", "waits"} {
		s.send(submitMessage(&tarryv1.Submit{Id: id, Text: id, Target: "de", Timeout: durationpb.New(200 * time.Millisecond)}))
		s.expect(id, timedOut)
	}
	if st := ts.status(); st.GetWaiting() != 0 || st.GetHeldBytes() != 0 {
		t.Errorf("status = %v", st)
	}
	fake.Answer(expectBatch(t, fake, "runs"))
	s.sync() // the late answer is no second reply
}

func TestExpressSlotTakesUrgentWorkWhileTheOthersAreBusy(t *testing.T) {
	ts, fake := serveFakeEngine(t, strings.Replace(oneSlot, `"slots":1`, `"slots":1,"expressSlots":1,"future":true`, 1), Config{})
	s := ts.open()
	occupy(t, s, fake)
	s.submit(0, "plain")
	s.submit(-1, "urgent")
	fake.Answer(expectBatch(t, fake, "urgent"))
	s.expect("urgent", ok)
	if got := ts.status().GetWaiting(); got != 1 {
		t.Errorf("waiting = %d", got)
	}
}

func TestOneFailedSentenceFailsItsRequestAndFreesTheRest(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{BatchSentences: 2})
	s := ts.open()
	s.submit(0, "One. Two. Three.")
	expectBatch(t, fake, "One.", "Two.")
	fake.Say(`{"result":{"batch":1,"error":"no thanks"}}`)
	if r := s.expect("One. Two. Three.", engineFailed); r.GetError().GetMessage() != "sentence 1 of 3: no thanks" {
		t.Errorf("reply = %v", r)
	}
	ts.untilWaiting(0)
}

func TestEnginesThatNameTheSameModelShareItsWork(t *testing.T) {
	a, b := enginetest.NewFakeEngine(t, oneSlot), enginetest.NewFakeEngine(t, oneSlot)
	ts := serve(t, Config{BatchSentences: 1, CacheBytes: -1, Engines: append(engineOf(a.Command()), engineOf(b.Command())...)})
	s := ts.open()
	s.submit(0, "x", "x")
	expectBatch(t, a, "x")
	second := expectBatch(t, b, "x")

	a.StayDown()
	a.Crash()
	b.Answer(second)
	b.Answer(expectBatch(t, b, "x"))
	s.expect("x", ok)
	s.expect("x", ok)
	ts.untilHealth(serving)
}
