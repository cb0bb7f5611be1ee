package request

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A gatedEngine has one slot, and answers in capitals once the channel is closed.
type gatedEngine chan struct{}

func (gatedEngine) Name() string { return "gated" }

func (e gatedEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	models := []worker.Model{{Name: "m", Pairs: []worker.Pair{{Source: "en", Target: "de"}}}}
	ready(worker.Offer{Slots: 1, Models: models, Translate: func(_ context.Context, b *worker.Batch) error {
		<-e
		for i, item := range b.Items {
			if err := b.Answer(i, worker.Result{Text: strings.ToUpper(item.Text)}); err != nil {
				return err
			}
		}
		return nil
	}})
	<-ctx.Done()
	return nil
}

// submitGated submits each text with itself as its id, and returns before the engine answers.
func submitGated(t *testing.T, texts ...string) (*Session, gatedEngine) {
	engine := make(gatedEngine)
	s := open(t, newService(t, budget.Limits{Window: 1000, WindowBytes: 1 << 20, MaxHeldBytes: 1 << 20, MaxStreams: 2}, engine))
	for _, text := range texts {
		if err := s.Submit(t.Context(), &tarryv1.Submit{Id: text[:min(len(text), 10)], Text: text, Target: "de"}); err != nil {
			t.Fatal(err)
		}
	}
	return s, engine
}

func expectText(t *testing.T, s *Session, want string) {
	t.Helper()
	if reply, err := s.Next(t.Context()); err != nil || reply.GetText() != want {
		t.Fatalf("got %.100v, %v; want %.20q", reply, err, want)
	}
}

func TestShortRepliesKeepTheOrderOfTheEnginesAnswers(t *testing.T) {
	var texts []string
	for i := range 200 {
		texts = append(texts, "Sentence "+strings.Repeat("ab ", i%7)+"end.")
	}
	s, engine := submitGated(t, texts...)
	close(engine)
	for _, text := range texts {
		expectText(t, s, strings.ToUpper(text))
	}
}

func TestAPanicInProcessingAnAnswerFailsOnlyItsRequest(t *testing.T) {
	s, engine := submitGated(t, "Before.", "Broken.", "After.")
	s.unfinished["Broken."].draft = nil
	close(engine)

	expectText(t, s, "BEFORE.")
	reply, err := s.Next(t.Context())
	if failed := reply.GetError(); err != nil || failed.GetMessage() != panics.ErrInternal.Error() || !failed.GetTextSpecific() {
		t.Errorf("got %v, %v", reply, err)
	}
	expectText(t, s, "AFTER.")
	if restarts := s.service.cfg.Pool.Status()[0].Restarts; restarts != 0 {
		t.Errorf("the engine was restarted %d times", restarts)
	}
}

func TestAnEngineMayReuseItsWarningsOnceItHasAnswered(t *testing.T) {
	s, engine := submitGated(t, "Text.")
	defer close(engine)
	s.isProcessing = true // The answer waits until the test processes it.
	warnings := []string{"given"}
	s.onAnswer(s.unfinished["Text."], 0, worker.Outcome{Result: worker.Result{Text: "TEXT.", Warnings: warnings}})
	warnings[0] = "overwritten"
	s.processAnswered()

	if reply, err := s.Next(t.Context()); err != nil || !slices.Equal(reply.GetWarnings(), []string{"given"}) {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestSlowProcessingHoldsUpNeitherTheEngineNorOtherRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long := strings.Repeat("A long text. ", quota.LongTextBytes/10)
		s, engine := submitGated(t, "Stuck.", long)
		s.isProcessing = true // The goroutine for short requests seems to be busy for ever.
		close(engine)

		expectText(t, s, strings.ToUpper(long))
		other := open(t, s.service)
		if err := other.Submit(t.Context(), &tarryv1.Submit{Text: "Other.", Target: "de"}); err != nil {
			t.Fatal(err)
		}
		expectText(t, other, "OTHER.")
		s.processAnswered()
		expectText(t, s, "STUCK.")
	})
}
