package numeral

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A scaleTest reports whether the word after a value multiplies it, as "million" does.
type scaleTest func(v value, next, language string) bool

// isRescaled reports whether a numeral differs from this number only by a word for its zeros, as "380 mil" does from "380,000".
func (o *origin) isRescaled(n numeral, language string, hasScale scaleTest) bool {
	for _, ours := range o.values {
		ourDigits, ourExponent := ours.significand()
		for _, theirs := range n.values {
			theirDigits, theirExponent := theirs.significand()
			switch {
			case ourDigits != theirDigits:
			case (ourExponent-theirExponent)%3 != 0 && !countsInLakhs(o.next) && !countsInLakhs(n.next):
			case ourExponent < theirExponent && hasScale(ours, o.next, o.language),
				ourExponent > theirExponent && hasScale(theirs, n.next, language):
				return true
			}
		}
	}
	return false
}

// scalePattern matches the words for thousands, millions and billions in most of Firefox's languages, and their abbreviations.
var scalePattern = regexp.MustCompile(`^(?:[kmb]$|mi[lioarj]|m[lrd][ndjr]?$|bi[lnh]|bn$|tril|tau|tsd|t[uūyi][hks]|duiz|ezer|hilj|þús|` +
	`ribu|juta|ngh|ngà|triệ|tỷ|т[ыи]с|хи[лљ]|м[иі][лљ]|мл|тр[илн]|χιλ|εκα|δισ|אל[ףפ]|מיל)`)

// precedesScale is the test for the scales that we know.
func precedesScale(v value, next, language string) bool {
	if language == English {
		return isEnglishScale(next)
	}
	// Spanish has "2.800 millones".
	return strings.HasPrefix(next, "mil") || isShort(v) && (scalePattern.MatchString(next) || countsInLakhs(next))
}

// mayPrecedeScale is the test for a scale that we may not know. Outside English, any word after a short number may be one.
func mayPrecedeScale(v value, next, language string) bool {
	return language != English && isShort(v) && next != ""
}

func isShort(v value) bool { return len(v.whole) <= 3 && !strings.HasSuffix(v.fraction, "00") }

// countsInLakhs reports whether a word may be a South Asian scale, which is no power of 1,000.
func countsInLakhs(word string) bool {
	return strings.HasPrefix(word, "lakh") || strings.HasPrefix(word, "crore") || strings.ContainsFunc(word, func(r rune) bool {
		return unicode.In(r, unicode.Devanagari, unicode.Bengali, unicode.Gujarati, unicode.Gurmukhi,
			unicode.Kannada, unicode.Malayalam, unicode.Tamil, unicode.Telugu, unicode.Arabic, unicode.Thai)
	})
}

// unitPattern matches the English units that translators convert.
var unitPattern = regexp.MustCompile(
	`^(?:mph|miles?|yards?|f(?:ee|oo)?t|inch(?:es)?|lbs?|pounds?|stone|oz|ounces?|gallons?|pints?|acres?|degrees?|f|cents?|pence|p)$`)

// calendarOffsets are the years by which the Persian and the Thai calendar differ from the Gregorian.
var calendarOffsets = []int{621, 622, 543}

// mayBeConvertedTo reports whether a numeral of the translation may be this number in another unit, scale or calendar.
func (o *origin) mayBeConvertedTo(n numeral, language string) bool {
	if o.text == "" {
		return false
	}
	hasUnit := o.language == English && unitPattern.MatchString(o.next) || language == English && unitPattern.MatchString(n.next)
	// What is not a plain number counts as 0, which is no year.
	ours, _ := strconv.Atoi(o.text)
	theirs, _ := strconv.Atoi(n.text)
	isYear := min(ours, theirs) > 1000 && slices.Contains(calendarOffsets, max(ours-theirs, theirs-ours))
	return hasUnit && len(n.values) > 0 && o.next != n.next || isYear || o.isRescaled(n, language, mayPrecedeScale)
}
