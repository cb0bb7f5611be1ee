package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// draftWithQueue translates a sentence in which "queue" must become the target. The model gives the answers in turn.
func draftWithQueue(sentence, target string, aligns bool, answers ...string) (translation string, asked []string, warnings int) {
	var terms []Term
	for span := range (Span{0, len(sentence)}).Matches(sentence, regexp.MustCompile("[Qq]ueue|队列")) {
		terms = append(terms, Term{span, target})
	}
	d := NewDraftWithTerms([]string{sentence}, map[int][]Term{0: terms}, Traits{Aligns: aligns})
	for d.Pending() > 0 {
		texts, _ := d.NextRound()
		for i, text := range texts {
			d.Answer(i, aligned(answers[min(len(asked), len(answers)-1)])(text))
			asked = append(asked, text)
		}
	}
	translations, all := d.Result()
	return translations[0], asked, len(all)
}

func TestEachMethodOfPlacingATermIsTriedInTurn(t *testing.T) {
	const full = "The queue is full."
	for name, c := range map[string]struct {
		sentence, target string
		aligns           bool
		answers, asked   []string
		want             string
	}{
		"the model chooses it": {full, "Reihe", true, []string{"Die Reihe ist voll."}, []string{full}, "Die Reihe ist voll."},
		"in another case":      {full, "Reihe", false, []string{"Die reihe ist voll."}, []string{full}, "Die Reihe ist voll."},
		"it copies it, and the article agrees": {
			full, "Reihe", true, []string{"Der:1 Stau:2 ist voll.", "Die Reihe ist voll."}, []string{full, "The Reihe is full."}, "Die Reihe ist voll.",
		},
		"it replaces its aligned words, but no article": {
			full, "fila", true, []string{"A:2 linha:2 de:2 espera:2 encheu:4."}, []string{full, "The fila is full."}, "A fila encheu.",
		},
		"a copy with a new fault is not used": {
			full, "Reihe", true, []string{"Der:1 Stau:2 ist voll.", ""}, []string{full, "The Reihe is full."}, "Der Reihe ist voll.",
		},
		"a compound is not replaced": {
			"The queue time.", "Stau", true,
			[]string{"Die Stauzeit:2.", "Die Stauzeit.", "Die X1-Zeit."},
			[]string{"The queue time.", "The Stau time.", "The X1 time."},
			"Die Stau-Zeit.",
		},
		"with no alignments, a placeholder": {
			full, "Reihe", false,
			[]string{"Der Stau ist voll.", "Der Stau ist voll.", "Das X1 ist voll."},
			[]string{full, "The Reihe is full.", "The X1 is full."},
			"Das Reihe ist voll.",
		},
		"what stays is not copied": {full, "queue", false, []string{"A fila.", "A X1."}, []string{full, "The X1 is full."}, "A queue."},
		"each match needs its own": {
			"A queue of queue.", "fila", false,
			[]string{"Uma fila de linha.", "Uma fila de fila."},
			[]string{"A queue of queue.", "A queue of fila."},
			"Uma fila de fila.",
		},
		"placeholders for the missing, and then for all": {
			"A queue of queue.", "fila", false,
			[]string{"Uma fila de linha.", "Uma fila de linha.", "Uma linha de X1.", "Uma X1 de X2."},
			[]string{"A queue of queue.", "A queue of fila.", "A queue of X1.", "A X1 of X2."},
			"Uma fila de fila.",
		},
		"a capital at the start": {"Queue full.", "fila", false, []string{"Linha cheia.", "Linha cheia.", "X1 cheia."}, []string{"Queue full.", "Fila full.", "X1 full."}, "Fila cheia."},
		"and not elsewhere":      {"Queue size.", "fila", false, []string{"Tamanho da Fila."}, []string{"Queue size."}, "Tamanho da fila."},
		"a term alone":           {"<b>Queue</b>:", "fila", true, []string{""}, nil, "<b>Fila</b>:"},
		"tags follow a replacement": {
			"<i>The</i> <b>queue</b> fills.", "Warteschlange", true,
			[]string{"Voll:3 der:1 Stau:2."},
			[]string{"The queue fills.", "The Warteschlange fills."},
			"Voll <i>der</i> <b>Warteschlange</b>.",
		},
		"tags as placeholders": {
			"A <b>queue</b> fills.", "fila", false,
			[]string{"Uma [1] linha [2] enche.", "Uma [1] fila [2] enche."},
			[]string{"A [1] queue [2] fills.", "A [1] fila [2] fills."},
			"Uma <b>fila</b> enche.",
		},
		"terms that touched get a space": {"队列队列满了", "queue", false, []string{"Full", "queue queue full"}, []string{"队列队列满了", "Queue queue满了"}, "Queue queue full"},
	} {
		got, asked, warnings := draftWithQueue(c.sentence, c.target, c.aligns, c.answers...)
		if got != c.want || !slices.Equal(asked, c.asked) || warnings > 0 {
			t.Errorf("%s: got %q with %d warnings after %q, want %q after %q", name, got, warnings, asked, c.want, c.asked)
		}
	}
}

func TestASentenceThatIsLeftUntranslatedStillHasItsTerms(t *testing.T) {
	got, _, warnings := draftWithQueue("The queue is full.", "Reihe", false, "")
	if got != "The Reihe is full." || warnings == 0 {
		t.Errorf("got %q with %d warnings", got, warnings)
	}
}

func TestASentenceWithTooManyTermsHasPlaceholdersAtOnce(t *testing.T) {
	for n, want := range map[int]string{maxSearchedTerms: "queue a", maxSearchedTerms + 1: "X1 a"} {
		if _, asked, _ := draftWithQueue(strings.Repeat("queue a ", n), "fila", false, ""); !strings.HasPrefix(asked[0], want) {
			t.Errorf("with %d terms, the model was first asked %q", n, asked[0])
		}
	}
}
