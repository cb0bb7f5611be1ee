package apertium

import (
	"regexp"
	"strings"
)

// In Apertium's stream format, a backslash escapes a sign, brackets hold what is no text, and
// NUL ends a request.
var (
	escaper = strings.NewReplacer(
		`\`, `\\`, `[`, `\[`, `]`, `\]`, `^`, `\^`, `$`, `\$`, `/`, `\/`, `@`, `\@`, `<`, `\<`, `>`, `\>`, `{`, `\{`, `}`, `\}`,
		`~`, `[~]`, // The last program would take a bare one for its own mark.
		"\x00", " ", "\uFFFF", " ", // Either would give two replies.
	)
	unescaper = regexp.MustCompile(`\\(.)|[\[\]\x00]`)
)

func encode(text string) string {
	return escaper.Replace(strings.ToValidUTF8(text, "\uFFFD")) + "[]\x00" // Apertium hangs unless a blank ends the text.
}

func decode(reply string) string {
	return strings.Join(strings.Fields(unescaper.ReplaceAllString(reply, "$1")), " ")
}
