package job

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
)

// A dyingEngine translates from en into ja. It dies at its first batch, and then either stays
// down, or starts again only to die at the next.
type dyingEngine struct{ staysDown, hasRun bool }

func (*dyingEngine) Name() string { return "dying" }

func (e *dyingEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	dead := errors.New("out of memory")
	if e.hasRun && e.staysDown {
		return dead
	}
	e.hasRun = true
	ctx, die := context.WithCancel(ctx)
	defer die()
	ready(worker.Offer{Slots: 1, Models: []worker.Model{model("dying", "en ja")}, Translate: func(context.Context, *worker.Batch) error {
		die()
		return dead
	}})
	<-ctx.Done()
	return dead
}

// A lateFleet has no worker until the test joins one.
type lateFleet struct {
	join func(worker.Member) (func(), error)
}

func (f *lateFleet) Start(_ context.Context, join func(worker.Member) (func(), error)) (func(), error) {
	f.join = join
	return func() {}, nil
}

func (h *harness) serveFleet() *lateFleet {
	fleet := new(lateFleet)
	h.server = must(server.Start(h.t.Context(), server.Config{Fleet: fleet}))
	h.t.Cleanup(h.server.Shutdown)
	return fleet
}

// expectOneFailedRun checks the history and the metric.
func (h *harness) expectOneFailedRun() {
	h.t.Helper()
	count := func(outcome string) float64 { return testutil.ToFloat64(h.runs.WithLabelValues("docs", outcome)) }
	if runs := h.history(); len(runs) != 1 || runs[0].GetState() != failed || count("failed") != 1 || count("completed") != 0 {
		h.t.Errorf("%v failed and %v completed, with the history %v", count("failed"), count("completed"), runs)
	}
}

func TestARunFailsIfItsEngineIsDownOrKeepsCrashing(t *testing.T) {
	for staysDown, reason := range map[bool]string{true: "no engine has served model dying", false: "nothing was translated"} {
		synctest.Test(t, func(t *testing.T) {
			h := newHarness(t, strings.Replace(plainJob, "de", "ja", 1), files{"en/a": "One", "en/b": "Two", "en/number": "42"},
				server.Config{Engines: []worker.Engine{&dyingEngine{staysDown: staysDown}}})
			h.expectFailure(reason)
			h.expectOneFailedRun()
			h.expectTree("ja", files{"number": "42"})
		})
	}
}

func TestARunFailsIfTheEngineRefusesEverySentence(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "I refuse", "en/b": "I refuse too"})
	h.expectFailure("nothing was translated, and the engine failed on 2 sentences")
	h.expectOneFailedRun()
}

func TestARunFailsIfNoWorkerJoins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, plainJob, files{"en/a": "One"})
		h.serveFleet()
		h.expectFailure("the fleet has no worker")
		h.expectOneFailedRun()
	})
}

func TestARunThatStartsBeforeAnyWorkerStillKnowsEachFilesLanguage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, plainJob, files{"en/a": englishLine + "\n\nChat", "en/b": frenchLine + "\n\nChat"})
		fleet := h.serveFleet()
		time.AfterFunc(10*time.Second, func() {
			must(fleet.join(worker.Member{
				Name: "w", Load: func() (int, int) { return 0, 0 },
				Offer: worker.Offer{Slots: 1, BatchSentences: 1, Models: []worker.Model{model("quick", "en de", "fr de")}},
				Send: func(_ context.Context, a worker.Assignment) error {
					return a.Answer(0, worker.Result{Text: a.Items[0].Source + ": " + a.Items[0].Text})
				},
			}))
		})
		h.update(2)
		h.expectTree("de", files{"a": "en: " + englishLine + "\n\nen: Chat", "b": "fr: " + frenchLine + "\n\nfr: Chat"})
	})
}

func TestATargetThatFailsDoesNotStopTheOthers(t *testing.T) {
	const n = 50
	input, want := make(files), make(files)
	for i := range n {
		input[fmt.Sprint("en/", i)], want[fmt.Sprint(i)] = fmt.Sprint("File ", i), fmt.Sprint("FILE ", i)
	}
	for reason, engines := range map[string][]worker.Engine{
		"into ja: nothing translates":      nil,
		"no engine has served model dying": {&dyingEngine{staysDown: true}},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := newHarness(t, strings.Replace(plainJob, "[de]", "[de, ja, fr]", 1), input, server.Config{Engines: engines})
			run := h.expectFailure(reason, "the run went on with de and fr")
			if run.GetFilesWritten() != 2*n || run.GetProblemCount() != n || run.GetFilesDone() != 3*n {
				t.Errorf("run = %v", run)
			}
			h.expectOneFailedRun()
			h.expectTree("de", want)
			h.expectTree("fr", want)
			h.expectTree("ja", nil)
		})
	}
}
