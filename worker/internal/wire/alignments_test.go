package wire

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarry/tarry/worker"
)

func TestAnOfferSaysWhichModelsAlign(t *testing.T) {
	pairs := []worker.Pair{{Source: "en", Target: "de"}}
	want := []worker.Model{{Name: "aligns", Pairs: pairs, Aligns: true}, {Name: "does not", Pairs: pairs}}
	got, err := Offer(Ready(worker.Offer{Slots: 1, Models: want}))
	if err != nil || !cmp.Equal(got.Models, want) {
		t.Errorf("error %v, difference:\n%s", err, cmp.Diff(want, got.Models))
	}
}

func TestServeCarriesTheRequestForAlignmentsAndTheWholeResult(t *testing.T) {
	want := worker.Result{
		Text: "rotes Haus", Warnings: []string{"unsure", "short"}, WarningCodes: []string{"low_confidence", "omission"},
		Alignments: []worker.Alignment{{SourceEnd: 3, TargetEnd: 5}, {SourceStart: 4, SourceEnd: 9, TargetStart: 6, TargetEnd: 10}},
	}
	p := startServe(t, func(_ context.Context, b *worker.Batch) error {
		if !b.Items[0].Align {
			t.Error("the item does not ask for alignments")
		}
		return b.Answer(0, want)
	})
	p.send(`{"batch":{"id":1,"items":[{"text":"red house","align":true}]}}`)
	if diff := cmp.Diff(want, Result(p.next().GetResult())); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
