// Package route chooses the models for a request's languages: one that translates directly, or
// two that pivot through English. It also detects a source language that a request leaves open.
package route

import (
	"cmp"
	"slices"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/server/internal/failure"
)

// A Query is a request's languages and model, as the client spelled them.
type Query struct{ Source, Target, Model string }

// A Route says how a text gets into its target language. It never changes, so requests share it.
type Route struct {
	// Source, Target and Model are for the reply.
	Source, Target, Model string
	// Steps has one step, or two for a pivot, or none if the text is in the target language already.
	Steps []*Step
	// IsSameLanguage says that the source is the target's own language.
	IsSameLanguage bool
	// Confidence is the probability that a detected source is right, or zero if it was not detected.
	Confidence float32

	// candidates, if it is set, has the possible sources, and nothing else is known yet.
	candidates []lang.Tag
}

// NeedsDetection reports whether the route must be completed by [Router.Detect].
func (r *Route) NeedsDetection() bool { return r.candidates != nil }

// IsContradictedBy reports whether some prose is plainly not in the route's source language. The route must have a step.
func (r *Route) IsContradictedBy(prose string) bool {
	return lang.Contradicts(prose, r.Steps[0].source)
}

// A Router finds routes for one stream. It remembers its last answer, since a stream's requests
// mostly share a route. It is not safe for concurrent use.
type Router struct {
	Catalog *Catalog

	table *table
	query Query
	route *Route
}

// Find returns the route that fits the query best.
func (r *Router) Find(q Query) (*Route, *tarryv1.Error) {
	current := r.Catalog.current.Load()
	if r.table != current || r.query != q {
		found, failed := current.find(q)
		if failed != nil {
			return nil, failed
		}
		r.table, r.query, r.route = current, q, found
	}
	return r.route, nil
}

// Detect completes the route that Find has just returned, from a sample of the text. Even with
// a failure, it returns a route that names the detected language.
func (r *Router) Detect(sample string) (*Route, *tarryv1.Error) {
	q := r.query
	source, confidence := lang.Guess(sample, r.route.candidates)
	q.Source = source.String()
	found, failed := r.table.find(q)
	if failed != nil {
		failed = failure.TextSpecific(failure.Unsupported("the text seems to be in %s, and %s", q.Source, failed.GetMessage()))
		found = &Route{Source: q.Source}
	}
	found.Confidence = float32(confidence)
	return found, failed
}

func (t *table) find(q Query) (*Route, *tarryv1.Error) {
	if q.Target == "" {
		return nil, failure.Invalid("target is required; %s", t.describePairs(""))
	}
	target, err := lang.Parse(q.Target)
	if err != nil {
		return nil, failure.Invalid("target: %v", err)
	}
	if q.Model != "" && !t.models[q.Model] {
		return nil, t.unknownModel(q.Model)
	}

	if !lang.IsUnknown(q.Source) {
		source, err := lang.Parse(q.Source)
		if err != nil {
			return nil, failure.Invalid("source: %v", err)
		}
		return t.between(source, target, q)
	}
	sources := t.sources(target, q.Model)
	switch {
	case len(sources) == 0:
		return nil, t.notServed("into "+q.Target, lang.English, target, q.Model)
	case len(sources) == 1 && q.Source == "":
		return t.between(sources[0], target, q)
	}
	return &Route{candidates: lang.Candidates(sources, target)}, nil
}

// between returns the route for a query whose source is known.
func (t *table) between(source, target lang.Tag, q Query) (*Route, *tarryv1.Error) {
	steps := t.steps(source, target, q.Model)
	if steps != nil && source != target {
		first, last := steps[0], steps[len(steps)-1]
		r := &Route{Source: first.source.String(), Target: last.target.String(), Model: first.Model, Steps: steps}
		if len(steps) > 1 {
			r.Model += " + " + last.Model
		}
		return r, nil
	}
	if source.Fit(target) != lang.NoFit {
		return &Route{Source: cmp.Or(q.Source, q.Target), Target: q.Target, IsSameLanguage: true}, nil
	}
	return nil, t.notServed(q.Source+" to "+q.Target, source, target, q.Model)
}

// steps returns a direct step, or else two through English, or nil. If a model is named, one of them uses it.
func (t *table) steps(source, target lang.Tag, model string) []*Step {
	if direct := t.bestStep(source, target, model); direct != nil {
		return []*Step{direct}
	}
	if source.Broad() == lang.English || target.Broad() == lang.English || source.Fit(target) != lang.NoFit {
		return nil
	}
	for _, models := range [][2]string{{model, model}, {"", model}, {model, ""}} {
		first, second := t.bestStep(source, lang.English, models[0]), t.bestStep(lang.English, target, models[1])
		if first != nil && second != nil {
			return []*Step{first, second}
		}
	}
	return nil
}

func (t *table) bestStep(source, target lang.Tag, model string) *Step {
	steps := stepsFrom(t.into[target.Broad()], source)
	steps = slices.DeleteFunc(steps, func(s *Step) bool { return model != "" && s.Model != model })
	if len(steps) == 0 {
		return nil
	}
	return slices.MaxFunc(steps, func(a, b *Step) int {
		return cmp.Or(
			cmp.Compare(a.target.Fit(target), b.target.Fit(target)),
			cmp.Compare(a.source.Fit(source), b.source.Fit(source)))
	})
}

// sources returns the languages that have a route into the target. Of a language's regional
// variants, it returns only one.
func (t *table) sources(target lang.Tag, model string) (sources []lang.Tag) {
	seen := make(map[lang.Tag]bool)
	for _, s := range slices.Concat(t.into[target.Broad()], t.into[lang.English]) {
		if !seen[s.source.Broad()] && t.steps(s.source, target, model) != nil {
			seen[s.source.Broad()] = true
			sources = append(sources, s.source)
		}
	}
	return sources
}
