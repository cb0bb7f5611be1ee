package request

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/worker"
)

// A Catalog knows which model serves which languages. It is safe for concurrent use
// after its first Update.
type Catalog struct {
	current atomic.Pointer[routes]
}

// routes are in the order of preference: by engine, then by model.
type routes []route

// A route is one model's way from one language to another.
type route struct {
	model string // empty if the text is in the target language already
	worker.Pair
	source, target lang.Tag
}

// A wish is a request's choice of route, in the client's spelling.
type wish struct{ source, target, model string }

// Update replaces the catalog with what the engines offer, or last offered.
func (c *Catalog) Update(engines []worker.Status) {
	var all routes
	for _, e := range engines {
		for _, m := range e.Models {
			for _, p := range m.Pairs {
				// The pool has refused any offer whose tags do not parse.
				source, _ := lang.Parse(p.Source)
				target, _ := lang.Parse(p.Target)
				if r := (route{m.Name, p, source, target}); !slices.Contains(all, r) {
					all = append(all, r)
				}
			}
		}
	}
	c.current.Store(&all)
}

// Pairs lists what is served, sorted by source and then target.
func (c *Catalog) Pairs() []*tarryv1.LanguagePair { return c.current.Load().pairs() }

func (rs routes) pairs() []*tarryv1.LanguagePair {
	sorted := slices.SortedStableFunc(slices.Values(rs), func(a, b route) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target))
	})
	var pairs []*tarryv1.LanguagePair
	for i, r := range sorted {
		if i == 0 || r.Pair != sorted[i-1].Pair {
			pairs = append(pairs, &tarryv1.LanguagePair{Source: r.Source, Target: r.Target})
		}
		last := pairs[len(pairs)-1]
		last.Models = append(last.Models, r.model)
	}
	return pairs
}

// String lists the pairs for an error message.
func (rs routes) String() string {
	var names []string
	for _, p := range rs.pairs() {
		names = append(names, p.GetSource()+" to "+p.GetTarget())
	}
	return strings.Join(names, ", ")
}

func (rs routes) where(keep func(route) bool) routes {
	return slices.DeleteFunc(slices.Clone(rs), func(r route) bool { return !keep(r) })
}

// find returns the route that fits the wish best.
func (rs routes) find(w wish) (route, *tarryv1.Error) {
	if w.target == "" {
		return route{}, invalid("target is required; served: %v", rs)
	}
	target, err := lang.Parse(w.target)
	if err != nil {
		return route{}, invalid("target: %v", err)
	}
	if w.model != "" {
		if rs = rs.where(func(r route) bool { return r.model == w.model }); len(rs) == 0 {
			return route{}, invalid("no model is called %.100q; ListLanguages names those served", w.model)
		}
	}
	into := rs.where(func(r route) bool { return r.target.Fit(target) != lang.NoFit })

	var source lang.Tag
	switch {
	case strings.EqualFold(w.source, "auto"):
		return route{}, unsupported("this server does not detect languages; name the source; served: %v", rs)
	case w.source != "":
		if source, err = lang.Parse(w.source); err != nil {
			return route{}, invalid("source: %v", err)
		}
	case len(into) == 0:
		return route{}, unsupported("nothing translates into %s; served: %v", w.target, rs)
	case slices.ContainsFunc(into, func(r route) bool { return r.source.Fit(into[0].source) == lang.NoFit }):
		return route{}, invalid("source is required, as several are served: %v", into)
	default:
		source = into[0].source
	}

	fitting := into.where(func(r route) bool { return r.source.Fit(source) != lang.NoFit })
	switch {
	case source == target, len(fitting) == 0 && source.Fit(target) != lang.NoFit:
		return route{Pair: worker.Pair{Source: cmp.Or(w.source, w.target), Target: w.target}}, nil
	case len(fitting) == 0:
		return route{}, unsupported("nothing translates %s to %s; served: %v", w.source, w.target, rs)
	}
	return slices.MaxFunc(fitting, func(a, b route) int {
		return cmp.Or(
			cmp.Compare(a.target.Fit(target), b.target.Fit(target)),
			cmp.Compare(a.source.Fit(source), b.source.Fit(source)))
	}), nil
}

// A router remembers its last answer, since a stream's requests mostly share a route.
type router struct {
	catalog *Catalog

	routes *routes
	wish   wish
	route  route
}

func (r *router) find(w wish) (route, *tarryv1.Error) {
	current := r.catalog.current.Load()
	if r.routes != current || r.wish != w {
		found, failed := current.find(w)
		if failed != nil {
			return route{}, failed
		}
		r.routes, r.wish, r.route = current, w, found
	}
	return r.route, nil
}
