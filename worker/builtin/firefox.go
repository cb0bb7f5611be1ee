package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tarry/tarry/internal/firefox"
)

// Firefox is the name of a [Model] that stands for every model that Firefox translates with. Each is
// fetched when a sentence first needs it, and offered under a name such as "firefox:en-pt".
// Such a name stands for that model alone, or for the two that translate its pair through English.
// Those are fetched during set-up, and stay in memory.
const Firefox = "firefox"

// listLifetime is how long a saved list of Firefox's models spares a start from asking the registry.
const listLifetime = 24 * time.Hour

// isFirefox reports whether a model's name leads to Mozilla's registry. A folder of that name
// is preferred only if it holds a model, because it may as well hold the browser.
func isFirefox(from string) bool {
	return (from == Firefox || strings.HasPrefix(from, firefox.Prefix)) && !looksLikeModel(from)
}

// expandFirefox replaces each name that leads to the registry with the models that it stands for.
func (s *setup) expandFirefox(ctx context.Context) error {
	var expanded []model
	for _, given := range s.models {
		models, err := s.expand(ctx, given)
		if err != nil {
			return err
		}
		for _, m := range models {
			i := slices.IndexFunc(expanded, func(other model) bool { return other.name == m.name })
			switch {
			case i < 0:
				expanded = append(expanded, m)
			case expanded[i].nativeDir != m.nativeDir:
				return fmt.Errorf("two different models are called %s", m.name)
			case m.lazy == nil:
				expanded[i].lazy = nil // A model that is also named by itself stays in memory.
			}
		}
	}
	s.models = expanded
	return nil
}

func (s *setup) expand(ctx context.Context, given model) ([]model, error) {
	switch {
	case !given.fromRegistry:
		return []model{given}, nil
	case given.from == Firefox:
		return s.allFirefox(ctx, given)
	default:
		return s.firefoxPair(ctx, given)
	}
}

// allFirefox returns the models of the cache and of the registry, to be fetched on first use.
func (s *setup) allFirefox(ctx context.Context, given model) ([]model, error) {
	if given.name != given.from {
		return nil, fmt.Errorf("%s is many models, so it cannot be called %s: list it by itself", Firefox, given.name)
	}
	maxAge := listLifetime
	if s.FetchAll {
		maxAge = 0
	}
	known, registryErr, err := s.knownFirefox(ctx, maxAge)
	switch {
	case err != nil:
		return nil, err
	case registryErr != nil && (len(known) == 0 || s.FetchAll):
		return nil, explainRegistry(registryErr)
	case registryErr != nil:
		s.report("Going on with the %d Firefox models that the cache knows of, since %v", len(known), registryErr)
	case len(known) == 0:
		return nil, s.refuseFirefoxOffline("no Firefox model has been fetched", Firefox)
	}
	if s.FetchAll {
		if err := s.fetchAllFirefox(ctx, known); err != nil {
			return nil, err
		}
	}
	models := make([]model, len(known))
	for i, m := range known {
		models[i] = s.firefoxModel(m)
		models[i].lazy = &m
	}
	return models, nil
}

// firefoxPair fetches and returns the one or two models that translate a pair.
func (s *setup) firefoxPair(ctx context.Context, given model) ([]model, error) {
	route, err := s.routeFirefox(ctx, given.from)
	if err != nil {
		return nil, err
	}
	if given.name != given.from && len(route) > 1 {
		return nil, fmt.Errorf("%s is two models, so it cannot be called %s: list it by itself", given.from, given.name)
	}
	var models []model
	for _, m := range route {
		if err := s.fetchFirefoxAhead(ctx, m); err != nil {
			return nil, err
		}
		models = append(models, s.firefoxModel(m))
	}
	if given.name != given.from {
		models[0].name = given.name
	}
	return models, nil
}

