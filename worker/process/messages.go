package process

import (
	"errors"
	"fmt"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	"github.com/tarry/tarry/worker"
)

func batchInput(id uint32, b *worker.Batch) *enginev1.Input {
	items := make([]*enginev1.Item, len(b.Items))
	for i, item := range b.Items {
		items[i] = &enginev1.Item{Source: item.Source, Target: item.Target, Text: item.Text}
	}
	batch := &enginev1.Batch{Id: id, Model: b.Model, Urgent: b.Urgent, Items: items}
	return &enginev1.Input{Kind: &enginev1.Input_Batch{Batch: batch}}
}

func cancelInput(id uint32, item int) *enginev1.Input {
	cancel := &enginev1.Cancel{Batch: id, Item: uint32(item)}
	return &enginev1.Input{Kind: &enginev1.Input_Cancel{Cancel: cancel}}
}

// maxLanguages bounds a list whose pairs are its square.
const maxLanguages = 512

func offerOf(ready *enginev1.Ready) (worker.Offer, error) {
	offer := worker.Offer{
		Slots:                 int(ready.GetSlots()),
		ExpressSlots:          int(ready.GetExpressSlots()),
		BatchSentences:        int(ready.GetBatchSentences()),
		PatientBatchSentences: int(ready.GetPatientBatchSentences()),
		BatchBytes:            int(ready.GetBatchBytes()),
	}
	for _, m := range ready.GetModels() {
		model := worker.Model{Name: m.GetName(), Alphabet: m.GetAlphabet()}
		for _, p := range m.GetPairs() {
			model.Pairs = append(model.Pairs, worker.Pair{Source: p.GetSource(), Target: p.GetTarget()})
		}
		if len(m.GetLanguages()) > maxLanguages {
			return offer, fmt.Errorf("its model %q has more than %d languages", model.Name, maxLanguages)
		}
		for _, source := range m.GetLanguages() {
			for _, target := range m.GetLanguages() {
				if source != target {
					model.Pairs = append(model.Pairs, worker.Pair{Source: source, Target: target})
				}
			}
		}
		offer.Models = append(offer.Models, model)
	}
	return offer, nil
}

func resultOf(result *enginev1.Result) worker.Result {
	if why := result.GetError(); why != "" {
		return worker.Result{Err: errors.New(why)}
	}
	return worker.Result{Text: result.GetText(), Warnings: result.GetWarnings()}
}
