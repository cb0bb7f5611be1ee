package server

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/worker"
)

func expectReply(t *testing.T, reply *tarryv1.TranslateResponse, text string, codes ...warning.Code) {
	t.Helper()
	if reply.GetText() != text || !slices.Equal(reply.GetWarningCodes(), codes) || len(reply.GetWarnings()) != len(codes) {
		t.Errorf("got %v, want %q with %v", reply, text, codes)
	}
}

func TestJunkIsNeitherWrittenNorCached(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{CacheBytes: 1 << 20})
	s := ts.open()
	s.submit(0, "Okay.")
	fake.Say(fmt.Sprintf(`{"result":{"batch":%d,"text":"A A A A"}}`, fake.Batch().ID))
	expectReply(t, s.expect("Okay.", ok), "Okay.", warning.Untranslated)
	translated(t, s, fake, "Okay.")
}

func TestTextThatIsNotInItsSourceLanguageIsFlagged(t *testing.T) {
	s := serve(t, Config{}).open()
	s.submit(0, "Das Haus ist klein.")
	expectReply(t, s.expect("Das Haus ist klein.", ok), "DAS HAUS IST KLEIN.", warning.WrongLanguage)
	s.submit(0, "The house is small.")
	expectReply(t, s.expect("The house is small.", ok), "THE HOUSE IS SMALL.")
}

// A funcEngine has one model, and answers with a function.
type funcEngine struct {
	model, fetched worker.Model
	answer         func(worker.Item) worker.Result
}

func (funcEngine) Name() string { return "func" }

func (e funcEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	ready(worker.Offer{
		Slots: 1, Models: []worker.Model{e.model},
		Fetch: func(context.Context, string) (worker.Model, error) { return e.fetched, nil },
		Translate: func(_ context.Context, b *worker.Batch) error {
			for i, item := range b.Items {
				_ = b.Answer(i, e.answer(item)) // A failure shows in the reply.
			}
			return nil
		},
	})
	<-ctx.Done()
	return nil
}

func TestTheRequestThatFetchesAModelKeepsWhatItCannotRead(t *testing.T) {
	pairs := []worker.Pair{{Source: "en", Target: "de"}}
	engine := funcEngine{
		model:   worker.Model{Name: "m", Pairs: pairs, Missing: true},
		fetched: worker.Model{Name: "m", Pairs: pairs, Alphabet: "Flyto.X1"},
		answer: func(item worker.Item) worker.Result {
			if text, _, isCut := strings.Cut(item.Text, "東京"); isCut {
				return worker.Result{Text: text, Warnings: []string{"lost"}, WarningCodes: []string{"missing_characters"}}
			}
			return worker.Result{Text: strings.ToUpper(item.Text)}
		},
	}
	s := serve(t, Config{Engines: []worker.Engine{engine}}).open()
	s.submit(0, "Fly to 東京.")
	expectReply(t, s.expect("Fly to 東京.", ok), "FLY TO 東京.")
}

func TestTagsAreLeftOutOnlyIfEveryEngineOfTheModelAligns(t *testing.T) {
	const source = "A <b>red</b> car."
	engine := func(aligns bool) worker.Engine {
		return funcEngine{
			model: worker.Model{Name: "m", Pairs: []worker.Pair{{Source: "en", Target: "de"}}, Aligns: aligns},
			answer: func(item worker.Item) worker.Result {
				if !item.Align {
					return worker.Result{Text: strings.ToUpper(item.Text)}
				}
				return worker.Result{Text: "Rot ist es.", Alignments: []worker.Alignment{{SourceStart: 2, SourceEnd: 5, TargetEnd: 3}}}
			},
		}
	}
	for want, engines := range map[string][]worker.Engine{
		"<b>Rot</b> ist es.": {engine(true)},
		"A <b>RED</b> CAR.":  {engine(true), engine(false)},
	} {
		s := serve(t, Config{Engines: engines}).open()
		s.submit(0, source)
		expectReply(t, s.expect(source, ok), want)
	}
}
