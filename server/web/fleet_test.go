package web

import (
	"context"
	"testing"
	"time"

	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
)

// A lateFleet has no member until the test joins one.
type lateFleet struct {
	join func(worker.Member) (func(), error)
}

func (f *lateFleet) Start(_ context.Context, join func(worker.Member) (func(), error)) (func(), error) {
	f.join = join
	return func() {}, nil
}

func TestAServerWithNoWorkerYetIsUnavailable(t *testing.T) {
	fleet := new(lateFleet)
	s := startFront(t, Config{}).start(server.Config{Fleet: fleet})
	paths := []string{"/languages", "/frontend/settings", "/ready"}
	for _, path := range paths {
		s.get(path).has(503).hasHeader("Retry-After", "1")
	}
	s.post("/detect", formType, "q=Hello").has(503, "no language")
	s.post("/translate", formType, "q=Hello&source=auto&target=de").has(503, "no language")
	s.do(s.text(`"Hello"`)).has(503, "no language")

	// A file waits for a worker, as long as one is expected.
	expired := startFront(t, Config{}).start(server.Config{Fleet: new(lateFleet), EngineWait: time.Millisecond})
	expired.do(expired.upload("/translate_file", "a.txt", "Hello.")).has(503, "no language")

	if _, err := fleet.join(worker.Member{Name: "w", Load: func() (int, int) { return 0, 0 }, Offer: worker.Offer{
		Slots:  1,
		Models: []worker.Model{{Name: "m", Pairs: []worker.Pair{{Source: "en", Target: "de"}}}},
	}, Send: func(_ context.Context, a worker.Assignment) error { return a.Answer(0, worker.Result{Text: "Hallo"}) }}); err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		s.get(path).has(200)
	}
	s.do(s.text(`"Hello"`)).is(`{"translatedText":"Hallo"}`)
}
