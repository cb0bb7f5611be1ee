package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/scheduler"
)

func panicOnSecret(b *Batch) {
	if text := b.Items[0].Text; text == "secret" {
		panic(text)
	}
}

func TestAPanicCostsOnlyTheWorkInHandAndItsValueIsNotLogged(t *testing.T) {
	panickingEcho := func(ctx context.Context, b *Batch) error {
		panicOnSecret(b)
		return echo(ctx, b)
	}
	const poisoned = "the engine failed 3 times on this sentence alone"
	for name, c := range map[string]struct {
		fault func(*Config, *Offer, *Work)
		want  error
	}{
		"Translate": {func(_ *Config, o *Offer, _ *Work) { o.Translate = panickingEcho }, errors.New(poisoned)},
		"OnBatch":   {func(c *Config, _ *Offer, _ *Work) { c.OnBatch = panicOnSecret }, panics.ErrInternal},
		"formBatch": {func(_ *Config, _ *Offer, w *Work) { w.ItemPatience = []int32{} }, panics.ErrInternal},
		"OnChange": {func(c *Config, _ *Offer, _ *Work) {
			c.OnChange = func([]Status) { panic("secret") }
		}, nil},
		"Done": {func(_ *Config, _ *Offer, w *Work) {
			done := w.Done
			w.Done = func(i int, o Outcome) {
				done(i, o)
				panic(o.Text)
			}
		}, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			core, logs := observer.New(zap.WarnLevel)
			cfg := Config{
				Queue: scheduler.Config{MaxQueued: 10}, CacheBytes: 1 << 20, BatchTimeout: time.Hour, EngineWait: time.Hour, Logger: zap.New(core),
			}
			offer := Offer{Slots: 1, Models: []Model{{Name: "m", Pairs: []Pair{{"en", "de"}}}}, Translate: echo}
			outcomes := make(chan Outcome, 1)
			sound := Work{Terms: scheduler.Terms{Model: "m"}, Texts: []string{"Hi"}, Done: func(_ int, o Outcome) { outcomes <- o }}
			faulty := sound
			faulty.Texts = []string{"secret"}
			c.fault(&cfg, &offer, &faulty)
			cfg.Engines = []Engine{offerEngine{offer}}
			p, err := Start(t.Context(), cfg)
			if err != nil {
				t.Fatal(err)
			}
			defer p.Close()

			expect := func(work Work, want error) {
				if _, err := p.Submit(t.Context(), work); err != nil {
					t.Fatal(err)
				}
				if got := (<-outcomes).Err; fmt.Sprint(got) != fmt.Sprint(want) {
					t.Errorf("%s: %q ended with %v, want %v", name, work.Texts, got, want)
				}
			}
			expect(faulty, c.want)
			expect(faulty, c.want) // If it succeeded, it comes from the cache now.
			expect(sound, nil)

			synctest.Wait()
			if stats := p.Stats(); stats.Running+stats.Waiting > 0 {
				t.Errorf("%s: sentences are left: %+v", name, stats)
			}
			var log string
			for _, entry := range logs.All() {
				log += fmt.Sprintln(entry.Message, entry.ContextMap())
			}
			if !strings.Contains(log, "runtime.gopanic") || strings.Contains(log, "secret") {
				t.Errorf("%s: the log needs a stack and no text:\n%s", name, log)
			}
		})
	}
}
