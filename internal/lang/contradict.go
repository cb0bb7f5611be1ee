package lang

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxCheckedBytes bounds the cost of [Contradicts].
	maxCheckedBytes = 512
	// openingBytes is how much of a text is scored first. Mostly that shows the stated language.
	openingBytes = 32
	// minWords is the fewest plain words that can contradict. Fewer may be a loan or a title.
	minWords = 3
	// minOdds is how much likelier another language must be than the stated one.
	minOdds = 500
	// minProbability is what the other language needs in all. Jargon fits no language well.
	minProbability = 0.5
)

// Contradicts reports whether the prose is plainly not in the stated language. It is false in
// doubt: for a few words, for names and code, and for a language that the detector does not know.
func Contradicts(prose string, stated Tag) bool {
	prose = prefix(prose, maxCheckedBytes)
	if hasFunctionWord(prose, stated) {
		return false
	}
	if !slices.ContainsFunc(detectable(), stated.isCoveredBy) {
		return false
	}
	if len(prose) > 2*openingBytes && likeliest(score(normalize(prefix(prose, openingBytes)))).tag.base == stated.base {
		return false
	}

	// Names can mislead either way, so the text must be foreign both with them and without.
	plain, words := plainWords(prose)
	return words >= minWords && isForeign(plain, stated) && isForeign(prose, stated)
}

// isCoveredBy reports whether a detectable language was learned from text in t's language and script.
func (t Tag) isCoveredBy(detected Tag) bool {
	return detected == t.Broad() || detected == simplifiedChinese && t.Broad() == traditionalChinese
}

// isForeign reports whether some one language fits the text well, and far better than the stated one.
func isForeign(text string, stated Tag) bool {
	candidates := score(normalize(text))
	if likeliest(candidates).tag.base == stated.base {
		return false
	}
	var best Tag
	var pBest, pStated float64
	for tag, p := range probabilities(candidates) {
		if p > pBest {
			best, pBest = tag, p
		}
		if tag.base == stated.base {
			pStated = max(pStated, p)
		}
	}
	return best != notLanguage && pBest >= minProbability && pBest >= minOdds*pStated
}

// plainWords returns the prose without its names and code, and how many words are left.
func plainWords(prose string) (string, int) {
	var plain []string
	count := 0
	for i, field := range strings.Fields(prose) {
		word := strings.TrimFunc(field, isProsePunctuation)
		first, size := utf8.DecodeRuneInString(word)
		switch {
		case strings.ContainsFunc(word, isUnspaced):
			count += countUnspacedWords(word)
		case word == "" || !unicode.IsLetter(first) || strings.ContainsFunc(word[size:], isNotInPlainWord):
			continue
		case unicode.IsUpper(first) && i > 0:
			continue
		default:
			count++
		}
		plain = append(plain, field)
	}
	return strings.Join(plain, " "), count
}

func isProsePunctuation(r rune) bool {
	return strings.ContainsRune(`.,;:!?"'()`, r) || r >= utf8.RuneSelf && unicode.IsPunct(r)
}

func isNotInPlainWord(r rune) bool {
	return unicode.IsUpper(r) || !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' && r != '’'
}

// isUnspaced reports whether a character is of a script that puts no spaces between words.
func isUnspaced(r rune) bool {
	return r >= utf8.RuneSelf &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// countUnspacedWords estimates the words in a run of such characters.
func countUnspacedWords(run string) int {
	const charsPerWord = 3
	chars := 0
	for _, r := range run {
		if isUnspaced(r) {
			chars++
		}
	}
	return chars / charsPerWord
}
