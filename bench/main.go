// Bench measures Tarry beside its baselines, alternating between them, and prints the
// ratios as Markdown. Run it with "make bench".
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"

	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/worker/builtin"
)

// A bench is what all measurements share.
type bench struct {
	tarry, python string // programs
	model         string // folder
	rounds        int
	corpus        corpus
}

func main() {
	enginetest.Main()
	log.SetFlags(log.Ltime)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	var b bench
	flag.StringVar(&b.tarry, "tarry", "", "the tarry `program`")
	flag.StringVar(&b.python, "python", "", "a Python `program` that has bench/requirements.txt")
	flag.IntVar(&b.rounds, "rounds", 6, "how often each contender runs")
	source := flag.String("corpus", "", "`file` of English, a sentence or so to a line")
	reference := flag.String("reference", "", "its German translation, a `file` to score against (optional)")
	chart := flag.String("chart", "", "SVG `file` to draw")
	flag.Parse()
	if *source == "" || b.rounds < 1 {
		return errors.New("name a corpus, and at least one round: make bench CORPUS=en.txt [REFERENCE=de.txt] [ROUNDS=6]")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.corpus, err = readCorpus(*source); err != nil {
		return err
	}
	if b.model, err = modelFolder(ctx); err != nil {
		return err
	}
	r, err := b.race(ctx)
	if err != nil {
		return err
	}
	rows := r.rows()
	memory, err := b.residentMemory(ctx)
	if err != nil {
		return err
	}
	rows = append(rows, memory)
	if *reference != "" {
		quality, err := b.quality(ctx, r, *reference)
		if err != nil {
			return err
		}
		rows = append(rows, quality)
	}

	fmt.Printf("%d sentences, %d rounds. Best settings: CTranslate2 %+v; mosec %+v.\n\n", len(b.corpus.sentences), b.rounds, r.directSettings, r.peerSettings)
	printRows(rows)
	return b.draw(ctx, r, *chart)
}

func modelFolder(ctx context.Context) (string, error) {
	cacheDir := os.Getenv("TARRY_CACHE_DIR")
	if _, err := builtin.New(ctx, builtin.Config{CacheDir: cacheDir, Progress: os.Stderr}); err != nil {
		return "", err
	}
	models, err := builtin.List(cacheDir)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(models, func(m builtin.Installed) bool { return m.Name == builtin.DefaultModel })
	if i < 0 {
		return "", errors.New("the default model is not in the cache")
	}
	return models[i].Dir, nil
}
