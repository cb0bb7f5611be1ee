package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// start runs a translator until the test ends. died yields what its Run returned.
func start(t *testing.T, cfg Config) (_ *Translator, died <-chan error) {
	t.Helper()
	translator, err := NewTranslator(cfg)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	var running sync.WaitGroup
	running.Go(func() { ended <- translator.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return translator, ended
}

func TestACancelReachesItsRowAlone(t *testing.T) {
	m := tiny(t)
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.models = &modelCache{byName: map[string]Model{"tiny": {Dir: "dir"}}, permanent: map[string]*model{"dir": m}}
		requests := []Request{english(m, "", 0), english(m, long, 0), english(m, "The house is small.", 0)}
		got := make([]Result, len(requests))
		cancelled := make(chan int)
		go func() {
			if err := r.Translate(t.Context(), "tiny", requests, cancelled, func(i int, res Result) { got[i] = res }); err != nil {
				t.Error(err)
			}
		}()
		cancelled <- 0 // It has been answered, and has no row.
		cancelled <- 1
		synctest.Wait()
		for r.turn() {
			continue
		}
		synctest.Wait()
		if got[0].Err != nil || !errors.Is(got[1].Err, errCancelled) || got[2].Text != "A casa é pequena." {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAModelThatCannotBeLoadedFailsOnlyItsSentences(t *testing.T) {
	dir := randomDir(t)
	translator, _ := start(t, Config{Models: []Model{{Name: "gone", Dir: dir, OnDemand: true}}})
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	var got Result
	requests := []Request{{Source: "en", Target: "de", Text: short}}
	err := translator.Translate(t.Context(), "gone", requests, nil, func(_ int, r Result) { got = r })
	if err != nil || got.Err == nil || !strings.HasPrefix(got.Err.Error(), "the model gone cannot be loaded: ") {
		t.Errorf("got %v and %+v", err, got)
	}
}

func TestAPanicOnACoreEndsTheRunWithItsStackAndNoText(t *testing.T) {
	translator, died := start(t, Config{Cores: 2, Models: []Model{{Name: "m", Dir: randomDir(t)}}})
	requests := []Request{{Source: "en", Target: "de", Text: short}}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		if cause := fmt.Sprint(<-died); !strings.Contains(cause, "(*lane).finish") || strings.Contains(cause, short) {
			t.Errorf("Run returned %s", cause)
		}
	}()
	err := translator.Translate(ctx, "m", requests, nil, func(int, Result) { panic(short) })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("Translate returned %v", err)
	}
}

func TestABadConfigIsNamed(t *testing.T) {
	missing := []Model{{Name: "m", Dir: t.TempDir()}}
	for want, cfg := range map[string]Config{
		"needs a model":  {},
		"not -1":         {Models: missing, Cores: -1},
		"not 513":        {Models: missing, Cores: maxCores + 1},
		"keep -1 models": {Models: missing, MaxLoaded: -1},
		missing[0].Dir:   {Models: missing},
	} {
		if _, err := NewTranslator(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
