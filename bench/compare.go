package main

import (
	"context"
	"fmt"
	"slices"
)

// targets holds the goals that differ between the models.
type targets struct {
	throughput                   target // over the peer's
	urgentOverIdle, zeroOverIdle target // latency under load, when urgent and at patience 0
	urgentOverPeer               target // the same, over the peer's idle latency
	mebibytes                    target
}

func (b bench) compareTiny(source, target string) group {
	return func(ctx context.Context) error {
		t, err := b.tinyTask(ctx, source, target)
		if err != nil {
			return err
		}
		return b.compare(ctx, t, targets{throughput: atLeast(1.5), urgentOverPeer: atMost(1), mebibytes: atMost(150)})
	}
}

func (b bench) compareT5(ctx context.Context) error {
	t, err := b.t5Task(ctx)
	if err != nil {
		return err
	}
	want := targets{throughput: atLeast(1.25), urgentOverIdle: atMost(1.5), zeroOverIdle: atMost(3), mebibytes: atMost(300)}
	return b.compare(ctx, t, want)
}

// compare measures one model on Tarry and on its peer.
func (b bench) compare(ctx context.Context, t task, want targets) error {
	s, err := b.startTarry(ctx, t)
	if err != nil {
		return err
	}
	defer s.stop()
	if err := resetPeakMemory(s.pid); err != nil {
		return err
	}
	if err := b.compareThroughput(ctx, t, s, want); err != nil {
		return err
	}
	if err := b.compareLatency(ctx, t, s, want); err != nil {
		return err
	}
	peak, err := peakMebibytes(s.pid)
	if err != nil {
		return err
	}
	fmt.Println(figureRow(t.name+": peak resident MiB under load, all processes", peak, want.mebibytes))
	return nil
}

func (b bench) compareThroughput(ctx context.Context, t task, s *service, want targets) error {
	p, err := b.startForBulk(ctx, t)
	if err != nil {
		return err
	}
	defer p.stop()
	if _, err := p.bulk(sample(t.corpus, warmUpLines)); err != nil {
		return err
	}

	var theirs, alone, mixed []pass
	err = alternate(b.rounds,
		record(&theirs, func(round int) (pass, error) { return p.bulk(t.part(round)) }),
		record(&alone, func(round int) (pass, error) { return s.bulk(ctx, t.part(round)) }),
		record(&mixed, func(round int) (pass, error) { return s.bulk(ctx, t.part(round), urgentClass()) }),
	)
	if err != nil {
		return err
	}
	measure := fmt.Sprintf("%s: bulk sentences/s / %s, %d lines a round", t.name, t.peer.name, len(t.part(0)))
	fmt.Println(rateRow(measure, alone, theirs, want.throughput))
	fmt.Println(rateRow(t.name+": the same beside one urgent sentence a second / alone", mixed, alone, atLeast(0.9)))

	// The first rounds have translated each part once.
	lines := func(passes []pass) []string {
		return slices.Concat(collect(passes[:len(t.parts)], func(p pass) []string { return p.translations })...)
	}
	return b.compareQuality(ctx, t, lines(alone), lines(mixed), lines(theirs))
}

func (b bench) compareLatency(ctx context.Context, t task, s *service, want targets) error {
	p, err := b.startForIdle(ctx, t)
	if err != nil {
		return err
	}
	defer p.stop()
	if _, _, err := p.translate(sample(t.corpus.short(), searchSentences)); err != nil {
		return err
	}

	var theirs, idle, urgent, zero [][]float64
	err = alternate(b.rounds,
		record(&theirs, func(round int) ([]float64, error) { return timeEach(t.shortSentences(round), p.timeOne) }),
		record(&idle, func(round int) ([]float64, error) { return s.latencies(ctx, t.shortSentences(round), 0) }),
		record(&urgent, func(round int) ([]float64, error) {
			return s.loadedLatencies(ctx, t.corpus, t.shortSentences(round), urgentPatience)
		}),
		record(&zero, func(round int) ([]float64, error) {
			return s.loadedLatencies(ctx, t.corpus, t.shortSentences(round), 0)
		}),
	)
	if err != nil {
		return err
	}
	fmt.Println(latencyRow(t.name+": idle ms of a short sentence / "+t.peer.name, idle, theirs, atMost(0.6)))
	fmt.Println(latencyRow(t.name+": urgent ms under load / "+t.peer.name+" idle", urgent, theirs, want.urgentOverPeer))
	fmt.Println(latencyRow(t.name+": urgent ms under load / idle", urgent, idle, want.urgentOverIdle))
	fmt.Println(ratioRow(t.name+": the same, 95th percentile", urgent, idle, 95, target{}))
	fmt.Println(latencyRow(t.name+": ms at patience 0 under load / idle", zero, idle, want.zeroOverIdle))
	return nil
}
