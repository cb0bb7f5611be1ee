package codec

import (
	"slices"
	"strings"
	"unicode"
)

// minShoutedLetters is the fewest capitals that count as shouting. Fewer are likelier an abbreviation.
const minShoutedLetters = 4

// isShouted reports whether the text is written in capitals. A text with letters of a script
// that has no case is not, since its capitals are names or abbreviations.
func isShouted(text string) bool {
	isOtherLetter := func(r rune) bool { return unicode.In(r, unicode.Ll, unicode.Lt, unicode.Lo) }
	if strings.ContainsFunc(text, isOtherLetter) {
		return false
	}
	capitals := 0
	for _, word := range plainWords(compose(text)) {
		for _, ch := range word {
			if unicode.IsUpper(ch.r) {
				capitals++
			}
		}
	}
	return capitals >= minShoutedLetters
}

// toSentenceCase puts the plain words in lower case, except for the first one's first letter.
func toSentenceCase(chars []char) {
	for i, word := range plainWords(chars) {
		for j := range word {
			switch {
			case i == 0 && j == 0:
			case word[j].r == 'Σ' && j > 0 && j == len(word)-1:
				word[j].r = 'ς'
			default:
				word[j].r = unicode.ToLower(word[j].r)
			}
		}
	}
}

// plainWords returns the words that have no digit, as slices of chars. A word with a digit is
// a code, or a placeholder such as X1, and keeps its case.
func plainWords(chars []char) [][]char {
	var words [][]char
	for start := 0; start < len(chars); {
		end := start
		for end < len(chars) && isInWord(chars[end].r) {
			end++
		}
		word := chars[start:end]
		hasDigit := slices.ContainsFunc(word, func(ch char) bool { return unicode.IsDigit(ch.r) })
		if len(word) > 0 && !hasDigit {
			words = append(words, word)
		}
		start = end + 1
	}
	return words
}

func isInWord(r rune) bool {
	return r == '_' || unicode.In(r, unicode.L, unicode.M, unicode.N)
}
