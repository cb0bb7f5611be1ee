package native

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tarry/tarry/internal/warning"
)

// unreadableWarning is for a sentence that the caller prepared before it could know the model's
// alphabet. Otherwise the caller hides such characters, and they come back as they were.
var unreadableWarning = warning.Warning{
	Code: warning.MissingCharacters,
	Text: "the model cannot read some of the characters, and may have left them out: send the text again to keep them",
}

// canRead reports whether all of a text's characters are in the model's alphabet.
func (m *model) canRead(text string) bool {
	return m.Alphabet == "" || !strings.ContainsFunc(norm.NFC.String(text), func(r rune) bool {
		return !unicode.IsSpace(r) && !strings.ContainsRune(m.Alphabet, r)
	})
}
