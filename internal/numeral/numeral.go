// Package numeral finds the numbers in a translation that its source does not account for, and
// says what they should have been.
//
// It does not know which language writes numbers how. A numeral has every value that some
// convention gives it, so "1,250" is both 1250 and 1.250, and "1,250,50" has no value.
package numeral

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Text is a sentence, and the code of its language.
type Text struct{ Text, Language string }

// A numeral is a run of ASCII digits, with single separators between them.
type numeral struct {
	text       string
	start, end int
	values     []value
	// next is the letters that follow it, in lower case, after at most one space.
	next string
}

// A value is the digits on each side of a decimal point.
type value struct{ whole, fraction string }

// spaces are those that may separate groups of three digits.
const spaces = " \u00a0\u202f"

var (
	numeralPattern = regexp.MustCompile(`\d{1,3}(?:[` + spaces + `]\d{3})+(?:[.,]\d+|\b)|\d+(?:[.,'’]\d+)*`)
	// groupedPattern allows groups of two before the last, as in India's 1,50,000.
	groupedPattern = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:\D\d{3})+|(?:,\d\d)+,\d{3})$`)
	nextPattern    = regexp.MustCompile(`^[` + spaces + `-]?°?(\pL*)`)
)

// findSpans returns where the numerals are. That of a fraction such as .25 includes its point.
func findSpans(text string) [][]int {
	spans := numeralPattern.FindAllStringIndex(text, -1)
	for _, span := range spans {
		before, hasPoint := strings.CutSuffix(text[:span[0]], ".")
		r, _ := utf8.DecodeLastRuneInString(before)
		if hasPoint && (before == "" || unicode.IsSpace(r) || unicode.In(r, unicode.Sc, unicode.Ps)) {
			span[0]--
		}
	}
	return spans
}

func findNumerals(text string) []numeral {
	var numerals []numeral
	for _, match := range findSpans(text) {
		n := numeral{text: text[match[0]:match[1]], start: match[0], end: match[1]}
		n.values = valuesOf(n.text)
		n.next = strings.ToLower(nextPattern.FindStringSubmatch(text[n.end:])[1])
		numerals = append(numerals, n)
	}
	return numerals
}

// valuesOf reads a numeral as a whole number, and as one with a fraction.
func valuesOf(text string) (values []value) {
	if isWhole(text) {
		values = append(values, wholeValue(digitsOf(text)))
	}
	if point := strings.LastIndexAny(text, ".,"); point >= 0 {
		whole := text[:point]
		if isWhole(whole) && !strings.Contains(whole, text[point:point+1]) {
			values = append(values, value{whole: cmp.Or(digitsOf(whole), "0"), fraction: text[point+1:]})
		}
	}
	return values
}

// isWhole reports whether a numeral is plain digits, or groups of them with one kind of separator.
func isWhole(text string) bool {
	separators := []rune(strings.Join(strings.FieldsFunc(text, isDigit), ""))
	return len(separators) == 0 || len(slices.Compact(separators)) == 1 && groupedPattern.MatchString(text)
}

// wholeValue drops the zero that pads a day or an hour. A longer number's zeros matter, as in a code.
func wholeValue(digits string) value {
	if len(digits) == 2 {
		digits = strings.TrimPrefix(digits, "0")
	}
	return value{whole: digits}
}

// significand returns the digits between the first and the last that are not 0, and the power
// of ten of the first.
func (v value) significand() (digits string, exponent int) {
	digits = strings.TrimLeft(v.whole+v.fraction, "0")
	return strings.TrimRight(digits, "0"), len(digits) - len(v.fraction) - 1
}

// parts returns the numbers between a numeral's separators.
func (n numeral) parts() []value {
	var parts []value
	for _, digits := range strings.FieldsFunc(n.text, func(r rune) bool { return !isDigit(r) }) {
		parts = append(parts, wholeValue(digits))
	}
	return parts
}

// timePattern matches a time of day such as 5.30, which looks like a fraction.
var timePattern = regexp.MustCompile(`^(?:[01]?\d|2[0-4])\.[0-5]\d$`)

// mayBeSeveral reports whether the numeral may be a date, a time or a list, rather than one number.
func (n numeral) mayBeSeveral() bool {
	return len(n.values) == 0 || strings.ContainsAny(n.text, spaces) || timePattern.MatchString(n.text)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if isDigit(r) {
			return r
		}
		return -1
	}, text)
}

// ToASCII turns another script's digit or separator into ASCII. Unicode has each script's
// digits in a row, from 0.
func ToASCII(r rune) rune {
	switch {
	case r == '٫':
		return '.'
	case r == '٬':
		return ','
	case r < utf8.RuneSelf || !unicode.IsDigit(r):
		return r
	}
	first := r
	for unicode.IsDigit(first - 1) {
		first--
	}
	return '0' + (r-first)%10
}
