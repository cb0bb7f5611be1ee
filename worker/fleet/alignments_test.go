package fleet

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

func TestCodesAndAlignmentsCrossTheBroker(t *testing.T) {
	t.Parallel()
	d, w := newCluster(t).startPair(func(w *testWorker, _ *WorkerConfig) { w.offer.Models[0].Aligns = true })
	if model := d.Status()[0].Models[0]; !model.Aligns {
		t.Errorf("the dispatcher knows the model as %+v", model)
	}

	results := make(chan worker.Result, 2)
	_, err := d.Submit(t.Context(), worker.Work{
		Terms: scheduler.Terms{Model: "m", Whole: true}, Pair: german, Texts: []string{"plain", "red house"}, Align: []bool{false, true},
		Done: func(_ int, o worker.Outcome) { results <- o.Result },
	})
	if err != nil {
		t.Fatal(err)
	}
	batch := w.expect("plain", "red house")
	defer batch.finish()
	if batch.Items[0].Align || !batch.Items[1].Align {
		t.Errorf("the engine was given %+v", batch.Items)
	}

	want := worker.Result{
		Text: "rotes Haus", Warnings: []string{"unsure"}, WarningCodes: []string{"low_confidence"},
		Alignments: []worker.Alignment{{SourceEnd: 3, TargetEnd: 5}, {SourceStart: 4, SourceEnd: 9, TargetStart: 6, TargetEnd: 10}},
	}
	if err := batch.Answer(1, want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, receive(t, results)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
