package native

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/warning"
)

func TestThePublishedModelsTranslate(t *testing.T) {
	for _, c := range []struct {
		model  *model
		target string
		want   string
	}{
		{tiny(t), "pt", "A casa é pequena."},
		{t5Small(t), "de", "Das Haus ist klein."},
		{t5Small(t), "fr", "La maison est petite."},
	} {
		got := alone(t, c.model, Request{Source: "en", Target: c.target, Text: "The house is small."})
		if got.Text != c.want || got.Err != nil || got.Warnings != nil || got.Alignments != nil {
			t.Errorf("got %+v, want just %q", got.Result, c.want)
		}
	}
}

func TestWhatCannotBeTranslatedIsAnsweredWithoutARow(t *testing.T) {
	m := tiny(t)
	tooLong := strings.Repeat("the ", m.maxTokens)
	for _, c := range []struct{ target, text, want string }{
		{"fi", short, "the model does not translate en-fi"},
		{"pt", tooLong, fmt.Sprintf("the sentence takes %d tokens and the model's limit is %d: split it into shorter sentences", m.maxTokens+1, m.maxTokens)},
		{"pt", " \t", " \t"},
	} {
		o := newRig(t).submit(m, Request{Source: "en", Target: c.target, Text: c.text})
		got := o.Text
		if o.Err != nil {
			got = o.Err.Error()
		}
		if o.row != nil || got != c.want {
			t.Errorf("got %q, want %q at once", got, c.want)
		}
	}
	if o := alone(t, m, english(m, tooLong[len("the "):], 0)); o.Err != nil {
		t.Errorf("a sentence at the limit failed: %v", o.Err)
	}
}

func TestATranslationThatRunsOnIsCutShort(t *testing.T) {
	m := tiny(t)
	r := newRig(t)
	o := r.submit(m, english(m, long, 0))
	o.row.guard = o.row.newGuard(2)
	r.await(t, o)
	if whole := alone(t, m, english(m, long, 0)).Text; o.Text == "" || o.Text == whole || !strings.HasPrefix(whole, o.Text) {
		t.Errorf("got %q, want the start of %q", o.Text, whole)
	}
	if !slices.Contains(o.Warnings, warningCutShort) {
		t.Errorf("the warnings are %v", o.Warnings)
	}
}

func TestACharacterThatTheVocabularyLacksGivesAWarning(t *testing.T) {
	m := t5Small(t)
	if o := alone(t, m, english(m, "The sign says 猫.", 0)); !slices.Equal(o.Warnings, []warning.Warning{warningUnknown}) {
		t.Errorf("the warnings are %v", o.Warnings)
	}
}
