package align

import (
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/native/codec"
)

// tokenize splits a text at each |.
func tokenize(marked string) (text string, spans []codec.Span) {
	for token := range strings.SplitSeq(marked, "|") {
		spans = append(spans, codec.Span{Start: len(text), End: len(text) + len(token)})
		text += token
	}
	return text, spans
}

func TestLinks(t *testing.T) {
	for name, c := range map[string]struct {
		source, target string
		attention      [][]float32
		want           []string
	}{
		"words change places":              {"red| car", "carro| vermelho", [][]float32{{0.1, 0.9}, {0.8, 0.2}}, []string{"carro=car", "vermelho=red"}},
		"a word passes over punctuation":   {"Go|!", "Los|!", [][]float32{{0.3, 0.7}, {0.6, 0.4}}, []string{"Los=Go", "!=!"}},
		"a weak link is left out":          {"cats", "die| Katzen", [][]float32{{0.1}, {0.9}}, []string{"Katzen=cats"}},
		"a word's tokens count together":   {"a| sun|flower", "girassol", [][]float32{{0.4, 0.25, 0.35}}, []string{"girassol=flower"}},
		"a space gives way to its word":    {"see| |X", "X", [][]float32{{0.3, 0.6, 0.1}}, []string{"X=X"}},
		"so do a character's bytes":        {"a|,|||猫", "cat", [][]float32{{0.3, 0, 0.6, 0, 0.1}}, []string{"cat=猫"}},
		"a blank token has no link":        {"X", "|X", [][]float32{{1}, {1}}, []string{"X=X"}},
		"a copied name needs no attention": {"a| Re|uters| poll", "enquete| Reuters", [][]float32{{0, 0, 0, 1}, {1, 0, 0, 0}}, []string{"enquete=poll", "Reuters=Reuters"}},
		"unless it is there twice":         {"a| 5| 5", "5", [][]float32{{1, 0, 0}}, []string{"5=a"}},
		"or first on both sides":           {"Die| now", "Die", [][]float32{{0, 1}}, []string{"Die=now"}},
		"a sign is a word":                 {"5| %", "Prozent", [][]float32{{0.3, 0.7}}, []string{"Prozent=%"}},
		"the last token was never read":    {"a| b", "x| y", [][]float32{{1, 0}}, []string{"x=a"}},
	} {
		source, tokens := tokenize(c.source)
		a := New(source, tokens)
		for _, weights := range c.attention {
			a.Add(weights)
		}
		target, spans := tokenize(c.target)
		var got []string
		for _, l := range a.Links(codec.Target{Text: target, Spans: spans}) {
			got = append(got, strings.TrimSpace(target[l.Target.Start:l.Target.End])+"="+strings.TrimSpace(source[l.Source.Start:l.Source.End]))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyLongWordsWithoutAttentionAreOmitted(t *testing.T) {
	a := New(tokenize("The| green| sun|flower|,| today"))
	a.Add([]float32{0, 0, 0, 0.15, 0, 0.85})
	a.Add([]float32{0, 0.1, 0.15, 0, 0, 0.75})
	if omitted, total := a.Omitted(); omitted != len("green") || total != len("Thegreensunflowertoday") {
		t.Errorf("%d of %d letters are omitted", omitted, total)
	}
	a.Reset()
	if omitted, _ := a.Omitted(); omitted != len("greensunflowertoday") {
		t.Errorf("%d letters are omitted after a reset", omitted)
	}
}
