package server

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
)

// translated has the engine translate the texts, which must reach it.
func translated(t *testing.T, s stream, fake *enginetest.FakeEngine, texts ...string) {
	t.Helper()
	for _, text := range texts {
		s.submit(0, text)
		fake.Answer(expectBatch(t, fake, text))
		s.expect(text, ok)
	}
}

func TestACachedSentencePassesABusyEngineWithItsWarnings(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{CacheBytes: 1 << 20})
	s := ts.open()
	s.submit(0, "One!")
	fake.Say(fmt.Sprintf(`{"result":{"batch":%d,"text":"Eins!","warnings":["hm"]}}`, fake.Batch().ID))
	s.expect("One!", ok)

	busy := occupy(t, s, fake)
	s.submit(0, "One! Two!", "One!")
	if r := s.expect("One!", ok); r.GetText() != "Eins!" || r.GetModel() != "m" || !slices.Equal(r.GetWarnings(), []string{"hm"}) {
		t.Errorf("reply = %v", r)
	}
	fake.Answer(busy)
	fake.Answer(expectBatch(t, fake, "Two!"))
	s.expect("busy", ok)
	if r := s.expect("One! Two!", ok); r.GetText() != "Eins! TWO!" {
		t.Errorf("reply = %v", r)
	}
	if st := ts.status(); st.GetCacheHits() != 2 || st.GetCacheBytes() == 0 || st.GetLimits().GetCacheBytes() != 1<<20 {
		t.Errorf("status = %v", st)
	}
}

func TestTheCacheIsKeyedByModelAndPairAndCanBePassedBy(t *testing.T) {
	const pairs = `"pairs":[{"source":"en","target":"de"},{"source":"en","target":"fr"},{"source":"es","target":"de"}]`
	ts, fake := serveFakeEngine(t, `{"ready":{"slots":1,"models":[{"name":"a",`+pairs+`},{"name":"b",`+pairs+`}]}}`, Config{CacheBytes: 1 << 20})
	s := ts.open()
	for _, submit := range []*tarryv1.Submit{
		{Source: "en", Target: "de", NoCache: true}, // stores nothing
		{Source: "en", Target: "de"},
		{Source: "en", Target: "de", NoCache: true},
		{Source: "en", Target: "fr"},
		{Source: "es", Target: "de"},
		{Source: "en", Target: "de", Model: "b"},
	} {
		submit.Text = "Hi"
		s.send(submitMessage(submit))
		fake.Answer(expectBatch(t, fake, "Hi"))
		s.expect("", ok)
	}
	s.send(submitMessage(&tarryv1.Submit{Text: "Hi", Source: "EN", Target: "deu"}))
	s.expect("", ok)
}

func TestCopiesThatWaitTogetherAreTranslatedOnce(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{CacheBytes: 1 << 20})
	s, other := ts.open(), ts.open()
	busy := occupy(t, s, fake)
	s.submit(0, "busy", "same", "odd")
	s.sync()
	other.submit(0, "same")
	other.sync()
	fake.Answer(busy)
	b := expectBatch(t, fake, "same", "odd")
	// These are read now, since a cancel's reply may pass an answer that is still being checked.
	s.expect("busy", ok)
	s.expect("busy", ok)

	// Only an item that nobody wants is called off.
	other.cancel("same")
	other.expect("same", cancelled)
	s.cancel("odd")
	if m := fake.Next(); m.Cancel == nil || m.Cancel.Item != 1 {
		t.Fatalf("the engine was told %+v", m)
	}
	s.expect("odd", cancelled)
	fake.Answer(b)
	s.expect("same", ok)
	translated(t, s, fake, "odd") // its answer was not to be trusted
}

func TestNeitherAnErrorNorAnEarlierEnginesAnswerIsCached(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{CacheBytes: 1 << 20})
	s := ts.open()
	s.submit(0, "a")
	fake.Say(fmt.Sprintf(`{"result":{"batch":%d,"error":"no"}}`, fake.Batch().ID))
	s.expect("a", engineFailed)
	translated(t, s, fake, "a")

	fake.Crash()
	ts.until(func(st *tarryv1.GetStatusResponse) bool {
		return st.GetWorkers()[0].GetRestarts() == 1 && st.GetWorkers()[0].GetLive()
	})
	translated(t, s, fake, "a")
}

func TestAFullCacheDropsTheLeastRecentlyUsed(t *testing.T) {
	const size = 2000
	ts, fake := serveFakeEngine(t, oneSlot, Config{CacheBytes: size})
	s := ts.open()
	a, b, c := strings.Repeat("a", 200), strings.Repeat("b", 200), strings.Repeat("c", 200) // two fit
	cached := func(text string) {
		s.submit(0, text)
		s.expect(text, ok)
	}
	translated(t, s, fake, a, b)
	cached(a)
	translated(t, s, fake, c)
	s.submit(0, "x")
	fake.Say(fmt.Sprintf(`{"result":{"batch":%d,"text":%q}}`, fake.Batch().ID, letters(size))) // too large to displace any
	s.expect("x", ok)
	cached(a)
	cached(c)
	translated(t, s, fake, b)
	if got := ts.status().GetCacheBytes(); got < 1500 || got > size {
		t.Errorf("the cache holds %d bytes", got)
	}
}
