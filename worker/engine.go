package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarry/tarry/internal/lang"
)

// An Engine translates batches of sentences. A [Pool] runs it, and runs it again
// when it fails.
type Engine interface {
	// Name identifies the engine in logs and in the server's status.
	Name() string

	// Run starts the engine, calls ready once when it can take batches, and blocks
	// until ctx ends or the engine dies. It returns the cause of death, and leaves
	// nothing running. Calls never overlap.
	Run(ctx context.Context, ready func(Offer)) error
}

// A ConfigError says that an engine cannot work until a person mends something, such as a revoked key.
// If the error of [Engine.Run] or [Offer.Translate] wraps one, the engine is restarted as ever. But
// sentences that have no other engine fail at once, and do not wait out [Config.EngineWait].
type ConfigError struct {
	// Reason is shown to their clients.
	Reason string
}

func (e *ConfigError) Error() string { return e.Reason }

// An Offer is what a running engine can do.
type Offer struct {
	// Slots is how many batches the engine runs at once. At least 1.
	Slots int
	// ExpressSlots is how many urgent batches it runs on top of those. They are
	// offered urgent work first.
	ExpressSlots int
	// ReservedSlots is how many batches of patience 0 or less it runs on top of both.
	// They take a sentence only when it is next in the order, so that it need not wait for a
	// slot behind patient work. An engine that offers any may pause a batch while it has
	// a less patient item, and that time does not count toward [Config.BatchTimeout].
	ReservedSlots int
	// BatchSentences is the most sentences that it wants in a batch. Zero means 32.
	BatchSentences int
	// PatientBatchSentences, if it is larger, is the most that it wants in a batch that is
	// led by a sentence at least that patient, from a queue that has as many for each slot.
	PatientBatchSentences int
	// BatchBytes is the largest batch that it wants, as sentences times the longest
	// text's bytes. Zero means 16 KiB. A sentence that is larger comes alone.
	BatchBytes int
	// Models is what it translates. At least one.
	Models []Model
	// Backend names the library that computes, and Kernel the instructions that it uses.
	// Both are optional, and only shown in the server's status.
	Backend, Kernel string

	// Translate answers every item of the batch, each as it finishes, and returns
	// nil. Each slot calls it from its own goroutine. It must return promptly when
	// ctx ends.
	//
	// An error, a panic or an unanswered item means that the engine is broken: it
	// is restarted, and what it had not answered goes back to the queue. To refuse
	// one sentence, answer it with [Result.Err].
	Translate func(ctx context.Context, batch *Batch) error

	// Fetch gets a model that is [Model.Missing], and returns it as it is offered from then on.
	// It is required if there is such a model, and is called once a sentence waits for it. It
	// holds no slot and has no time limit, but must return promptly when ctx ends. Calls for
	// different models may overlap.
	//
	// An error does not mean that the engine is broken. The model's sentences fail with its
	// text, unless another engine has the model or is still fetching it.
	Fetch func(ctx context.Context, model string) (Model, error)
}

// A Model is one translation model. Engines that give the same name share its work.
type Model struct {
	Name  string
	Pairs []Pair
	// Alphabet is every character that the model can read, or empty if it reads all. A word
	// with any other is replaced with a placeholder, and so comes back as it was.
	Alphabet string
	// Aligns says that the model heeds [Item.Align]. It is then sent sentences without their tags.
	Aligns bool
	// TakesTerms says that the model heeds [Item.Glossary]. If a translation lacks a term all the
	// same, the server asks again in the ways that work for any model.
	TakesTerms bool
	// Missing says that the model must be fetched first. The engine gets no batch for it
	// until [Offer.Fetch] has succeeded.
	Missing bool
}

// A Pair is one direction of translation, as BCP 47 tags.
type Pair struct {
	Source, Target string
}

const (
	defaultBatchSentences = 32
	defaultBatchBytes     = 16 << 10

	// maxSlots bounds the goroutines that one engine can ask for.
	maxSlots = 4096
)

func (o Offer) allSlots() int { return o.Slots + o.ExpressSlots + o.ReservedSlots }

func (o Offer) validate(hasTranslate bool) error {
	switch {
	case o.Slots < 1 || o.ExpressSlots < 0 || o.ReservedSlots < 0 || o.allSlots() > maxSlots:
		return fmt.Errorf("it offers %d slots, %d express slots and %d reserved slots; it needs 1 to %d",
			o.Slots, o.ExpressSlots, o.ReservedSlots, maxSlots)
	case o.BatchSentences < 0 || o.PatientBatchSentences < 0 || o.BatchBytes < 0:
		return errors.New("it offers a negative batch size")
	case len(o.Models) == 0:
		return errors.New("it offers no model")
	case !hasTranslate:
		return errors.New("it offers no Translate function")
	}
	for _, m := range o.Models {
		if err := m.validate(); err != nil {
			return err
		}
		if m.Missing && o.Fetch == nil {
			return fmt.Errorf("its model %q is missing, and it offers no Fetch function", m.Name)
		}
	}
	return nil
}

func (m Model) validate() error {
	if m.Name == "" || len(m.Pairs) == 0 {
		return fmt.Errorf("its model %q needs a name and at least one language pair", m.Name)
	}
	tags := make(lang.Cache)
	for _, p := range m.Pairs {
		for _, code := range []string{p.Source, p.Target} {
			if _, err := tags.Parse(code); err != nil {
				return fmt.Errorf("its model %q: %w", m.Name, err)
			}
		}
	}
	return nil
}

func modelNames(models []Model) []string {
	names := make([]string, len(models))
	for i, m := range models {
		names[i] = m.Name
	}
	return names
}
