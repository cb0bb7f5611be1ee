package main

import (
	"context"
	"errors"
	"os"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/testmodel"
	"github.com/tarry/tarry/worker/builtin"
)

const (
	// shortPerRound is how many short sentences a round times.
	shortPerRound = 25
	// t5Parts is the most parts that t5-small's corpus is divided into, to save time.
	t5Parts = 3
)

// A task is a model, the text to translate with it, and the peer that runs the same model.
type task struct {
	name    string
	model   string         // the value of --model
	request client.Request // with the languages
	peer    peer

	corpus corpus
	// The rounds take turns at the parts of the corpus, and at the groups of short sentences.
	parts []corpus
	short [][]string
}

func (t task) part(round int) corpus { return t.parts[round%len(t.parts)] }

func (t task) shortSentences(round int) []string { return t.short[round%len(t.short)] }

func (b bench) newTask(name, model, source, target string, p peer, parts int) (task, error) {
	whole, err := readCorpus(b.ntrex, source, target)
	if err != nil {
		return task{}, err
	}
	c := sample(whole, b.maxLines)
	return task{
		name:    name + " " + source + "-" + target,
		model:   model,
		request: client.Request{Source: source, Target: target, NoCache: true},
		peer:    p,
		corpus:  c,
		parts:   partition(c, parts),
		short:   partition(sample(whole.short(), shortPerRound*b.rounds), b.rounds),
	}, nil
}

func (b bench) tinyTask(ctx context.Context, source, target string) (task, error) {
	dir, err := testmodel.Bergamot(ctx, source+target)
	if err != nil {
		return task{}, err
	}
	return b.newTask("tiny", dir, source, target, bergamotPeer(dir), 1)
}

func (b bench) t5Task(ctx context.Context) (task, error) {
	dir, err := ctranslate2Folder(ctx)
	if err != nil {
		return task{}, err
	}
	return b.newTask("t5-small", builtin.DefaultModel, "en", "de", ctranslate2Peer(dir), min(b.rounds, t5Parts))
}

// ctranslate2Folder has Tarry convert t5-small for CTranslate2, and returns where that is.
func ctranslate2Folder(ctx context.Context) (string, error) {
	cacheDir := os.Getenv("TARRY_CACHE_DIR")
	cfg := builtin.Config{Backend: builtin.BackendCTranslate2, Device: "cpu", CacheDir: cacheDir, Progress: os.Stderr}
	if _, err := builtin.New(ctx, cfg); err != nil {
		return "", err
	}
	models, err := builtin.List(cacheDir)
	if err != nil {
		return "", err
	}
	for _, m := range models {
		if m.Name == builtin.DefaultModel && m.Backend == builtin.BackendCTranslate2 {
			return m.Dir, nil
		}
	}
	return "", errors.New("CTranslate2's copy of the default model is not in the cache")
}
