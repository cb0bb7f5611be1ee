package numeral

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// English is the code of the one language whose number words this package reads. It is on one
// side of each of the native engine's models.
const English = "en"

// englishWords has the words that a translation may give as digits.
var englishWords = func() map[string]int {
	words := map[string]int{"zero": 0, "once": 1, "twice": 2, "dozen": 12, "noon": 12, "midday": 12, "midnight": 24, "sept": 9}
	for _, series := range []struct {
		first, step int
		words       string
	}{
		{1, 1, "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"},
		{1, 1, "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"},
		{13, 1, "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"},
		{20, 10, "twenty thirty forty fifty sixty seventy eighty ninety"},
		{20, 10, "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth"},
		{20, 10, "twenties thirties forties fifties sixties seventies eighties nineties"},
		{1, 1, "january february march april may june july august september october november december"},
		{1, 1, "jan feb mar apr may jun jul aug sep oct nov dec"},
	} {
		for i, word := range strings.Fields(series.words) {
			words[word] = series.first + i*series.step
		}
	}
	return words
}()

// englishScales has the words that multiply a number.
var englishScales = map[string]int64{"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}

// isEnglishScale reports whether a word after digits multiplies them.
func isEnglishScale(word string) bool {
	word = strings.TrimSuffix(word, "s")
	return englishScales[word] > 0 || slices.Contains([]string{"k", "m", "mn", "b", "bn", "tn", "lakh", "crore"}, word)
}

var timeOfDayPattern = regexp.MustCompile(`(?i)\d[:.h]\d\d\b|(?:\d|\b)[ap]\.?m\b|o.clock|morning|noon|midday|evening|night`)

// tellsTime reports whether a text has a time of day in digits, or English words that go with one.
func tellsTime(text string) bool { return timeOfDayPattern.MatchString(text) }

// maxSpelled bounds a spelled number before it is multiplied, so that it cannot overflow.
const maxSpelled = 1e4

// englishValues returns the numbers that a text spells out. A number of several words gives the
// value of each, and the total so far, since "twenty five" may also be two numbers.
func englishValues(text string) (values []value) {
	add := func(n int64) { values = append(values, value{whole: strconv.FormatInt(n, 10)}) }
	var total, group int64 // group is the part since the last scale above a hundred
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		n, isNumber := englishWords[word]
		scale := englishScales[word]
		switch {
		case word == "and":
			continue
		case isNumber:
			add(int64(n))
			// A word that cannot go on from the last starts a number, as in "first twenty-five".
			if group%100 != 0 && (n >= 10 || group%10 != 0) {
				total, group = 0, 0
			}
			group += int64(n)
		case scale == 0 || group > maxSpelled:
			total, group = 0, 0
			continue
		case word == "hundred":
			group = max(group, 1) * scale
		default:
			total, group = total+max(group, 1)*scale, 0
		}
		add(total + group)
	}
	return values
}
