package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/pipeline"
)

// An origin is all that an output depends on, apart from its input file and its target.
type origin struct {
	// Settings are those of the job that say how to read the input.
	Settings string `json:"settings"`
	// Source is the language that was used.
	Source string `json:"source"`
	// Models are all those that the job uses for the pair. Each run accepts the translations of
	// any, so that a quick run keeps those of a careful one.
	Models []string `json:"models"`
	// Terms is a digest of the glossaries.
	Terms string `json:"terms,omitempty"`
	// Copied says that the file is not translated. It then has only Settings.
	Copied bool `json:"copied,omitempty"`
}

// A route is how a run translates from one language into another.
type route struct {
	origin origin
	target string
	model  string
	terms  terms
	// failure is set once a sentence has failed in a way that all others would.
	failure atomic.Pointer[client.Error]
}

// A router finds the routes of one run, from what was served at its start. One goroutine at a time uses it.
type router struct {
	spec     *jobspec.Job
	model    string // the one that the run asks for
	settings string
	detector pipeline.Detector
	pairs    map[string][]*tarryv1.LanguagePair // by the job's target
	terms    map[string]terms                   // likewise
	tags     lang.Cache
	routes   map[[2]string]*route // by source and target
}

func newRouter(ctx context.Context, c *client.Client, spec *jobspec.Job, model string) (*router, error) {
	pairs, err := awaitLanguages(ctx, c, spec.Targets[0])
	if err != nil {
		return nil, err
	}
	detector, err := pipeline.NewDetector(ctx, c, spec.Source)
	if err != nil {
		return nil, err
	}
	terms, err := loadTerms(ctx, c, spec)
	if err != nil {
		return nil, err
	}
	r := &router{
		spec: spec, model: model, settings: settingsOf(spec), detector: detector, terms: terms,
		pairs: make(map[string][]*tarryv1.LanguagePair), tags: make(lang.Cache), routes: make(map[[2]string]*route),
	}
	for _, target := range spec.Targets {
		for _, pair := range pairs {
			if r.fit(pair.GetTarget(), target) != lang.NoFit {
				r.pairs[target] = append(r.pairs[target], pair)
			}
		}
	}
	return r, nil
}

// awaitLanguages lists the pairs that are served. A server that has just started may have none
// yet, so it then waits for a worker for as long as a request does.
func awaitLanguages(ctx context.Context, c *client.Client, target string) ([]*tarryv1.LanguagePair, error) {
	pairs, err := c.Languages(ctx)
	if err != nil || len(pairs) > 0 {
		return pairs, err
	}
	// If this fails, so will the run's sentences, and they report it.
	_, _ = c.Translate(ctx, client.Request{Target: target})
	return c.Languages(ctx)
}

// formatsRevision must rise when a release reads any format differently, or gains one. The next
// run then makes every output again, from the sentences that it remembers.
const formatsRevision = 2

func settingsOf(spec *jobspec.Job) string {
	var encoding string
	if spec.Read.Encoding != nil {
		encoding, _ = htmlindex.Name(spec.Read.Encoding) // It has come from this index.
	}
	return fmt.Sprintf("revision=%d source=%s format=%s encoding=%s lines=%t",
		formatsRevision, spec.Source, string(spec.Read.Format), encoding, spec.Read.Lines)
}

func (r *router) fit(served, wanted string) lang.Fit {
	servedTag, _ := r.tags.Parse(served)
	wantedTag, _ := r.tags.Parse(wanted) // One that is empty or "auto" fits none.
	return servedTag.Fit(wantedTag)
}

// serves reports whether the run can translate into a target, or needs no model for it.
func (r *router) serves(target string) bool {
	return r.fit(target, r.spec.Source) != lang.NoFit || slices.ContainsFunc(r.pairs[target], func(p *tarryv1.LanguagePair) bool {
		return r.hasModel(p) && (lang.IsUnknown(r.spec.Source) || r.fit(p.GetSource(), r.spec.Source) != lang.NoFit)
	})
}

// fixedSource returns the source of all files for a target, or "" if each file's must be detected.
func (r *router) fixedSource(target string) (source string) {
	if lang.IsAuto(r.spec.Source) {
		return ""
	}
	if r.spec.Source != "" {
		return r.spec.Source
	}
	for _, pair := range r.pairs[target] {
		switch {
		case !r.hasModel(pair):
		case source == "":
			source = pair.GetSource()
		case r.fit(source, pair.GetSource()) == lang.NoFit:
			return ""
		}
	}
	return source
}

func (r *router) hasModel(pair *tarryv1.LanguagePair) bool {
	return r.model == "" || slices.Contains(pair.GetModels(), r.model)
}

// find returns the route of a file, given a sample of its text.
func (r *router) find(target, sample string) (*route, error) {
	if source := r.fixedSource(target); source != "" {
		return r.between(source, target), nil
	}
	source, _, err := r.detector.Detect(client.Request{Source: r.spec.Source, Target: target, Model: r.model}, sample)
	if err != nil {
		return nil, err
	}
	return r.between(source, target), nil
}

// between returns a route even for languages that are not served, and leaves it to the server to refuse them.
func (r *router) between(source, target string) *route {
	if tag, err := r.tags.Parse(source); err == nil {
		source = tag.String()
	}
	key := [2]string{source, target}
	if r.routes[key] == nil {
		first := r.firstModel(source, target)
		found := &route{target: target, model: cmp.Or(r.model, first), terms: r.terms[target]}
		found.origin = origin{Settings: r.settings, Source: source, Terms: found.terms.digest()}
		for _, model := range r.spec.Models() {
			found.origin.Models = append(found.origin.Models, cmp.Or(model, first))
		}
		r.routes[key] = found
	}
	return r.routes[key]
}

// firstModel returns the model of a request that names none, or "" if the pair is not served.
// For a pivot it has the models of both steps.
func (r *router) firstModel(source, target string) string {
	pairs := slices.DeleteFunc(slices.Clone(r.pairs[target]), func(p *tarryv1.LanguagePair) bool {
		return r.fit(p.GetSource(), source) == lang.NoFit || len(p.GetModels()) == 0
	})
	if len(pairs) == 0 {
		return ""
	}
	best := slices.MaxFunc(pairs, func(a, b *tarryv1.LanguagePair) int {
		return cmp.Or(
			cmp.Compare(r.fit(a.GetTarget(), target), r.fit(b.GetTarget(), target)),
			cmp.Compare(r.fit(a.GetSource(), source), r.fit(b.GetSource(), source)))
	})
	if best.GetVia() != "" {
		return strings.Join(best.GetModels(), " + ")
	}
	return best.GetModels()[0]
}

// isCurrent reports whether an output of the given origin is what the job would make now. What is
// not served just now counts as unchanged, so that an outage leaves finished outputs alone.
func (r *router) isCurrent(o origin, target string) bool {
	if o.Settings == "" { // upgradeMemory has not been able to judge it yet.
		return true
	}
	if o.Settings != r.settings || o.Copied {
		return o.Settings == r.settings
	}
	now := r.between(o.Source, target).origin
	isServed := !slices.Contains(now.Models, "") // See firstModel.
	return !isServed || o.Terms == now.Terms && slices.Equal(o.Models, now.Models)
}
