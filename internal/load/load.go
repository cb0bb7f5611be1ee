// Package load puts a mix of bulk and paced traffic on a translator, and measures it.
package load

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// maxUnanswered bounds the paced sentences that may await their replies.
const maxUnanswered = 50_000

// ErrRefused marks a target's failure on one sentence. Any other failure ends the run.
var ErrRefused = errors.New("the sentence was not translated")

// A Target translates a sentence. It is called from many goroutines at once.
type Target func(ctx context.Context, text string, patience int32) (string, error)

// A Plan describes a run.
type Plan struct {
	Sentences []string
	// Outstanding is how many bulk sentences await their replies at all times.
	Outstanding  int
	BulkPatience int32
	Classes      []Class
	// Even spaces each class's arrivals evenly, instead of at random.
	Even bool
	// Duration is how long the run sends, going round the sentences if need be. Zero
	// means until the bulk work has been through them once.
	Duration time.Duration
}

// A Report is what a run measured.
type Report struct {
	Seconds float64 `json:"seconds"`
	// PerSecond counts the sentences of all kinds that were translated in that time.
	PerSecond float64   `json:"sentences_per_second"`
	Bulk      Traffic   `json:"bulk"`
	Classes   []Traffic `json:"classes"`
	// Translations are the bulk work's, by sentence.
	Translations []string `json:"-"`
}

// Traffic is what became of the bulk work, or of one class.
type Traffic struct {
	Patience  int32   `json:"patience"`
	PerSecond float64 `json:"sentences_per_second"`
	Failed    int     `json:"failed"`
	// Latency runs from when a sentence was due to be sent, so a stalled sender hides none.
	Latency   Summary         `json:"latency"`
	Latencies []time.Duration `json:"-"`
}

type run struct {
	Plan
	start      time.Time
	sending    context.Context // ends with the measured time
	fail       context.CancelCauseFunc
	unanswered atomic.Int32

	mu           sync.Mutex // guards the tallies too
	translations []string
}

type tally struct {
	latencies      []time.Duration
	inTime, failed int
}

// Run carries out the plan. Bulk work and classes have targets of their own, as different
// clients would.
func Run(ctx context.Context, plan Plan, bulkTarget, classTarget Target) (Report, error) {
	chosen, err := plan.choose()
	if err != nil {
		return Report{}, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	sending, stopSending := context.WithCancel(ctx)
	defer stopSending()
	bulkCtx, dropBulk := context.WithCancel(ctx)
	defer dropBulk()
	r := &run{Plan: plan, start: time.Now(), sending: sending, fail: fail, translations: make([]string, len(plan.Sentences))}

	var bulk, paced sync.WaitGroup
	var bulkTally tally
	var next atomic.Int64
	for range plan.Outstanding {
		bulk.Go(func() { r.keepBusy(bulkCtx, bulkTarget, &next, &bulkTally) })
	}
	tallies := make([]tally, len(plan.Classes))
	for i := range plan.Classes {
		paced.Go(func() { r.pace(ctx, classTarget, i, chosen[i], &tallies[i]) })
	}

	if plan.Duration == 0 {
		bulk.Wait()
	} else {
		sleepUntil(ctx, r.start.Add(plan.Duration))
	}
	stopSending()
	seconds := time.Since(r.start).Seconds()
	paced.Wait() // the slowest replies count too, with the bulk work still in their way
	dropBulk()
	bulk.Wait()

	report := Report{Seconds: seconds, Bulk: bulkTally.traffic(plan.BulkPatience, seconds), Translations: r.translations}
	report.PerSecond = report.Bulk.PerSecond
	for i, class := range plan.Classes {
		report.Classes = append(report.Classes, tallies[i].traffic(class.Patience, seconds))
		report.PerSecond += report.Classes[i].PerSecond
	}
	return report, context.Cause(ctx)
}

// choose returns each class's sentences.
func (p Plan) choose() ([][]string, error) {
	switch {
	case len(p.Sentences) == 0:
		return nil, errors.New("there is no sentence to send")
	case p.Outstanding > maxUnanswered:
		return nil, fmt.Errorf("at most %d bulk sentences can be outstanding", maxUnanswered)
	}
	chosen := make([][]string, len(p.Classes))
	for i, class := range p.Classes {
		if chosen[i] = class.Choose(p.Sentences); len(chosen[i]) == 0 {
			return nil, fmt.Errorf("no sentence has at most %d words", class.Words)
		}
	}
	return chosen, nil
}

// keepBusy sends one bulk sentence after another.
func (r *run) keepBusy(ctx context.Context, target Target, next *atomic.Int64, t *tally) {
	for r.sending.Err() == nil {
		i := int(next.Add(1) - 1)
		if i >= len(r.Sentences) && r.Duration == 0 {
			return
		}
		i %= len(r.Sentences)
		translation := r.send(ctx, target, r.Sentences[i], r.BulkPatience, time.Now(), t)
		r.mu.Lock()
		r.translations[i] = translation
		r.mu.Unlock()
	}
}

// pace sends a class's sentences at their times, and waits for their replies.
func (r *run) pace(ctx context.Context, target Target, index int, sentences []string, t *tally) {
	class := r.Classes[index]
	var random *rand.Rand
	if !r.Even {
		random = rand.New(rand.NewPCG(uint64(index), 0))
	}
	var replies sync.WaitGroup
	defer replies.Wait()
	for i, next := 0, r.start; ; i++ {
		due := next.Add(class.Gap(random))
		if next = due; !sleepUntil(r.sending, due) {
			return
		}
		if r.unanswered.Add(1) > maxUnanswered {
			r.fail(fmt.Errorf("%d sentences await their replies: the rates are beyond the server", maxUnanswered))
		}
		replies.Go(func() {
			defer r.unanswered.Add(-1)
			r.send(ctx, target, sentences[i%len(sentences)], class.Patience, due, t)
		})
	}
}

func (r *run) send(ctx context.Context, target Target, text string, patience int32, due time.Time, t *tally) string {
	translation, err := target(ctx, text, patience)
	latency := time.Since(due)

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err == nil:
		t.latencies = append(t.latencies, latency)
		if r.sending.Err() == nil {
			t.inTime++
		}
	case errors.Is(err, ErrRefused):
		t.failed++
	case ctx.Err() == nil:
		r.fail(err)
	}
	return translation
}

func (t *tally) traffic(patience int32, seconds float64) Traffic {
	return Traffic{patience, float64(t.inTime) / seconds, t.failed, Summarize(t.latencies), t.latencies}
}

// sleepUntil reports whether the time came before ctx ended.
func sleepUntil(ctx context.Context, when time.Time) bool {
	select {
	case <-time.After(time.Until(when)):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
