package numeral

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Lacks reports whether the source has a number in digits that the target does not account for.
// Outside English, one that the target spells out counts as lacking.
func Lacks(source, target Text) bool {
	source.Text = strings.Map(toASCIIDigit, source.Text)
	words := strings.FieldsFunc(target.Text, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(Mismatches(target, source), func(m Mismatch) bool {
		roman := toRoman(source.Text[m.Start:m.End])
		// French writes "XIXe siècle".
		return roman == "" || !slices.Contains(words, roman) && !slices.Contains(words, roman+"e")
	})
}

// toRoman returns the Roman numeral for a century or a monarch, or "" for any other number.
func toRoman(digits string) string {
	n, err := strconv.Atoi(digits)
	if err != nil || n >= 40 {
		return ""
	}
	return strings.Repeat("X", n/10) + []string{"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"}[n%10]
}
