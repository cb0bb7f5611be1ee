package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/internal/firefox"
	"github.com/tarry/tarry/worker"
)

// maxDownloads is how many models an engine downloads at once. It is enough for two pivots.
const maxDownloads = 4

// A fetchingEngine adds the models that are fetched on first use to a native engine's offer. It
// downloads them in this process, so the native backend only ever reads folders, wherever it runs.
type fetchingEngine struct {
	worker.Engine
	setup     *setup
	models    []model // all of the engine's, in order
	downloads *semaphore.Weighted
}

// withFetching wraps a native engine if any of its models is fetched on first use.
func (s *setup) withFetching(engine worker.Engine, models []model) worker.Engine {
	if !slices.ContainsFunc(models, func(m model) bool { return m.lazy != nil }) {
		return engine
	}
	return fetchingEngine{Engine: engine, setup: s, models: models, downloads: semaphore.NewWeighted(maxDownloads)}
}

func (e fetchingEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	return e.Engine.Run(ctx, func(offer worker.Offer) {
		listed := offer.Models
		offer.Models = nil
		for _, m := range e.models {
			if m.lazy != nil {
				offer.Models = append(offer.Models, e.describe(*m.lazy))
			} else if i := slices.IndexFunc(listed, func(other worker.Model) bool { return other.Name == m.name }); i >= 0 {
				offer.Models = append(offer.Models, listed[i])
			}
		}
		offer.Fetch = e.fetch
		ready(offer)
	})
}

// describe returns a model as it is to be offered now.
func (e fetchingEngine) describe(m firefox.Model) worker.Model {
	// If the cache cannot be read, fetching the model says so.
	cached, found, _ := e.setup.cache.firefox().Lookup(m.Name)
	if found {
		return offerOf(cached)
	}
	missing := offerOf(firefox.Cached{Model: m})
	missing.Missing = true
	return missing
}

func (e fetchingEngine) fetch(ctx context.Context, name string) (worker.Model, error) {
	if err := e.downloads.Acquire(ctx, 1); err != nil {
		return worker.Model{}, err
	}
	defer e.downloads.Release(1)
	if e.setup.FetchProgress != nil {
		i := slices.IndexFunc(e.models, func(m model) bool { return m.name == name })
		fmt.Fprintln(e.setup.FetchProgress, downloadNotice(*e.models[i].lazy))
	}
	cached, err := e.setup.fetchFirefox(ctx, strings.TrimPrefix(name, firefox.Prefix), nil)
	if err != nil {
		return worker.Model{}, err
	}
	return offerOf(cached), nil
}

func offerOf(m firefox.Cached) worker.Model {
	return worker.Model{Name: firefox.Prefix + m.Name, Pairs: pairsOf(m.Model), Alphabet: m.Alphabet, Aligns: true}
}

func pairsOf(m firefox.Model) (pairs []worker.Pair) {
	for _, source := range m.Sources {
		pairs = append(pairs, worker.Pair{Source: source, Target: m.Target})
	}
	return pairs
}