// routeFirefox returns the models for a name such as "firefox:de-pt". It asks the registry only
// if the cache lacks them, or if the registry's last list has models that fit the pair better.
func (s *setup) routeFirefox(ctx context.Context, from string) ([]firefox.Model, error) {
	pair, err := parseFirefoxPair(from)
	if err != nil {
		return nil, err
	}
	cached, err := s.cache.firefox().Models()
	if err != nil {
		return nil, s.explainFailure(ctx, err)
	}
	cachedRoute := pair.Route(cached)
	bestRoute := pair.Route(firefox.Union(cached, s.cache.firefox().LastReleased(s.registry)))
	isBest := slices.EqualFunc(cachedRoute, bestRoute, func(a, b firefox.Model) bool { return a.Name == b.Name })
	if cachedRoute != nil && (isBest || s.Offline) {
		return cachedRoute, nil
	}
	if s.Offline {
		return nil, s.refuseFirefoxOffline("the model "+from+" has not been fetched", from)
	}
	known, registryErr, err := s.knownFirefox(ctx, 0)
	route := pair.Route(known)
	switch {
	case err != nil:
		return nil, err
	case registryErr != nil && cachedRoute != nil:
		return cachedRoute, nil
	case registryErr != nil:
		return nil, explainRegistry(registryErr)
	case route != nil:
		return route, nil
	default:
		return nil, fmt.Errorf("no released Firefox model translates %v to %v, directly or through English: "+
			"`tarry models` lists them, and --model takes other kinds", pair.Source, pair.Target)
	}
}

func parseFirefoxPair(from string) (firefox.Pair, error) {
	pair, err := firefox.ParsePair(strings.TrimPrefix(from, firefox.Prefix))
	if err != nil {
		return firefox.Pair{}, fmt.Errorf("the model %s: %w", from, err)
	}
	return pair, nil
}

// knownFirefox returns the models of the cache, and those of the registry unless the set-up is
// offline. If the registry cannot be read, registryErr says why, and its last list is used.
func (s *setup) knownFirefox(ctx context.Context, maxAge time.Duration) (known []firefox.Model, registryErr, err error) {
	cache := s.cache.firefox()
	cached, err := cache.Models()
	if err != nil || s.Offline {
		return cached, nil, s.explainFailure(ctx, err)
	}
	released, registryErr := cache.Released(ctx, s.registry, maxAge)
	return firefox.Union(cached, released), registryErr, s.explainFailure(ctx, nil)
}

// refuseFirefoxOffline names the model in its advice, because tarry translate may have chosen it with no --model.
func (s *setup) refuseFirefoxOffline(missing, model string) error {
	return fmt.Errorf("%s, and --offline forbids downloads: with a network, run `tarry models fetch %s` with the same --cache-dir (%s)",
		missing, model, s.cache)
}

func explainRegistry(err error) error {
	return fmt.Errorf("%w: check the network and try again. For a proxy set HTTPS_PROXY, and for a mirror give --model-registry", err)
}

func (s *setup) firefoxModel(m firefox.Model) model {
	name := firefox.Prefix + m.Name
	return model{name: name, from: name, beam: 1, nativeDir: s.cache.firefox().Dir(m.Name), nativeOnly: true, backend: BackendNative}
}

// fetchAllFirefox goes on after a failure, so that one bad entry does not keep out those after it.
func (s *setup) fetchAllFirefox(ctx context.Context, models []firefox.Model) error {
	failed := 0
	for _, m := range models {
		err := s.fetchFirefoxAhead(ctx, m)
		if ctx.Err() != nil {
			return s.explainFailure(ctx, err)
		}
		if err != nil {
			s.report("%v", err)
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of Firefox's %d models could not be fetched", failed, len(models))
	}
	return nil
}

// fetchFirefoxAhead fetches a model during set-up, unless the cache has it.
func (s *setup) fetchFirefoxAhead(ctx context.Context, m firefox.Model) error {
	_, found, err := s.cache.firefox().Lookup(m.Name)
	if found || err != nil {
		return s.explainFailure(ctx, err)
	}
	s.report("%s", downloadNotice(m))
	progress := newProgress(s.Progress)
	defer progress.close()
	_, err = s.fetchFirefox(ctx, m.Name, progress.update)
	return err
}

func downloadNotice(m firefox.Model) string {
	return fmt.Sprintf("Downloading %s%s (%s of weights, %s)", firefox.Prefix, m.Name, humanize.Bytes(uint64(m.WeightsBytes)), firefox.Licence)
}

// fetchFirefox takes the name that a model has in the registry.
func (s *setup) fetchFirefox(ctx context.Context, name string, progress func(done, total int64)) (firefox.Cached, error) {
	if s.Offline {
		return firefox.Cached{}, s.refuseFirefoxOffline("the model "+firefox.Prefix+name+" has not been fetched", firefox.Prefix+name)
	}
	m, err := s.cache.firefox().Fetch(ctx, s.registry, name, progress)
	if err != nil {
		return firefox.Cached{}, fmt.Errorf("the model %s%s could not be fetched: %w", firefox.Prefix, name, s.explainFailure(ctx, err))
	}
	return m, nil
}
