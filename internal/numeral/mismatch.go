package numeral

import (
	"regexp"
	"slices"
	"strings"
)

// A Mismatch is a number in a translation that the source does not account for.
type Mismatch struct {
	// Start and End are its bytes in the translation.
	Start, End int
	// Correction, if set, spells a number of the source that the translation lacks, and that this
	// one may stand for.
	Correction string
	// Garbled says that the two are so alike that it surely does.
	Garbled bool
	// Converted says that it may be a number of the source in another unit, scale or calendar.
	// It then has no correction, since the source's digits would be wrong beside the new unit.
	Converted bool
}

// myriadPattern matches a number such as 1億2000万, whose digits differ from its translation's.
var myriadPattern = regexp.MustCompile(`\pN ?[百千万萬億亿兆백천만억조]`)

// Mismatches returns, in order, the target's numbers that are neither one of the source's nor
// follow from one. It looks only at ASCII digits in the target, and passes a sentence that
// counts in myriads.
func Mismatches(source, target Text) []Mismatch {
	if hasOnlyCopies(source.Text, target.Text) || myriadPattern.MatchString(source.Text) || myriadPattern.MatchString(target.Text) {
		return nil
	}
	origins := findOrigins(source, tellsTime(source.Text) || tellsTime(target.Text))
	var unexplained []numeral
	for _, n := range findNumerals(target.Text) {
		if !origins.explain(n, target.Language) {
			unexplained = append(unexplained, n)
		}
	}

	var mismatches []Mismatch
	for _, n := range unexplained {
		m := Mismatch{Start: n.start, End: n.end}
		converted := origins.find(func(o *origin) bool { return !o.isUsed && o.mayBeConvertedTo(n, target.Language) })
		if converted != nil {
			converted.isUsed, m.Converted = true, true
		} else if o := origins.closestUnused(n); o != nil {
			o.isUsed = true
			m.Correction, m.Garbled = o.correct(n, target.Language), isGarbled(o.numeral, n)
		}
		mismatches = append(mismatches, m)
	}
	return mismatches
}

// hasOnlyCopies reports whether the source spells each of the target's numerals the same way.
// That is the usual case, and is much cheaper to tell than what the numerals mean.
func hasOnlyCopies(source, target string) bool {
	if !strings.ContainsFunc(target, isDigit) {
		return true
	}
	originals := findSpans(source)
	return !slices.ContainsFunc(findSpans(target), func(t []int) bool {
		return !slices.ContainsFunc(originals, func(s []int) bool { return source[s[0]:s[1]] == target[t[0]:t[1]] })
	})
}

// closestUnused returns the unused origin that n most likely stands for, or nil.
func (all origins) closestUnused(n numeral) (closest *origin) {
	for _, o := range all {
		isCandidate := !o.isUsed && o.text != "" && (isGarbled(o.numeral, n) || len(digitsOf(o.text)) == len(digitsOf(n.text)))
		if isCandidate && (closest == nil || sharedDigits(o.numeral, n) > sharedDigits(closest.numeral, n)) {
			closest = o
		}
	}
	return closest
}

// isGarbled reports whether two numerals share two digits or more, and half of the shorter one's.
func isGarbled(a, b numeral) bool {
	shared := sharedDigits(a, b)
	return shared >= 2 && 2*shared >= min(len(digitsOf(a.text)), len(digitsOf(b.text)))
}

// sharedDigits returns the length of the longest common subsequence of two numerals' digits.
func sharedDigits(a, b numeral) int {
	x, y := digitsOf(a.text), digitsOf(b.text)
	lengths := make([]int, len(y)+1) // by the length of y's prefix
	for i := range len(x) {
		diagonal := 0
		for j := range len(y) {
			above := lengths[j+1]
			lengths[j+1] = max(above, lengths[j])
			if x[i] == y[j] {
				lengths[j+1] = diagonal + 1
			}
			diagonal = above
		}
	}
	return lengths[len(y)]
}

// correct spells the origin in place of a wrong numeral. It keeps that one's format where it
// can, since the model knows how the target language writes numbers.
func (o *origin) correct(wrong numeral, language string) string {
	digits := digitsOf(o.text)
	reshaped := wrong
	reshaped.text = fill(wrong.text, digits)
	reshaped.values = valuesOf(reshaped.text)
	if o.isWrittenAs(reshaped, language) {
		return reshaped.text
	}

	ours, theirs := strings.IndexAny(o.text, ".,"), strings.IndexAny(wrong.text, ".,")
	if len(o.values) > 0 && ours >= 0 && theirs >= 0 && o.text[ours] != wrong.text[theirs] {
		return strings.NewReplacer(".", ",", ",", ".").Replace(o.text)
	}
	return o.text
}

// fill replaces the digits of a shape by others in order, and by zeros once those run out.
func fill(shape, digits string) string {
	filled := []byte(shape)
	rest := []byte(digits + strings.Repeat("0", len(shape)))
	for i, b := range filled {
		if isDigit(rune(b)) {
			filled[i], rest = rest[0], rest[1:]
		}
	}
	return string(filled)
}
