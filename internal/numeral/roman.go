package numeral

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// romanUnits are the Roman numerals below ten.
var romanUnits = []string{"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"}

// romanValues returns a text's Roman numerals below 40, which number centuries, monarchs and wars.
func romanValues(text Text) (values []value) {
	previous := ""
	for word := range strings.FieldsFuncSeq(text.Text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		isPronoun := word == "I" && text.Language == English && previous != "War"
		previous = word
		word = strings.TrimSuffix(strings.TrimPrefix(word, "WW"), "e") // as in WWII and French's XIXe
		rest := strings.TrimLeft(word, "X")
		if units := slices.Index(romanUnits, rest); units >= 0 && word != "" && !isPronoun {
			values = append(values, value{whole: strconv.Itoa(10*(len(word)-len(rest)) + units)})
		}
	}
	return values
}
