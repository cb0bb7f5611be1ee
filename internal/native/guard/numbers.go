package guard

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/numeral"
)

// A number that has no counterpart in the source may still translate a word, as "2ª feira" does
// "Monday". It stays if the model was this sure of it. Invented numbers in NTREX reach 0.45.
const (
	sureOfEnglishWord = 0.8
	// Package numeral reads only English number words, so other languages' get more trust.
	sureOfOtherWord = 0.25
	// maxEnglishWordDigits is the length of what English words imply that numeral does not read.
	maxEnglishWordDigits = 2
)

// repairNumber rewrites the steps of the first wrong number that it can mend, and reports
// whether there was one. It needs a whole translation, to tell which of the source's numbers are missing.
func (g *Guard) repairNumber() bool {
	texts := g.texts(g.steps[:g.next])
	target := numeral.Text{Text: strings.Join(texts, ""), Language: g.cfg.TargetLanguage}
	for _, m := range numeral.Mismatches(g.cfg.Source, target) {
		first, last := tokenAt(texts, m.Start), tokenAt(texts, m.End-1)
		isRepaired := false
		switch {
		case !m.Garbled && g.mayTranslateWord(g.steps[first:last+1], target.Text[m.Start:m.End]):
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

// mayTranslateWord reports whether the model was sure enough of a number that the source lacks.
func (g *Guard) mayTranslateWord(steps []step, number string) bool {
	probability := float32(1)
	for _, s := range steps {
		probability *= s.Probability
	}
	if g.cfg.Source.Language == numeral.English {
		return probability >= sureOfEnglishWord && len(number) <= maxEnglishWordDigits
	}
	return probability >= sureOfOtherWord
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
