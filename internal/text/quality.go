package text

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/warning"
)

// These warnings tell a client about a translation that could not be put right.
var (
	warnEmpty      = warning.Warning{Code: warning.Untranslated, Text: "the model gave no translation for some words, which are left as they were"}
	warnLoop       = warning.Warning{Code: warning.LowConfidence, Text: "the translation repeats itself"}
	warnShort      = warning.Warning{Code: warning.Omission, Text: "the translation is much shorter than its source, so part may be missing"}
	warnNumber     = warning.Warning{Code: warning.NumberChanged, Text: "a number in the source is missing from the translation"}
	warnPieces     = warning.Warning{Code: warning.Fragmented, Text: "the model lost a placeholder or a tag, so the text around it was translated in pieces"}
	warnUnreadable = warning.Warning{Code: warning.Untranslated, Text: "the model cannot read this script, so the text is left as it was"}
)

// minLenToCompare is the shortest source whose length is compared with its translation's.
// Below it, a good translation is too often much shorter.
const minLenToCompare = 80

// qualityWarning returns what looks wrong with a model's answer, or the empty string.
func qualityWarning(source, translation string) warning.Warning {
	from, to := weightedLen(source), weightedLen(translation)
	switch {
	case to > 3*from+60, to > from+from/3+16 && mostRepeats(translation) > max(mostRepeats(source)+1, 3):
		return warnLoop
	case from < minLenToCompare:
		return warning.Warning{}
	case to < from*3/5:
		return warnShort
	case lacksNumber(source, translation):
		return warnNumber
	}
	return warning.Warning{}
}

// mostRepeats returns the most times that a phrase comes in a row.
func mostRepeats(s string) int {
	const longestPhrase = 12
	words := strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	most := 1
	for period := 1; period <= longestPhrase; period++ {
		run := 0
		for i := period; i < len(words); i++ {
			run++
			if words[i] != words[i-period] {
				run = 0
			}
			most = max(most, 1+run/period)
		}
	}
	return most
}

// lacksNumber reports whether a number of the source has gone. Round and short ones do not
// count, since a translation may spell those out.
func lacksNumber(source, translation string) bool {
	numbers := func(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r < '0' || r > '9' }) }
	wanted := slices.DeleteFunc(numbers(source), func(n string) bool { return len(strings.Trim(n, "0")) < 3 })
	if len(wanted) == 0 || strings.ContainsFunc(translation, func(r rune) bool { return r > '9' && unicode.IsDigit(r) }) {
		return false
	}
	digits := strings.Join(numbers(translation), "")
	return slices.ContainsFunc(wanted, func(n string) bool { return !strings.Contains(digits, n) })
}
