package document

import (
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

// A jsxScanner finds where MDX's tags, expressions and statements end. It follows JavaScript's
// brackets, strings and comments, which is enough for that, and checks no other syntax.
type jsxScanner struct {
	source string // up to where the scanner must stop
	at     int
	quotes int // how many block quotes the text is in, each of which puts a mark on every line
}

func (s *jsxScanner) rest() string { return s.source[s.at:] }

func (s *jsxScanner) skip(prefix string) bool {
	ok := strings.HasPrefix(s.rest(), prefix)
	if ok {
		s.at += len(prefix)
	}
	return ok
}

func (s *jsxScanner) skipBlanks() {
	s.at = len(s.source) - len(strings.TrimLeft(s.rest(), " \t"))
}

// skipPast moves past the next end, or else to the source's end.
func (s *jsxScanner) skipPast(end string) bool {
	_, after, ok := strings.Cut(s.rest(), end)
	s.at = len(s.source) - len(after)
	return ok
}

func (s *jsxScanner) skipSpace() {
	for s.skipBlanks(); s.skip("\n") || s.skip("\r"); s.skipBlanks() {
		for range s.quotes {
			s.skipBlanks()
			if !s.skip(">") {
				break
			}
		}
	}
}

// token reads a tag, or an expression, which is an expressionToken.
func (s *jsxScanner) token() (htmlToken, bool) {
	start := s.at
	if !strings.HasPrefix(s.rest(), "{") {
		return s.tag(func(attribute) bool { return true })
	}
	ok := s.expression()
	return htmlToken{Span: span(start, s.at), kind: expressionToken}, ok
}

// tag reads a tag, and calls yield with each prop whose value is a string, until it returns false.
func (s *jsxScanner) tag(yield func(attribute) bool) (htmlToken, bool) {
	t := htmlToken{Span: span(s.at, s.at), kind: startTagToken, isJSX: true}
	if s.skip("</") {
		t.kind = endTagToken
	} else if !s.skip("<") {
		return t, false
	}
	t.name = s.name()
	for t.name != "" {
		s.skipSpace()
		t.selfClosing = s.skip("/")
		if t.selfClosing || strings.HasPrefix(s.rest(), ">") {
			break
		}
		prop, ok := s.prop()
		if !ok || prop.hasValue && !yield(prop) {
			return t, false
		}
	}
	ok := s.skip(">")
	t.End = s.at
	return t, ok
}

func (s *jsxScanner) name() string {
	start := s.at
	for ; s.at < len(s.source); s.at++ {
		c := s.source[s.at]
		canStart := isASCIILetter(c) || c == '_' || c == '$' || c >= utf8.RuneSelf
		if !canStart && (s.at == start || strings.IndexByte("0123456789-.:", c) < 0) {
			break
		}
	}
	return s.source[start:s.at]
}

// prop reads a prop. It has a value only if that is a string.
func (s *jsxScanner) prop() (a attribute, ok bool) {
	if strings.HasPrefix(s.rest(), "{") { // {...props}
		return a, s.expression()
	}
	a.name = s.name()
	s.skipSpace()
	if a.name == "" || !s.skip("=") {
		return a, a.name != ""
	}
	s.skipSpace()
	if !s.skip(`"`) && !s.skip("'") {
		return a, strings.HasPrefix(s.rest(), "{") && s.expression()
	}
	start := s.at
	a.quote, a.hasValue = s.source[start-1:start], true
	ok = s.skipPast(a.quote)
	a.value = span(start, s.at-1)
	return a, ok
}

// expression reads from a brace to its partner.
func (s *jsxScanner) expression() bool {
	for depth := 0; s.at < len(s.source); {
		switch s.next() {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return true
		}
	}
	return false
}

// statements reads imports and exports, up to the end of the last line before a blank one that no bracket encloses.
func (s *jsxScanner) statements() bool {
	depth := 0
	for s.at < len(s.source) {
		if depth <= 0 && endsBlock(s.source, s.at) {
			break
		}
		switch s.next() {
		case '{', '(', '[':
			depth++
		case '}', ')', ']':
			depth--
		}
	}
	return depth <= 0
}

// endsBlock reports whether a line ends at the position, and the next is blank.
func endsBlock(source string, at int) bool {
	if source[at] != '\n' && source[at] != '\r' {
		return false
	}
	return isBlank(text.NextLine(source, span(at, at)).Of(source))
}

// next moves past one byte of JavaScript and returns it, or past a string or a comment and returns 0.
func (s *jsxScanner) next() byte {
	c, before := s.source[s.at], s.source[max(s.at-1, 0)]
	switch {
	case c == '\\': // in a regular expression
		s.at = min(s.at+2, len(s.source))
	case !isASCIILetter(before) && s.skip("/*"): // not in a path in JSX's text
		s.skipPast("*/")
	case strings.HasPrefix(s.rest(), "//") && strings.IndexByte(htmlSpace+"{(;,", before) >= 0: // not in a URL in JSX's text
		s.at = text.LineAt(s.source, s.at).End
	case c == '`', (c == '"' || c == '\'') && !isASCIILetter(before): // not an apostrophe in JSX's text
		s.stringLiteral(c)
	default:
		s.at++
		return c
	}
	return 0
}

// stringLiteral moves past a string. If a quote has no partner on its line, it was JSX's text, and only it is skipped.
func (s *jsxScanner) stringLiteral(quote byte) {
	s.at++
	for i := s.at; i < len(s.source); i++ {
		switch c := s.source[i]; {
		case c == '\\':
			i++
		case c == quote:
			s.at = i + 1
			return
		case quote != '`' && (c == '\n' || c == '\r'):
			return
		}
	}
	if quote == '`' {
		s.at = len(s.source)
	}
}
