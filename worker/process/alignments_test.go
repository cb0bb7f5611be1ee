package process

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

// documentedLine returns the example in docs/engines.md of a message such as "ready".
func documentedLine(t *testing.T, message string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/engines.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(regexp.MustCompile(`(?m)^\{"` + message + `":.*$`).Find(page))
}

func TestAChildGivesCodesAndAlignmentsAsTheDocsShow(t *testing.T) {
	fake := enginetest.NewFakeEngine(t, documentedLine(t, "ready"))
	engine, err := New(Config{Command: fake.Command()})
	if err != nil {
		t.Fatal(err)
	}
	pool, err := worker.Start(t.Context(), worker.Config{
		Engines: []worker.Engine{engine}, Queue: scheduler.Config{MaxQueued: 1}, BatchTimeout: time.Minute, EngineWait: time.Minute,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	if model := pool.Status()[0].Models[0]; !model.Aligns {
		t.Errorf("the model is %+v", model)
	}

	done := make(chan worker.Outcome, 1)
	_, err = pool.Submit(t.Context(), worker.Work{
		Terms: scheduler.Terms{Model: "m"}, Pair: worker.Pair{Source: "en", Target: "fr"},
		Texts: []string{"black coffee"}, Align: []bool{true}, Done: func(_ int, o worker.Outcome) { done <- o },
	})
	if err != nil {
		t.Fatal(err)
	}
	if item := fake.Batch().Items[0]; !item.Align {
		t.Errorf("the engine was sent %+v", item)
	}
	fake.Say(documentedLine(t, "result"))
	want := worker.Result{
		Text: "café noir", Warnings: []string{"the model was unsure"}, WarningCodes: []string{"low_confidence"},
		Alignments: []worker.Alignment{{SourceStart: 6, SourceEnd: 12, TargetEnd: 5}, {SourceEnd: 5, TargetStart: 6, TargetEnd: 10}},
	}
	if diff := cmp.Diff(want, (<-done).Result); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
