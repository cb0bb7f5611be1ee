package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Counter finds upper bounds on what [Split] and [ProtectedSpans] return for a text, which
// it may be given in parts. It is many times quicker than they are, and allocates nothing.
type Counter struct {
	Sentences int
	// Protected leaves out the words that are protected for their length, of which there is at most one in 256 bytes.
	Protected int

	inSentence bool // A letter has come since the last place where a sentence could end.
	inSymbol   bool // The last character was a symbol.
	gap        int  // the characters since the last letter or digit
}

// EndSentence records that a sentence may end here.
func (c *Counter) EndSentence() { c.inSentence = false }

// Add counts the next part of the text.
func (c *Counter) Add(s string) {
	for i, r := range s {
		symbol := (r < ' ' || r > '~') && isSymbol(r)
		if symbol && !c.inSymbol {
			c.Protected++
		}
		c.inSymbol = symbol

		switch {
		case unicode.IsLetter(r):
			if !c.inSentence {
				c.Sentences++
			}
			c.inSentence, c.gap = true, 0
		case unicode.IsDigit(r):
			c.gap = 0
		default:
			c.gap++
			if c.gap > maxGap || mayEndSentence(r, s[:i], s[i:]) {
				c.EndSentence()
			}
			if mayProtect(r, s[:i], s[i:]) {
				c.Protected++
			}
		}
	}
}

// mayEndSentence reports whether a sentence may end at r, which is the start of rest.
func mayEndSentence(r rune, before, rest string) bool {
	switch r {
	case ' ':
		return strings.HasPrefix(rest, "   ")
	case '.':
		return !isASCIILetter(last(before)) || !isASCIILetter(first(rest[1:]))
	case '!', '?', '\t', '\n', '\r':
		return true
	case '‘', '’', '“', '”', '«', '»', '–', '—', '，', '、':
		return false
	}
	// UAX #29 has full stops that are newer than Go's tables, so any other sign counts as one.
	return r >= utf8.RuneSelf && !unicode.IsMark(r) && !unicode.IsSymbol(r)
}

// mayProtect reports whether r, which is the start of rest, may be the sign that makes a span protected.
func mayProtect(r rune, before, rest string) bool {
	switch r {
	case '@', '#', '$', '%', '\\', '_', '[', '&', '/', '<', '{', '`':
		return true
	case '.', ':':
		next := first(rest[1:])
		return len(rest) > 1 && !unicode.IsSpace(next) && (!unicode.IsDigit(next) || !unicode.IsDigit(last(before)))
	case '-':
		return strings.HasPrefix(rest, "--") && isASCIILetter(first(rest[2:]))
	}
	return false
}
