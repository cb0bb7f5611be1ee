package text

import (
	"unicode"
	"unicode/utf8"
)

// A Term is a span of a sentence that must be translated as Target.
type Term struct {
	Span
	Target string
}

// Capitalize returns s with a capital first letter.
func Capitalize(s string) string {
	r, size := utf8.DecodeRuneInString(s)
	if !unicode.IsLower(r) {
		return s
	}
	return string(unicode.ToTitle(r)) + s[size:]
}
