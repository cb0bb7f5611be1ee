package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/load"
)

const (
	// llamaSlots is how many sentences llama.cpp decodes at once, and how many calls Tarry may open.
	llamaSlots = 8
	// llamaWords is the most words that a sentence has.
	llamaWords = 9
	// llamaBulk is how many bulk sentences are sent at once.
	llamaBulk = 200
	// llamaTimed is how many sentences are timed behind them, each llamaGap after the last.
	llamaTimed = 3
	llamaGap   = 3 * time.Second
)

// A translator returns once a sentence is translated, or the model has failed on it.
type translator func(ctx context.Context, sentence string, patience int32) error

// A llamaPass is one translation of the bulk sentences, with the timed ones behind them.
type llamaPass struct {
	sentencesPerSecond, tokensPerSecond float64
	latencies                           []float64 // in milliseconds
}

// compareLlama puts the same traffic on llama.cpp's server, through Tarry and directly. All
// sentences are short, because a language model is slow on a CPU.
func (b bench) compareLlama(ctx context.Context) error {
	c, err := readCorpus(b.ntrex, "en", "de")
	if err != nil {
		return err
	}
	bodies, err := b.recordCalls(ctx, load.Class{Words: llamaWords}.Choose(c.sentences()))
	if err != nil {
		return err
	}
	bulkCount := llamaBulk
	if b.maxLines > 0 {
		bulkCount = min(bulkCount, b.maxLines)
	}
	sentences := sample(slices.Sorted(maps.Keys(bodies)), llamaTimed+bulkCount)
	if len(sentences) < llamaTimed+bulkCount {
		return fmt.Errorf("the corpus has %d suitable sentences, and %d are needed", len(sentences), llamaTimed+bulkCount)
	}
	timed, bulk := sentences[:llamaTimed], sentences[llamaTimed:]

	llama, stop, err := b.startLlama(ctx)
	if err != nil {
		return err
	}
	defer stop()
	s, err := b.startTarryBefore(ctx, llama.url)
	if err != nil {
		return err
	}
	defer s.stop()

	direct := func(ctx context.Context, sentence string, _ int32) error {
		return llama.complete(ctx, bodies[sentence])
	}
	// This leaves the start of the prompt in the cache of each slot.
	if _, err := llama.measure(ctx, direct, sample(bulk, llamaSlots), nil); err != nil {
		return err
	}
	var ours, theirs []llamaPass
	err = alternate(b.rounds,
		record(&ours, func(int) (llamaPass, error) { return llama.measure(ctx, s.translateOne, bulk, timed) }),
		record(&theirs, func(int) (llamaPass, error) { return llama.measure(ctx, direct, bulk, timed) }),
	)
	if err == nil {
		printLlama(len(bulk), ours, theirs)
	}
	return err
}

func printLlama(bulk int, ours, theirs []llamaPass) {
	latencies := func(p llamaPass) []float64 { return p.latencies }
	sentences := func(p llamaPass) float64 { return p.sentencesPerSecond }
	tokens := func(p llamaPass) float64 { return p.tokensPerSecond }
	fmt.Println(latencyRow(fmt.Sprintf("llama.cpp: urgent ms behind %d bulk sentences / directly", bulk),
		collect(ours, latencies), collect(theirs, latencies), atMost(0.1)))
	fmt.Println(roundsRow("llama.cpp: bulk sentences/s / directly", collect(ours, sentences), collect(theirs, sentences), atLeast(0.9)))
	// Tarry asks again for an answer that fails its checks, so it may need more tokens for the same sentences.
	fmt.Println(roundsRow("llama.cpp: generated tokens/s / directly", collect(ours, tokens), collect(theirs, tokens), target{}))
}

// measure sends all of the bulk sentences at once, so that none of the server's slots is idle,
// and then the timed ones.
func (l llamaServer) measure(ctx context.Context, translate translator, bulk, timed []string) (llamaPass, error) {
	tokensBefore, err := l.generatedTokens(ctx)
	if err != nil {
		return llamaPass{}, err
	}
	start := time.Now()
	var bulkCalls, timedCalls errgroup.Group
	for _, sentence := range bulk {
		bulkCalls.Go(func() error { return translate(ctx, sentence, bulkPatience) })
	}
	p := llamaPass{latencies: make([]float64, len(timed))}
	for i, sentence := range timed {
		timedCalls.Go(func() error {
			time.Sleep(time.Duration(i+1) * llamaGap)
			sent := time.Now()
			err := translate(ctx, sentence, urgentPatience)
			p.latencies[i] = milliseconds(time.Since(sent))
			return err
		})
	}
	bulkErr := bulkCalls.Wait()
	p.sentencesPerSecond = float64(len(bulk)) / time.Since(start).Seconds()
	timedErr := timedCalls.Wait()
	took := time.Since(start)

	tokensAfter, err := l.generatedTokens(ctx)
	p.tokensPerSecond = (tokensAfter - tokensBefore) / took.Seconds()
	return p, errors.Join(bulkErr, timedErr, err)
}

// startTarryBefore starts tarry serve in front of an OpenAI-compatible server.
func (b bench) startTarryBefore(ctx context.Context, url string) (*service, error) {
	flags := []string{"--model=openai:" + llamaAlias, "--openai-url", url, "--openai-languages=en,de", "--openai-calls", strconv.Itoa(llamaSlots)}
	return startService(ctx, client.Request{Source: "en", Target: "de"}, b.serveCommand(flags...)...)
}

// translateOne is a [translator]. It takes an answer that was cut off for one, as a direct call does.
func (s *service) translateOne(ctx context.Context, sentence string, patience int32) error {
	request := s.request
	request.Text, request.Patience = sentence, patience
	_, err := s.client.Translate(ctx, request)
	if failed, ok := errors.AsType[*client.Error](err); ok && failed.TextSpecific {
		return nil
	}
	return err
}
