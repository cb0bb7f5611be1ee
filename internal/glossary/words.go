package glossary

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tarry/tarry/internal/text"
)

// firstToken returns the word, the run of spaces or the other character that s starts with. Terms
// match whole tokens. In a script without spaces, each character with its marks is a token.
func firstToken(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	continues := unicode.IsMark
	switch {
	case inToken(first):
		continues = inToken
	case unicode.IsSpace(first):
		continues = unicode.IsSpace
	}
	return s[:len(s)-len(strings.TrimLeftFunc(s[size:], continues))]
}

// inToken counts the underscore as a letter, so that no term matches a part of an identifier.
func inToken(r rune) bool { return text.InWord(r) || r == '_' }

// tokenStarts yields the offset of each token of s that is not a space.
func tokenStarts(s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for start := 0; start < len(s); {
			token := firstToken(s[start:])
			if !isSpace(token) && !yield(start) {
				return
			}
			start += len(token)
		}
	}
}

func isSpace(token string) bool {
	r, _ := utf8.DecodeRuneInString(token)
	return unicode.IsSpace(r)
}

// tokenKey returns a token as it is in an entry's key.
func tokenKey(token string) string {
	if isSpace(token) {
		return " "
	}
	return strings.ToLower(strings.ReplaceAll(norm.NFC.String(token), "’", "'"))
}

// normalize removes the differences that a reader does not see: in spaces, in apostrophes, and in how accents are encoded.
func normalize(s string) string {
	return strings.ReplaceAll(norm.NFC.String(strings.Join(strings.Fields(s), " ")), "’", "'")
}

// clean returns a cell or a target without the spaces around it, and with its accents composed.
func clean(s string) string { return norm.NFC.String(strings.TrimSpace(s)) }
