package request

import (
	"cmp"
	"slices"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/lang"
)

// A wish is a request's choice of route, in the client's spelling.
type wish struct{ source, target, model string }

// A route is a request's way into its target. It never changes, so requests share it.
type route struct {
	source, target, model string // for the reply
	// legs are one, or two for a pivot, or none if the text is in the target language already.
	legs []*leg
	// undetected, instead of all that, has the sources that the text might be in.
	undetected []lang.Tag
}

func routeOf(legs ...*leg) *route {
	first, last := legs[0], legs[len(legs)-1]
	r := &route{source: first.source.String(), target: last.target.String(), model: first.model, legs: legs}
	if len(legs) > 1 {
		r.model += " + " + last.model
	}
	return r
}

// find returns the route that fits the wish best.
func (t *table) find(w wish) (*route, *tarryv1.Error) {
	if w.target == "" {
		return nil, invalid("target is required; %s", t.served(""))
	}
	target, err := lang.Parse(w.target)
	if err != nil {
		return nil, invalid("target: %v", err)
	}
	if w.model != "" && !t.models[w.model] {
		return nil, invalid("no model is called %.100q; ListLanguages names those served", w.model)
	}

	var source lang.Tag
	if w.source != "" && !lang.IsAuto(w.source) {
		if source, err = lang.Parse(w.source); err != nil {
			return nil, invalid("source: %v", err)
		}
	} else if sources := t.sources(target, w.model); len(sources) == 0 {
		return nil, t.lacks("into "+w.target, lang.English, target, w.model)
	} else if source = sources[0]; len(sources) > 1 || w.source != "" {
		return &route{undetected: sources}, nil
	}

	var legs []*leg
	if source != target {
		legs = t.legs(source, target, w.model)
	}
	switch {
	case legs != nil:
		return routeOf(legs...), nil
	case source.Fit(target) != lang.NoFit:
		return &route{source: cmp.Or(w.source, w.target), target: w.target}, nil
	}
	return nil, t.lacks(w.source+" to "+w.target, source, target, w.model)
}

// legs returns the best way that uses the model, if one is named: direct, or else through English.
func (t *table) legs(source, target lang.Tag, model string) []*leg {
	if direct := t.best(source, target, model); direct != nil {
		return []*leg{direct}
	}
	if source.Broad() == lang.English || target.Broad() == lang.English || source.Fit(target) != lang.NoFit {
		return nil
	}
	for _, models := range [][2]string{{model, model}, {"", model}, {model, ""}} {
		first, second := t.best(source, lang.English, models[0]), t.best(lang.English, target, models[1])
		if first != nil && second != nil {
			return []*leg{first, second}
		}
	}
	return nil
}

func (t *table) best(source, target lang.Tag, model string) *leg {
	legs := slices.DeleteFunc(from(t.into[target.Broad()], source), func(l *leg) bool { return model != "" && l.model != model })
	if len(legs) == 0 {
		return nil
	}
	return slices.MaxFunc(legs, func(a, b *leg) int {
		return cmp.Or(
			cmp.Compare(a.target.Fit(target), b.target.Fit(target)),
			cmp.Compare(a.source.Fit(source), b.source.Fit(source)))
	})
}

// sources returns the languages that have a way into the target, each in one of its regions.
func (t *table) sources(target lang.Tag, model string) (sources []lang.Tag) {
	seen := make(map[lang.Tag]bool)
	for _, l := range slices.Concat(t.into[target.Broad()], t.into[lang.English]) {
		if !seen[l.source.Broad()] && t.legs(l.source, target, model) != nil {
			seen[l.source.Broad()], sources = true, append(sources, l.source)
		}
	}
	return sources
}

// A router remembers its last answer, since a stream's requests mostly share a route.
type router struct {
	catalog *Catalog

	table *table
	wish  wish
	route *route
}

func (r *router) find(w wish) (*route, *tarryv1.Error) {
	current := r.catalog.current.Load()
	if r.table != current || r.wish != w {
		found, failed := current.find(w)
		if failed != nil {
			return nil, failed
		}
		r.table, r.wish, r.route = current, w, found
	}
	return r.route, nil
}

// detect completes the route that find has just returned, from a sample of the text. Even
// with a failure, the route has the language that was detected.
func (r *router) detect(sample string) (*route, *tarryv1.Error) {
	w := r.wish
	w.source = lang.Detect(sample, r.route.undetected).String()
	found, failed := r.table.find(w)
	if failed != nil {
		failed = unsupported("the text seems to be in %s, and %s", w.source, failed.GetMessage())
		failed.TextSpecific = true
		return &route{source: w.source}, failed
	}
	return found, nil
}
