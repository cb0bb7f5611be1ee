// Package wire converts between package worker's types and the engine protocol's messages.
//
// The parent's side reads an engine's offer with [Offer], sends it [Items], and reads each
// [Result]. The child's side has the inverses: [Ready], [Batch] and [Answer]. [Serve] is the
// whole of the child's side, for any [worker.Engine].
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	"github.com/tarry/tarry/worker"
)

// maxLanguages bounds a model's list of languages, because it expands to every pair of them.
const maxLanguages = 512

// Offer returns what the message offers, without a Translate function.
func Offer(ready *enginev1.Ready) (worker.Offer, error) {
	offer := worker.Offer{
		Slots:                 int(ready.GetSlots()),
		ExpressSlots:          int(ready.GetExpressSlots()),
		ReservedSlots:         int(ready.GetReservedSlots()),
		BatchSentences:        int(ready.GetBatchSentences()),
		PatientBatchSentences: int(ready.GetPatientBatchSentences()),
		BatchBytes:            int(ready.GetBatchBytes()),
		Backend:               ready.GetBackend(),
		Kernel:                ready.GetKernel(),
	}
	for _, m := range ready.GetModels() {
		model := worker.Model{Name: m.GetName(), Alphabet: m.GetAlphabet(), Aligns: m.GetAligns(), Missing: m.GetMissing()}
		model.TakesTerms = m.GetTakesTerms()
		for _, p := range m.GetPairs() {
			model.Pairs = append(model.Pairs, worker.Pair{Source: p.GetSource(), Target: p.GetTarget()})
		}
		if len(m.GetLanguages()) > maxLanguages {
			return offer, fmt.Errorf("its model %q has more than %d languages", model.Name, maxLanguages)
		}
		model.Pairs = append(model.Pairs, pairsAmong(m.GetLanguages())...)
		offer.Models = append(offer.Models, model)
	}
	return offer, nil
}

func pairsAmong(languages []string) (pairs []worker.Pair) {
	for _, source := range languages {
		for _, target := range languages {
			if source != target {
				pairs = append(pairs, worker.Pair{Source: source, Target: target})
			}
		}
	}
	return pairs
}

// Ready is the inverse of [Offer].
func Ready(offer worker.Offer) *enginev1.Ready {
	ready := &enginev1.Ready{
		Slots:                 uint32(offer.Slots),
		ExpressSlots:          uint32(offer.ExpressSlots),
		ReservedSlots:         uint32(offer.ReservedSlots),
		BatchSentences:        uint32(offer.BatchSentences),
		PatientBatchSentences: uint32(offer.PatientBatchSentences),
		BatchBytes:            uint32(offer.BatchBytes),
		Backend:               offer.Backend,
		Kernel:                offer.Kernel,
	}
	for _, m := range offer.Models {
		model := &enginev1.Model{Name: m.Name, Alphabet: m.Alphabet, Aligns: m.Aligns, Missing: m.Missing, Languages: languagesOf(m.Pairs)}
		model.TakesTerms = m.TakesTerms
		if model.Languages == nil {
			for _, p := range m.Pairs {
				model.Pairs = append(model.Pairs, &enginev1.Pair{Source: p.Source, Target: p.Target})
			}
		}
		ready.Models = append(ready.Models, model)
	}
	return ready
}

// languagesOf returns the list that pairsAmong would turn into the pairs, if there is one.
// The pairs of 200 languages would fill a message of a megabyte.
func languagesOf(pairs []worker.Pair) (languages []string) {
	for _, p := range pairs {
		languages = append(languages, p.Source)
	}
	languages = slices.Compact(languages)
	if len(languages) > maxLanguages || !slices.Equal(pairsAmong(languages), pairs) {
		return nil
	}
	return languages
}

// Items returns the messages for a batch's items.
func Items(b *worker.Batch) []*enginev1.Item {
	all := make([]*enginev1.Item, len(b.Items))
	for i, item := range b.Items {
		all[i] = &enginev1.Item{Source: item.Source, Target: item.Target, Text: item.Text, Align: item.Align, Patience: b.Patience[i]}
		for _, t := range item.Glossary.Terms() {
			all[i].Terms = append(all[i].Terms, &enginev1.Term{Source: t.Source, Target: t.Target})
		}
	}
	return all
}

// Glossary returns an item's terms.
func Glossary(item *enginev1.Item) worker.Glossary {
	terms := make([]worker.Term, len(item.GetTerms()))
	for i, t := range item.GetTerms() {
		terms[i] = worker.Term{Source: t.GetSource(), Target: t.GetTarget()}
	}
	return worker.NewGlossary(terms...)
}

// Batch returns the message's batch, and a function that cancels one of its items. Each answer
// goes to onAnswer as a message with the batch's id, on the goroutine that gives it.
func Batch(batch *enginev1.Batch, onAnswer func(*enginev1.Result)) (b *worker.Batch, cancel func(item int)) {
	items := make([]worker.Item, len(batch.GetItems()))
	patience := make([]int32, len(items))
	for i, item := range batch.GetItems() {
		items[i] = worker.Item{Source: item.GetSource(), Target: item.GetTarget(), Text: item.GetText(), Align: item.GetAlign(), Glossary: Glossary(item)}
		patience[i] = Patience(item, batch.GetUrgent())
	}
	return worker.NewBatch(batch.GetModel(), items, patience, func(item int, result worker.Result) {
		answer := Answer(item, result)
		answer.Batch = batch.GetId()
		onAnswer(answer)
	})
}

// Patience returns an item's patience. That of an urgent batch's item is negative, even if
// the sender is of a version that states none.
func Patience(item *enginev1.Item, urgent bool) int32 {
	if urgent {
		return min(item.GetPatience(), -1)
	}
	return item.GetPatience()
}

// Result returns what the message says of its item.
func Result(result *enginev1.Result) worker.Result {
	if reason := result.GetError(); reason != "" {
		return worker.Result{Err: errors.New(reason)}
	}
	r := worker.Result{Text: result.GetText(), Warnings: result.GetWarnings(), WarningCodes: result.GetWarningCodes()}
	for _, a := range result.GetAlignments() {
		r.Alignments = append(r.Alignments, worker.Alignment{
			SourceStart: int(a.GetSourceStart()), SourceEnd: int(a.GetSourceEnd()),
			TargetStart: int(a.GetTargetStart()), TargetEnd: int(a.GetTargetEnd()),
		})
	}
	return r
}

// Answer is the inverse of [Result]. It replaces invalid UTF-8, which no message may hold.
func Answer(item int, result worker.Result) *enginev1.Result {
	valid := func(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
	answer := &enginev1.Result{Item: uint32(item)}
	if result.Err != nil {
		answer.Error = cmp.Or(valid(result.Err.Error()), "the engine gave no reason")
		return answer
	}
	answer.Text = valid(result.Text)
	for _, warning := range result.Warnings {
		answer.Warnings = append(answer.Warnings, valid(warning))
	}
	for _, code := range result.WarningCodes {
		answer.WarningCodes = append(answer.WarningCodes, valid(code))
	}
	for _, a := range result.Alignments {
		answer.Alignments = append(answer.Alignments, &enginev1.Alignment{
			SourceStart: uint32(a.SourceStart), SourceEnd: uint32(a.SourceEnd),
			TargetStart: uint32(a.TargetStart), TargetEnd: uint32(a.TargetEnd),
		})
	}
	return answer
}
