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
		`~`, `[~]`, // the last program takes a bare one for its own mark
		"\x00", " ", "\uFFFF", " ", // either would give two replies
	)
	unescaper = regexp.MustCompile(`\\(.)|[\[\]\x00]`)
)

func encode(text string) string {
	return escaper.Replace(strings.ToValidUTF8(text, "\uFFFD")) + "[]\x00" // with no blank at the end, it hangs
}

func decode(reply string) string {
	return strings.Join(strings.Fields(unescaper.ReplaceAllString(reply, "$1")), " ")
}
