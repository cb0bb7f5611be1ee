package numeral

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// An origin is a number in a source. Its text is empty if the source does not have it in digits.
type origin struct {
	numeral
	language string
	// mayBeHour says that the sentence is about a time of day.
	mayBeHour bool
	// isUsed says that the translation has it.
	isUsed bool
}

type origins []*origin

func findOrigins(source Text, tellsTime bool) (all origins) {
	for _, n := range findNumerals(strings.Map(toASCIIDigit, source.Text)) {
		all = append(all, &origin{numeral: n, language: source.Language, mayBeHour: tellsTime})
	}

	var implied []value
	for _, r := range source.Text {
		if unicode.Is(unicode.No, r) {
			// A tokenizer turns m² into m2, and ½ into 1⁄2.
			for _, n := range findNumerals(norm.NFKC.String(string(r))) {
				implied = append(implied, n.values...)
			}
		}
	}
	if source.Language == English {
		implied = append(implied, englishValues(source.Text)...)
	}
	for _, v := range implied {
		all = append(all, &origin{numeral: numeral{values: []value{v}}, language: source.Language, mayBeHour: tellsTime})
	}
	return all
}

// explain reports whether the origins account for a numeral of the translation, whole or in
// parts, and marks those that do as used.
func (all origins) explain(n numeral, language string) bool {
	if o := all.find(func(o *origin) bool { return o.isWrittenAs(n, language) }); o != nil {
		o.isUsed = true
		return true
	}
	parts := n.parts()
	if len(parts) > 1 && !n.mayBeSeveral() && !all.haveEach(parts) {
		return false
	}
	var used origins
	for _, part := range parts {
		o := all.find(func(o *origin) bool { return o.gives(part) })
		if o == nil {
			return false
		}
		used = append(used, o)
	}
	for _, o := range used {
		o.isUsed = true
	}
	return true
}

// haveEach reports whether each part is a number of its own in the source. A numeral such as 3.4 is
// then a date or a time, rather than a fraction.
func (all origins) haveEach(parts []value) bool {
	return !slices.ContainsFunc(parts, func(part value) bool {
		return len(part.whole) > 2 || all.find(func(o *origin) bool { return slices.Contains(o.values, part) }) == nil
	})
}

// find returns an origin that matches, an unused one if possible, or nil.
func (all origins) find(matches func(*origin) bool) (found *origin) {
	for _, o := range all {
		if (found == nil || found.isUsed && !o.isUsed) && matches(o) {
			found = o
		}
	}
	return found
}

// isWrittenAs reports whether a numeral of the translation is this whole number.
func (o *origin) isWrittenAs(n numeral, language string) bool {
	if o.text == n.text {
		return true
	}
	for _, ours := range o.values {
		for _, theirs := range n.values {
			if ours == theirs || o.isRescaled(ours, theirs, n, language) {
				return true
			}
		}
	}
	return false
}

// isRescaled reports whether two values differ only by a word for their zeros, as "380,000" and "380 mil" do.
func (o *origin) isRescaled(ours, theirs value, n numeral, language string) bool {
	ourDigits, ourExponent := ours.significand()
	theirDigits, theirExponent := theirs.significand()
	switch {
	case ourDigits != theirDigits || ourExponent == theirExponent:
		return false
	case (ourExponent-theirExponent)%3 != 0 && !countsInLakhs(o.next) && !countsInLakhs(n.next):
		return false
	case ourExponent < theirExponent:
		return mayPrecedeScale(ours, o.next, o.language)
	default:
		return mayPrecedeScale(theirs, n.next, language)
	}
}

// mayPrecedeScale reports whether the word after a value may be one such as "million". Outside
// English, any word after a short number may.
func mayPrecedeScale(v value, next, language string) bool {
	if language == English {
		return isEnglishScale(next)
	}
	isShort := len(v.whole) <= 3 && !strings.HasSuffix(v.fraction, "00")
	// Spanish has "2.800 millones".
	return isShort && next != "" || strings.HasPrefix(next, "mil")
}

// countsInLakhs reports whether a word may be a South Asian scale, which is no power of 1,000.
func countsInLakhs(word string) bool {
	return strings.HasPrefix(word, "lakh") || strings.HasPrefix(word, "crore") || strings.ContainsFunc(word, func(r rune) bool {
		return unicode.In(r, unicode.Devanagari, unicode.Bengali, unicode.Gujarati, unicode.Gurmukhi,
			unicode.Kannada, unicode.Malayalam, unicode.Tamil, unicode.Telugu, unicode.Arabic, unicode.Thai)
	})
}

// gives reports whether a whole number of the translation is this one, one of its parts, or
// the same hour or year written another way.
func (o *origin) gives(v value) bool {
	ours := o.values
	if o.text != "" && o.mayBeSeveral() {
		ours = slices.Concat(ours, o.parts())
	}
	return slices.ContainsFunc(ours, func(w value) bool {
		if w.fraction != "" {
			return false
		}
		return w == v || o.mayBeHour && isSameHour(w.whole, v.whole) || isSameYear(w.whole, v.whole) || isSameYear(v.whole, w.whole)
	})
}

// isSameHour reports whether b is the hour a on the other clock, or the 00 minutes after it.
func isSameHour(a, b string) bool {
	const halfDay = 12
	if len(a) > 2 || len(b) > 2 {
		return false
	}
	// One or two digits always parse.
	x, _ := strconv.Atoi(a)
	y, _ := strconv.Atoi(b)
	return max(x, y) <= 2*halfDay && (y == 0 || x%halfDay == y%halfDay)
}

// isSameYear reports whether short is a year without its century.
func isSameYear(year, short string) bool {
	return len(year) == 4 && year >= "1800" && year < "2100" && wholeValue(year[2:]).whole == short
}
