package native

import (
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/native/codec"
	"github.com/tarry/tarry/internal/testmodel"
)

// spanOf returns where a word first is in a text.
func spanOf(text, word string) codec.Span {
	start := strings.Index(text, word)
	return codec.Span{Start: start, End: start + len(word)}
}

func overlap(a, b codec.Span) bool { return a.Start < b.End && b.Start < a.End }

func TestWordsAlignWhereverTheyMove(t *testing.T) {
	for _, c := range []struct {
		model        *model
		target, text string
		want         map[string]string
	}{
		{tiny(t), "pt", "I bought a red car.", map[string]string{"carro": "car", "vermelho": "red", ".": "."}},
		{t5Small(t), "de", "We have sold the house.", map[string]string{"Haus": "house", "verkauft": "sold", ".": "."}},
		{t5Small(t), "fr", "Anna has a red car.", map[string]string{"Anna": "Anna", "voiture": "car", "rouge": "red"}},
		{
			t5Small(t), "de", "You have not yet paid the bill that we sent you.",
			map[string]string{"nicht": "not", "noch": "yet", "Rechnung": "bill", "zahlt": "paid", "wir": "we"},
		},
	} {
		o := alone(t, c.model, Request{Source: "en", Target: c.target, Text: c.text, Align: true})
		for target, source := range c.want {
			isLink := func(a Alignment) bool {
				return overlap(a.Target, spanOf(o.Text, target)) && overlap(a.Source, spanOf(c.text, source))
			}
			if !strings.Contains(o.Text, target) || !slices.ContainsFunc(o.Alignments, isLink) {
				t.Errorf("%q in %q does not align to %q: %v", target, o.Text, source, o.Alignments)
			}
		}
	}
}

func TestAT5WhoseHeadsAreUnknownGivesNoAlignments(t *testing.T) {
	dir := t.TempDir()
	if err := (testmodel.RandomT5{}).Write(dir); err != nil {
		t.Fatal(err)
	}
	m, err := loadModel(dir)
	if err != nil {
		t.Fatal(err)
	}
	req := english(m, short, 0)
	req.Align = true
	if o := alone(t, m, req); m.Aligns || o.Err != nil || o.Alignments != nil {
		t.Errorf("Aligns is %t, and the result is %+v", m.Aligns, o.Result)
	}
}
