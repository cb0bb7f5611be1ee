package numeral

import "strings"

// Lacks reports whether the source has a number in digits that the target does not account for.
// Outside English, one that the target spells out counts as lacking.
func Lacks(source, target Text) bool {
	source.Text = strings.Map(ToASCII, source.Text)
	return len(Mismatches(target, source)) > 0
}
