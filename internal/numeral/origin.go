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
	for _, n := range findNumerals(strings.Map(ToASCII, source.Text)) {
		all = append(all, &origin{numeral: n, language: source.Language, mayBeHour: tellsTime})
	}

	implied := romanValues(source)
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
	if n.text[0] == '.' || len(parts) > 1 && !n.mayBeSeveral() && !all.haveEach(parts) {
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
	isSame := func(v value) bool { return slices.Contains(n.values, v) }
	return o.text == n.text || slices.ContainsFunc(o.values, isSame) || o.isRescaled(n, language, precedesScale)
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
