package route

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/worker"
)

// A Catalog knows which model serves which languages. It is safe for concurrent use.
type Catalog struct {
	whenEmpty func() *tarryv1.Error
	current   atomic.Pointer[table]
}

// A table is one state of a catalog. A multilingual model gives it tens of thousands of steps.
type table struct {
	// into has the steps for each broad target, in the order of preference: by engine, then by model.
	into      map[lang.Tag][]*Step
	models    map[string]bool
	pairs     func() []*tarryv1.LanguagePair // computed once, when first needed
	whenEmpty func() *tarryv1.Error
}

// A Step is one model's translation from one language to another.
type Step struct {
	Model string
	// Pair has the languages as the engine spells them.
	Pair worker.Pair
	// Traits say how the model is to be sent its sentences.
	Traits text.Traits
	// TakesTerms says that it is to be told each sentence's terms.
	TakesTerms bool

	source, target lang.Tag
	// isProvisional says that no engine has fetched the model yet, so its alphabet is not known.
	isProvisional bool
}

// NewCatalog returns an empty catalog. While it has no model, whenEmpty explains that to requests.
func NewCatalog(whenEmpty func() *tarryv1.Error) *Catalog {
	c := &Catalog{whenEmpty: whenEmpty}
	c.Update(nil)
	return c
}

// Update replaces the catalog with what the engines offer, or last offered.
func (c *Catalog) Update(engines []worker.Status) {
	t := &table{into: make(map[lang.Tag][]*Step), models: make(map[string]bool), whenEmpty: c.whenEmpty}
	t.pairs = sync.OnceValue(t.listPairs)
	tags := make(lang.Cache)
	seen := make(map[string][]worker.Pair) // Many engines may offer the same model.
	known := mergeOffers(engines)
	for _, e := range engines {
		for _, m := range e.Models {
			if slices.Equal(seen[m.Name], m.Pairs) {
				continue
			}
			seen[m.Name] = m.Pairs
			t.models[m.Name] = true
			merged := known[m.Name]
			traits := text.Traits{Alphabet: text.NewAlphabet(merged.Alphabet), Aligns: merged.Aligns}
			for _, p := range m.Pairs {
				// The pool has refused any offer whose tags do not parse.
				source, _ := tags.Parse(p.Source)
				target, _ := tags.Parse(p.Target)
				traits.IsFromEnglish, traits.IsIntoEnglish = source.Broad() == lang.English, target.Broad() == lang.English
				step := &Step{
					Model: m.Name, Pair: p, Traits: traits, TakesTerms: merged.TakesTerms,
					source: source, target: target, isProvisional: merged.Missing,
				}
				t.into[target.Broad()] = append(t.into[target.Broad()], step)
			}
		}
	}
	c.current.Store(t)
}

// mergeOffers returns what holds of each model, by name, whichever engine takes a sentence.
// Only an engine that has fetched a model knows its alphabet.
func mergeOffers(engines []worker.Status) map[string]worker.Model {
	models := make(map[string]worker.Model)
	for _, e := range engines {
		for _, m := range e.Models {
			merged, isKnown := models[m.Name]
			aligns := m.Aligns && (!isKnown || merged.Aligns)
			takesTerms := m.TakesTerms || merged.TakesTerms // An engine that does not take terms ignores them.
			if !isKnown || merged.Missing {
				merged = m
			}
			merged.Aligns, merged.TakesTerms = aligns, takesTerms
			models[m.Name] = merged
		}
	}
	return models
}

// Fetched returns a step as it is now, if its model has been fetched since the step was found. Otherwise it returns nil.
func (c *Catalog) Fetched(old *Step) *Step {
	if !old.isProvisional {
		return nil
	}
	for _, s := range c.current.Load().into[old.target.Broad()] {
		if s.Model == old.Model && s.Pair == old.Pair && !s.isProvisional {
			return s
		}
	}
	return nil
}

// IsEmpty reports whether the catalog has no model.
func (c *Catalog) IsEmpty() bool { return len(c.current.Load().models) == 0 }

// Pairs lists what is served, sorted by source and then target. The caller must not change it.
func (c *Catalog) Pairs() []*tarryv1.LanguagePair { return c.current.Load().pairs() }

func (t *table) listPairs() []*tarryv1.LanguagePair {
	pairs := make(map[[2]lang.Tag]*tarryv1.LanguagePair)
	add := func(source, target lang.Tag, via, model string) {
		key := [2]lang.Tag{source, target}
		if pairs[key] == nil {
			pairs[key] = &tarryv1.LanguagePair{Source: source.String(), Target: target.String(), Via: via}
		}
		if p := pairs[key]; !slices.Contains(p.GetModels(), model) {
			p.Models = append(p.Models, model)
		}
	}
	for target, steps := range t.into {
		isDirect := map[lang.Tag]bool{target: true}
		for _, s := range steps {
			isDirect[s.source.Broad()] = true
			add(s.source, s.target, "", s.Model)
		}
		// A pivot lists the models of its first step, and then those of its second.
		seconds := stepsFrom(steps, lang.English)
		for i := range 2 {
			for _, first := range t.into[lang.English] {
				for _, second := range seconds {
					if !isDirect[first.source.Broad()] {
						add(first.source, second.target, lang.English.String(), []*Step{first, second}[i].Model)
					}
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(pairs), func(a, b *tarryv1.LanguagePair) int {
		return cmp.Or(cmp.Compare(a.GetSource(), b.GetSource()), cmp.Compare(a.GetTarget(), b.GetTarget()))
	})
}

// stepsFrom returns those of the steps that fit the source.
func stepsFrom(steps []*Step, source lang.Tag) (fitting []*Step) {
	for _, s := range steps {
		if s.source.Fit(source) != lang.NoFit {
			fitting = append(fitting, s)
		}
	}
	return fitting
}
