package text

import (
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/warning"
)

// These warnings tell a client about a translation that could not be put right.
var (
	warnEmpty      = warning.Warning{Code: warning.Untranslated, Text: "the model gave no translation for some words, which are left as they were"}
	warnLoop       = warning.Warning{Code: warning.Untranslated, Text: "the translation repeats itself or runs on, so the text is left as it was"}
	warnInvented   = warning.Warning{Code: warning.Untranslated, Text: "the translation has a number that its source lacks, so the text is left as it was"}
	warnUnreadable = warning.Warning{Code: warning.Untranslated, Text: "the model cannot read this script, so the text is left as it was"}
	warnShort      = warning.Warning{Code: warning.Omission, Text: "the translation is much shorter than its source, so part may be missing"}
	warnNumber     = warning.Warning{Code: warning.NumberChanged, Text: "a number in the source is missing from the translation"}
	warnPieces     = warning.Warning{Code: warning.Fragmented, Text: "the model lost a placeholder or a tag, so the text around it was translated in pieces"}
)

// minLenToCompare is the shortest source whose length is compared with its translation's.
// Below it, a good translation is too often much shorter.
const minLenToCompare = 80

func isFarShorter(source, translation string) bool {
	from := weightedLen(source)
	return from >= minLenToCompare && weightedLen(translation) < from*3/5
}

// findJunk returns why an answer is of no use, or the zero value.
func findJunk(source string, answer Answer) warning.Warning {
	isCutShort := slices.ContainsFunc(answer.Warnings, func(w warning.Warning) bool { return w.Code == warning.CutShort })
	switch {
	case !HasContent(answer.Text):
		return warnEmpty
	case isCutShort, weightedLen(answer.Text) > 3*weightedLen(source)+60, isLoop(source, answer.Text):
		return warnLoop
	}
	return warning.Warning{}
}

// isLoop reports whether a translation has a phrase three times in a row, and clearly more often than its source has any.
func isLoop(source, translation string) bool {
	const leastRepeats = 3
	repeats := mostRepeats(appendWords(make([]string, 0, 64), translation))
	if repeats < leastRepeats || repeats <= mostRepeats(appendWords(nil, source))+1 {
		return false
	}
	// A source may repeat itself with no spaces, as "Hahaha" does.
	letters := slices.DeleteFunc(strings.Split(source, ""), func(s string) bool { return !HasContent(s) })
	inLetters := mostRepeats(letters)
	return inLetters < leastRepeats || repeats > inLetters+1
}

// appendWords splits a text at spaces and hyphens. A sign between spaces counts as a word.
func appendWords(words []string, s string) []string {
	for field := range strings.FieldsSeq(s) {
		word := strings.TrimFunc(field, func(r rune) bool { return !IsAlphanumeric(r) })
		switch {
		case word == "":
			words = append(words, field)
		case strings.Contains(word, "-"):
			words = append(words, strings.Split(word, "-")...)
		case word != "000":
			words = append(words, word)
		}
	}
	return words
}

// mostRepeats returns the most times that a phrase comes in a row.
func mostRepeats(words []string) int {
	const longestPhrase = 12
	most := 1
	for period := 1; period <= min(longestPhrase, len(words)/2); period++ {
		run := 0
		for i := period; i < len(words); i++ {
			if len(words[i]) != len(words[i-period]) || !strings.EqualFold(words[i], words[i-period]) {
				run = 0
				continue
			}
			run++
			most = max(most, 1+run/period)
		}
	}
	return most
}
