package fleet

import (
	"slices"
	"testing"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

func TestTermsCrossTheBroker(t *testing.T) {
	t.Parallel()
	d, w := newCluster(t).startPair(func(w *testWorker, _ *WorkerConfig) { w.offer.Models[0].TakesTerms = true })
	if model := d.Status()[0].Models[0]; !model.TakesTerms {
		t.Errorf("the dispatcher knows the model as %+v", model)
	}

	terms := []worker.Term{{Source: "red", Target: "rot"}, {Source: "house", Target: "Haus"}}
	_, err := d.Submit(t.Context(), worker.Work{
		Terms: scheduler.Terms{Model: "m", Whole: true}, Pair: german, Texts: []string{"plain", "red house"},
		Glossaries: []worker.Glossary{{}, worker.NewGlossary(terms...)}, Done: func(int, worker.Outcome) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	batch := w.expect("plain", "red house")
	defer batch.finish()
	if batch.Items[0].Glossary.Terms() != nil || !slices.Equal(batch.Items[1].Glossary.Terms(), terms) {
		t.Errorf("the engine was given %+v", batch.Items)
	}
}
