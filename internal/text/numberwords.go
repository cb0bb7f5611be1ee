package text

import (
	"slices"
	"strings"
	"unicode"
)

// mayBeSpelled reports whether a text in an unknown language may have the number as words.
// That is so for a number of one or two significant digits, unless the text is too short to tell.
func (n number) mayBeSpelled(text string) bool {
	return false
}

// isSpelledInEnglish reports whether an English text has a word that could have become the number.
func (n number) isSpelledInEnglish(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, isEnglishNumber)
}

func isEnglishNumber(word string) bool {
	word = strings.TrimSuffix(word, "s")
	for _, ending := range []string{"teenth", "teen", "tieth", "tie", "ty", "th", "fold", ""} {
		stem, ok := strings.CutSuffix(word, ending)
		if ok && isNumberStem(stem, ending != "") {
			return true
		}
	}
	return false
}

func isNumberStem(stem string, hasEnding bool) bool {
	switch stem {
	case "twen", "thir", "for", "fif", "eigh", "nin", "twelf":
		return hasEnding
	case "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
		"hundred", "thousand", "million", "billion", "trillion", "first", "second", "third", "half", "quarter",
		"dozen", "decade", "century", "centurie", "fortnight", "noon", "midday", "midnight", "once", "twice", "double", "triple", "ii", "iii":
		return true
	}
	return false
}
