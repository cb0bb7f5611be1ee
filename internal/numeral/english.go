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
var englishWords = func() map[string]int64 {
	words := map[string]int64{"zero": 0, "once": 1, "twice": 2, "dozen": 12, "noon": 12, "midday": 12, "midnight": 24, "sept": 9}
	for _, series := range []struct {
		first, step int64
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
			words[word] = series.first + int64(i)*series.step
		}
	}
	return words
}()

// englishImplied has the words that a translation may give with digits although they are no numerals, as in "24h" for "around the clock".
var englishImplied = map[string][]int64{
	"a": {1}, "an": {1}, "single": {1}, "both": {2}, "couple": {2}, "pair": {2}, "double": {2}, "triple": {3},
	"half": {30, 50}, "quarter": {15, 25}, "clock": {24}, "fortnight": {2, 14, 15}, "decade": {10}, "century": {100},
}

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
	var s spelledNumber
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		for _, n := range englishImplied[word] {
			add(n)
		}
		n, isNumber := englishWords[word]
		scale := englishScales[word]
		switch {
		case word == "and" || word == "a":
		case word == "half":
			s.hasHalf = true
			values = append(values, value{whole: strconv.FormatInt(s.group, 10), fraction: "5"})
		case isNumber:
			s.add(n)
			add(n)
			add(s.total + s.group)
		case scale > 0 && s.group <= maxSpelled:
			s.multiply(scale)
			add(s.total + s.group)
		default:
			s = spelledNumber{}
		}
	}
	return values
}

// A spelledNumber is the words of a number that have been read so far.
type spelledNumber struct {
	// total is the part up to the last scale above a hundred, and group is the rest.
	total, group int64
	hasHalf      bool
}

// add reads a word below a hundred. One that cannot go on from the last starts a new number, as
// in "the first twenty".
func (s *spelledNumber) add(n int64) {
	if s.group%100 != 0 && (n >= 10 || s.group%10 != 0) {
		*s = spelledNumber{}
	}
	s.group += n
}

func (s *spelledNumber) multiply(scale int64) {
	product := max(s.group, 1) * scale
	if s.hasHalf {
		product = s.group*scale + scale/2
	}
	s.group, s.hasHalf = product, false
	if scale > 100 {
		s.total, s.group = s.total+product, 0
	}
}
