// Package load puts a mix of bulk and paced traffic on a translator, and measures it.
package load

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// maxUnanswered bounds the paced sentences that may await their replies.
const maxUnanswered = 50_000

// ErrRefused marks a target's failure on one sentence. Any other failure ends the run.
var ErrRefused = errors.New("the sentence was not translated")

// A Target translates a sentence. It is called from many goroutines at once.
type Target func(ctx context.Context, text string, patience int32) (Reply, error)

// A Reply is a translation, and how long its sentence waited for a slot if that is known.
type Reply struct {
	Text   string
	Queued time.Duration
}

// A Plan describes a run.
type Plan struct {
	Sentences []string
	// Outstanding is how many bulk sentences await their replies, until the last is sent.
	Outstanding  int
	BulkPatience int32
	Classes      []Class
	// Even spaces each class's arrivals evenly, instead of at random.
	Even bool
	// Duration is how long the run sends, repeating the sentences if need be. Zero
	// means until the bulk work has been through them once. Every reply is waited for.
	Duration time.Duration
}

// A Report is what a run measured.
type Report struct {
	Seconds float64 `json:"seconds"`
	// PerSecond counts the sentences of all kinds that were translated.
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
	// Latency runs from when a sentence was due to be sent, so a stalled sender hides no delay.
	Latency Summary `json:"latency"`
	// Wait is the part of that before a slot took the sentence.
	Wait Summary `json:"wait"`
	// UnderLoad holds the latencies of the first sentences, in the order that they were
	// sent: those that were due while all the bulk work was outstanding.
	UnderLoad []time.Duration `json:"-"`
}

type run struct {
	Plan
	start      time.Time
	sending    context.Context
	fail       context.CancelCauseFunc
	unanswered atomic.Int32
	draining   atomic.Bool // The last bulk sentence has been sent.

	mu           sync.Mutex // guards translations, and all samples
	translations []string
}

// samples are the measurements of the bulk work, or of one class.
type samples struct {
	latencies, waits, underLoad []time.Duration
	failed                      int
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
	r := &run{Plan: plan, start: time.Now(), sending: sending, fail: fail, translations: make([]string, len(plan.Sentences))}

	var bulk, paced sync.WaitGroup
	var bulkSamples samples
	var next atomic.Int64
	for range plan.Outstanding {
		bulk.Go(func() { r.sendBulk(ctx, bulkTarget, &next, &bulkSamples) })
	}
	classSamples := make([]samples, len(plan.Classes))
	for i := range plan.Classes {
		paced.Go(func() { r.sendPaced(ctx, classTarget, i, chosen[i], &classSamples[i]) })
	}

	if plan.Duration == 0 {
		bulk.Wait()
	} else {
		sleepUntil(ctx, r.start.Add(plan.Duration))
	}
	stopSending()
	pacedFor := time.Since(r.start).Seconds()
	bulk.Wait()
	report := Report{Bulk: bulkSamples.traffic(plan.BulkPatience, time.Since(r.start).Seconds()), Translations: r.translations}
	paced.Wait()
	report.Seconds = time.Since(r.start).Seconds()

	done := report.Bulk.Latency.Count
	for i, class := range plan.Classes {
		report.Classes = append(report.Classes, classSamples[i].traffic(class.Patience, pacedFor))
		done += len(classSamples[i].latencies)
	}
	report.PerSecond = float64(done) / report.Seconds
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
		chosen[i] = class.Choose(p.Sentences)
		if len(chosen[i]) == 0 {
			return nil, fmt.Errorf("no sentence has at most %d words", class.Words)
		}
	}
	return chosen, nil
}

// sendBulk sends one bulk sentence after another.
func (r *run) sendBulk(ctx context.Context, target Target, next *atomic.Int64, s *samples) {
	for r.sending.Err() == nil {
		i := int(next.Add(1) - 1)
		if i >= len(r.Sentences) && r.Duration == 0 {
			r.draining.Store(true)
			return
		}
		i %= len(r.Sentences)
		translation, _ := r.send(ctx, target, r.Sentences[i], r.BulkPatience, time.Now(), s)
		r.mu.Lock()
		r.translations[i] = translation
		r.mu.Unlock()
	}
}

// sendPaced sends a class's sentences at their times, and waits for their replies.
func (r *run) sendPaced(ctx context.Context, target Target, index int, sentences []string, s *samples) {
	class := r.Classes[index]
	gap := class.Gaps(index, r.Even)
	var replies sync.WaitGroup
	defer replies.Wait()
	next := r.start
	for i := 0; ; i++ {
		next = next.Add(gap())
		due := next
		if !sleepUntil(r.sending, due) {
			return
		}
		if r.unanswered.Add(1) > maxUnanswered {
			r.fail(fmt.Errorf("%d sentences await their replies: the rates are beyond the server", maxUnanswered))
		}
		underLoad := !r.draining.Load()
		replies.Go(func() {
			defer r.unanswered.Add(-1)
			_, latency := r.send(ctx, target, sentences[i%len(sentences)], class.Patience, due, s)
			if underLoad {
				r.mu.Lock()
				defer r.mu.Unlock()
				s.underLoad = append(s.underLoad, make([]time.Duration, max(i+1-len(s.underLoad), 0))...)
				s.underLoad[i] = latency
			}
		})
	}
}

func (r *run) send(ctx context.Context, target Target, text string, patience int32, due time.Time, s *samples) (string, time.Duration) {
	reply, err := target(ctx, text, patience)
	latency := time.Since(due)

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err == nil:
		s.latencies = append(s.latencies, latency)
		s.waits = append(s.waits, reply.Queued)
	case errors.Is(err, ErrRefused):
		s.failed++
	default:
		r.fail(err)
	}
	return reply.Text, latency
}

func (s *samples) traffic(patience int32, seconds float64) Traffic {
	return Traffic{
		Patience:  patience,
		PerSecond: float64(len(s.latencies)) / seconds,
		Failed:    s.failed,
		Latency:   Summarize(s.latencies),
		Wait:      Summarize(s.waits),
		UnderLoad: s.underLoad,
	}
}

// sleepUntil reports whether the time came before ctx ended.
func sleepUntil(ctx context.Context, when time.Time) bool {
	select {
	case <-time.After(time.Until(when)):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
