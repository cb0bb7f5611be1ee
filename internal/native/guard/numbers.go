package guard

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/numeral"
)

// sureOfWord is how sure a model must be of a number that may translate a word. Package numeral reads
// only English words, so this applies to other sources.
const sureOfWord = 0.25

// repairNumber rewrites the steps of the first wrong number that it can mend, and reports
// whether there was one. It needs a whole translation, to tell which of the source's numbers are missing.
func (g *Guard) repairNumber() bool {
	texts := g.texts(g.steps[:g.next])
	target := numeral.Text{Text: strings.Join(texts, ""), Language: g.cfg.TargetLanguage}
	for _, m := range numeral.Mismatches(g.cfg.Source, target) {
		first, last := tokenAt(texts, m.Start), tokenAt(texts, m.End-1)
		isRepaired := false
		switch {
		case m.Converted, !m.Garbled && g.cfg.Source.Language != numeral.English && probabilityOf(g.steps[first:last+1]) >= sureOfWord:
		case m.Correction != "":
			isRepaired = g.correct(texts, m)
		default:
			isRepaired = g.divert(first, func(text string) bool { return !strings.ContainsFunc(text, unicode.IsDigit) })
		}
		if isRepaired {
			return true
		}
	}
	return false
}

func probabilityOf(steps []step) float32 {
	probability := float32(1)
	for _, s := range steps {
		probability *= s.Probability
	}
	return probability
}

// correct replaces a number's steps by those of its correction. It reports false if the
// vocabulary cannot spell that. The later steps stay, or else the model might add digits again.
func (g *Guard) correct(texts []string, m numeral.Mismatch) bool {
	// The tokenizer puts a space before a text, so it is given the number's word from its start, as in "($5".
	first, last := tokenAt(texts, m.Start), tokenAt(texts, m.End-1)
	for first > 0 && !strings.HasPrefix(texts[first], " ") {
		first--
	}
	start, text := len(strings.Join(texts[:first], "")), strings.Join(texts[:last+1], "")
	var steps []step
	for _, id := range g.cfg.Vocabulary.Encode(text[start:m.Start] + m.Correction + text[m.End:]) {
		if id == g.cfg.Vocabulary.Unknown() {
			return false
		}
		steps = append(steps, newStep(transformer.Choice{ID: id, Probability: 1}))
	}
	g.steps = slices.Replace(g.steps, first, last+1, steps...)
	return true
}

// tokenAt returns which of the texts has a byte of their concatenation.
func tokenAt(texts []string, offset int) int {
	token := 0
	for offset >= len(texts[token]) {
		offset -= len(texts[token])
		token++
	}
	return token
}
