package request

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/worker"
)

// A Catalog knows which model serves which languages. It is safe for concurrent use
// after its first Update.
type Catalog struct {
	// WorkersDue is until when a request that finds no engine at all is told to try again.
	WorkersDue time.Time

	current atomic.Pointer[table]
}

// A table is one state of a catalog. A multilingual model gives it tens of thousands of legs.
type table struct {
	// into has the legs for each broad target, in the order of preference: by engine, then by model.
	into   map[lang.Tag][]*leg
	models map[string]bool
	pairs  func() []*tarryv1.LanguagePair // made once, when first needed

	workersDue time.Time
}

// A leg is one model's way from one language to another.
type leg struct {
	model          string
	worker.Pair    // in the engine's spelling
	source, target lang.Tag
	alphabet       *text.Alphabet
}

// Update replaces the catalog with what the engines offer, or last offered.
func (c *Catalog) Update(engines []worker.Status) {
	t := &table{into: make(map[lang.Tag][]*leg), models: make(map[string]bool), workersDue: c.WorkersDue}
	t.pairs = sync.OnceValue(t.list)
	tags := make(lang.Cache)
	seen := make(map[string][]worker.Pair) // a fleet has many engines that are alike
	for _, e := range engines {
		for _, m := range e.Models {
			if slices.Equal(seen[m.Name], m.Pairs) {
				continue
			}
			seen[m.Name] = m.Pairs
			t.models[m.Name] = true
			alphabet := text.NewAlphabet(m.Alphabet)
			for _, p := range m.Pairs {
				// The pool has refused any offer whose tags do not parse.
				source, _ := tags.Parse(p.Source)
				target, _ := tags.Parse(p.Target)
				t.into[target.Broad()] = append(t.into[target.Broad()], &leg{m.Name, p, source, target, alphabet})
			}
		}
	}
	c.current.Store(t)
}

// Pairs lists what is served, sorted by source and then target. The caller must not change it.
func (c *Catalog) Pairs() []*tarryv1.LanguagePair { return c.current.Load().pairs() }

func (t *table) list() []*tarryv1.LanguagePair {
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
	for target, legs := range t.into {
		direct := map[lang.Tag]bool{target: true}
		for _, l := range legs {
			direct[l.source.Broad()] = true
			add(l.source, l.target, "", l.model)
		}
		seconds := from(legs, lang.English)
		for step := range 2 {
			for _, first := range t.into[lang.English] {
				for _, second := range seconds {
					if !direct[first.source.Broad()] {
						add(first.source, second.target, lang.English.String(), []*leg{first, second}[step].model)
					}
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(pairs), func(a, b *tarryv1.LanguagePair) int {
		return cmp.Or(cmp.Compare(a.GetSource(), b.GetSource()), cmp.Compare(a.GetTarget(), b.GetTarget()))
	})
}

// from returns those of the legs that fit the source.
func from(legs []*leg, source lang.Tag) (fitting []*leg) {
	for _, l := range legs {
		if l.source.Fit(source) != lang.NoFit {
			fitting = append(fitting, l)
		}
	}
	return fitting
}
