package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/load"
)

const (
	// outstanding is how many bulk lines await their replies.
	outstanding = 1000

	urgentPatience = -1
	bulkPatience   = 1_000_000

	// sentenceGap is the pause before each timed sentence, in which the machine comes to rest,
	// or the bulk work takes all the cores again.
	sentenceGap = 50 * time.Millisecond
	// settleTime is how long bulk work runs before any latency is measured under it.
	settleTime = time.Second

	warmUpSentence = "This warms it up."
	warmUpLines    = 64
)

// A pass is one translation of a corpus.
type pass struct {
	perSecond    float64  // sentences
	translations []string // by line
}

// urgentClass is one short urgent sentence a second.
func urgentClass() load.Class {
	return load.Class{Patience: urgentPatience, Rate: 1, Words: shortWords}
}

func bulkPlan(texts []string, classes ...load.Class) load.Plan {
	// A small corpus is not repeated to fill the queue, because copies in a batch are translated once.
	window := min(outstanding, len(texts))
	return load.Plan{Sentences: texts, Outstanding: window, BulkPatience: bulkPatience, Classes: classes, Even: true}
}

func checkReport(report load.Report) error {
	for _, traffic := range append(report.Classes, report.Bulk) {
		if traffic.Failed > 0 {
			return fmt.Errorf("%d requests of patience %d failed", traffic.Failed, traffic.Patience)
		}
	}
	return nil
}

// runLoad runs a plan on the server, and fails if any request does.
func (s *service) runLoad(ctx context.Context, plan load.Plan) (load.Report, error) {
	report, err := load.RunOn(ctx, s.bulkClient, s.request, plan)
	return report, errors.Join(err, checkReport(report))
}

// bulk translates the corpus once, beside any classes, and checks that every line comes back.
func (s *service) bulk(ctx context.Context, c corpus, classes ...load.Class) (pass, error) {
	report, err := s.runLoad(ctx, bulkPlan(c.texts(), classes...))
	if err != nil {
		return pass{}, err
	}
	sentencesPerLine := float64(len(c.sentences())) / float64(len(c))
	return pass{report.Bulk.PerSecond * sentencesPerLine, report.Translations}, c.check(report.Translations)
}

// latencies sends the sentences one at a time on a stream, and returns the milliseconds of each.
func (s *service) latencies(ctx context.Context, sentences []string, patience int32) ([]float64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.client.Stream(ctx)
	if err != nil {
		return nil, err
	}
	return timeEach(sentences, func(sentence string) (float64, error) {
		request := s.request
		request.ID, request.Text, request.Patience = "timed", sentence, patience
		start := time.Now()
		if err := stream.Submit(ctx, request); err != nil {
			return 0, err
		}
		reply, err := stream.Recv()
		return milliseconds(time.Since(start)), errors.Join(err, reply.Err)
	})
}

// loadedLatencies is latencies while bulk work goes round the corpus. It cancels that work
// afterwards, and returns once the server is idle.
func (s *service) loadedLatencies(ctx context.Context, c corpus, sentences []string, patience int32) ([]float64, error) {
	loading, stopLoad := context.WithCancel(ctx)
	var background errgroup.Group
	background.Go(func() error {
		plan := bulkPlan(c.texts())
		plan.Duration = time.Hour
		if _, err := s.runLoad(loading, plan); loading.Err() == nil {
			return errors.Join(errors.New("the bulk work ended early"), err)
		}
		return nil
	})
	time.Sleep(settleTime)
	times, err := s.latencies(ctx, sentences, patience)
	stopLoad()
	if err := errors.Join(err, background.Wait()); err != nil {
		return nil, err
	}
	return times, s.await(ctx, func(status *tarryv1.GetStatusResponse) bool {
		return status.GetWaiting() == 0 && !slices.ContainsFunc(status.GetWorkers(), isBusy)
	})
}

func isBusy(w *tarryv1.Worker) bool { return w.GetBusySlots() > 0 }

// timeEach times the sentences one by one, each after a pause.
func timeEach(sentences []string, timeOne func(string) (float64, error)) ([]float64, error) {
	var times []float64
	for _, sentence := range sentences {
		time.Sleep(sentenceGap)
		took, err := timeOne(sentence)
		if err != nil {
			return nil, err
		}
		times = append(times, took)
	}
	return times, nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
