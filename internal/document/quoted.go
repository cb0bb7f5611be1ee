package document

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A stringStyle is one way in which JSON or YAML writes a string.
type stringStyle struct {
	// special finds what does not read as it is written, and read says how one of those reads.
	special *regexp.Regexp
	read    func(written string) string
	escape  escaper
	// renderer is set for a style without quotes, which a translation may need.
	renderer renderer
}

// unescape is the inverse of escape.
func (s *stringStyle) unescape(written string) string {
	return s.special.ReplaceAllStringFunc(written, s.read)
}

const (
	backslashEscape = `\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|x[[:xdigit:]]{2}|(?:\r\n|\r|\n)[ \t]*|.)`
	// lineFold is the white space between two lines of a YAML string.
	lineFold = `[ \t]*[\r\n][ \t\r\n]*`
)

// doubleQuoted is YAML's style, of which JSON's strings are a subset.
var doubleQuoted = &stringStyle{special: regexp.MustCompile(backslashEscape + `|` + lineFold), read: readDoubleQuoted, escape: escapeDoubleQuoted}

var namedEscapes = map[byte]string{
	'0': "\x00", 'a': "\a", 'b': "\b", 't': "\t", 'n': "\n", 'v': "\v", 'f': "\f", 'r': "\r", 'e': "\x1b",
	'N': "\u0085", '_': "\u00a0", 'L': "\u2028", 'P': "\u2029", '\r': "", '\n': "",
}

func readDoubleQuoted(written string) string {
	if written[0] != '\\' {
		return readFold(written)
	}
	if read, ok := namedEscapes[written[1]]; ok {
		return read
	}
	if strings.IndexByte("uUx", written[1]) < 0 {
		return written[1:]
	}
	hex := func(digits string) rune {
		n, _ := strconv.ParseInt(digits, 16, 32) // The pattern has checked the digits.
		return rune(n)
	}
	if high, low, isPair := strings.Cut(written[2:], `\u`); isPair {
		return string(utf16.DecodeRune(hex(high), hex(low)))
	}
	return string(hex(written[2:]))
}

// readFold reads one line break as a space, and more as a line break.
func readFold(written string) string {
	if countLineEnds(written) > 1 {
		return "\n"
	}
	return " "
}

func escapeDoubleQuoted(_, prose, _ string) string {
	var b strings.Builder
	for _, r := range prose {
		switch {
		case r == '"', r == '\\':
			b.WriteString(`\` + string(r))
		case r == '\n':
			b.WriteString(`\n`)
		case isUnprintable(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// isUnprintable reports whether r is a line break, or a character that YAML allows only as an escape.
func isUnprintable(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF'
}
