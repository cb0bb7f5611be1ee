package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/load"
)

const (
	outstanding = 1000
	// idleGap lets the machine come to rest between two sentences.
	idleGap = 100 * time.Millisecond
)

func urgentClass() load.Class { return load.Class{Patience: -1, Rate: 1, Words: 8} }

func (b bench) plan(classes ...load.Class) load.Plan {
	return load.Plan{Sentences: b.corpus.sentences, Outstanding: outstanding, BulkPatience: 1_000_000, Classes: classes, Even: true}
}

// results are the measurements on the real model, by round.
type results struct {
	directSettings directSettings
	peerSettings   peerSettings

	offline            []directResult
	alone, mixed, peer []load.Report
	idle, idleDirect   []time.Duration // of all rounds: the sentences that were urgent under load
}

// race finds each baseline's best settings, and then lets the contenders take turns. The
// runs that chose the settings do not count, since the best of several is partly luck.
func (b bench) race(ctx context.Context) (*results, error) {
	d, err := b.startDirect(ctx)
	if err != nil {
		return nil, err
	}
	defer d.stop()
	t, err := b.startTarry(ctx)
	if err != nil {
		return nil, err
	}
	defer t.stop()

	r := new(results)
	r.directSettings, err = fastest("CTranslate2", directCandidates(), func(s directSettings) (float64, error) {
		result, err := d.translate(s, b.corpus.sentences...)
		return result.perSecond(), err
	})
	if err != nil {
		return nil, err
	}
	r.peerSettings, err = fastest("mosec", peerCandidates(), func(s peerSettings) (float64, error) {
		report, err := b.runOnPeer(ctx, s, b.plan(urgentClass()))
		return report.Bulk.PerSecond, err
	})
	if err == nil { // the search has warmed the baselines up, and this does as much for Tarry
		_, err = load.RunOn(ctx, t.Client, german(), b.plan())
	}
	for round := 0; round < b.rounds && err == nil; round++ {
		err = b.round(ctx, d, t, r, round%2 == 1)
	}
	return r, err
}

func fastest[S any](name string, candidates []S, perSecond func(S) (float64, error)) (best S, err error) {
	top := 0.0
	for _, settings := range candidates {
		rate, err := perSecond(settings)
		if err != nil {
			return best, fmt.Errorf("%s: %w", name, err)
		}
		log.Printf("%s %+v: %.1f sentences/s", name, settings, rate)
		if rate > top {
			best, top = settings, rate
		}
	}
	return best, nil
}

// round runs each contender once, next to those that it is compared with. Every other round
// goes backwards, so that a drift in the machine's speed favours none.
func (b bench) round(ctx context.Context, d direct, t tarry, r *results, backwards bool) error {
	var offline directResult
	var alone, mixed, peer load.Report
	turns := []func() error{
		func() (err error) { offline, err = d.translate(r.directSettings, b.corpus.sentences...); return err },
		func() (err error) { alone, err = load.RunOn(ctx, t.Client, german(), b.plan()); return err },
		func() (err error) {
			if mixed, err = load.RunOn(ctx, t.Client, german(), b.plan(urgentClass())); err != nil {
				return err
			}
			return b.timeIdle(ctx, d, t, r, len(mixed.Classes[0].UnderLoad))
		},
		func() (err error) { peer, err = b.runOnPeer(ctx, r.peerSettings, b.plan(urgentClass())); return err },
	}
	if backwards {
		slices.Reverse(turns)
	}
	for _, turn := range turns {
		if err := turn(); err != nil {
			return err
		}
	}
	switch {
	case alone.Bulk.Failed+mixed.Bulk.Failed+mixed.Classes[0].Failed > 0:
		return errors.New("the engine refused some of the sentences")
	case len(mixed.Classes[0].UnderLoad) == 0:
		return fmt.Errorf("the corpus is too short to keep %d sentences outstanding", outstanding)
	}
	r.offline, r.alone, r.mixed, r.peer = append(r.offline, offline), append(r.alone, alone), append(r.mixed, mixed), append(r.peer, peer)
	log.Printf("sentences/s: offline %.1f, Tarry %.1f, with urgent work %.1f, mosec %.1f",
		offline.perSecond(), alone.Bulk.PerSecond, mixed.Bulk.PerSecond, peer.Bulk.PerSecond)
	return nil
}

func german() client.Request { return client.Request{Source: "en", Target: "de"} }

// timeIdle times the first n urgent sentences on the idle server and directly, in turn.
func (b bench) timeIdle(ctx context.Context, d direct, t tarry, r *results, n int) error {
	short, request := urgentClass().Choose(b.corpus.sentences), german()
	for i := range n {
		request.Text, request.Patience = short[i%len(short)], -1
		time.Sleep(idleGap)
		start := time.Now()
		if _, err := t.Translate(ctx, request); err != nil {
			return err
		}
		r.idle = append(r.idle, time.Since(start))

		time.Sleep(idleGap)
		one, err := d.translate(directSettings{Replicas: 1, Threads: 1, Batch: 1, Unit: "examples"}, request.Text)
		if err != nil {
			return err
		}
		r.idleDirect = append(r.idleDirect, time.Duration(one.Seconds*float64(time.Second)))
	}
	return nil
}

func (r directResult) perSecond() float64 { return float64(len(r.Texts)) / r.Seconds }
