package document

import (
	"iter"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// This file cuts HTML where the standard's tokenizer does. The one in x/net/html, which the tests
// compare it with, holds several copies of a long token, and takes quadratic time after a tag
// with many attributes. This one copies nothing, so it can also run before memory is set aside.

// An htmlToken is a span of the source. Tokens follow each other with no gap.
type htmlToken struct {
	text.Span
	kind        htmlTokenKind
	name        string // of a tag, in lower case
	selfClosing bool
	isJSX       bool // The tag has props, and its name keeps its case.
}

type htmlTokenKind uint8

const (
	textToken htmlTokenKind = iota
	startTagToken
	endTagToken
	commentToken    // also a doctype, CDATA or PHP
	unfinishedToken // a tag in which the source ends
	expressionToken // of JSX, with its braces
)

const (
	htmlSpace = " \t\n\r\f"
	// maxNameBytes is how much of a tag's name counts.
	maxNameBytes = 64
)

// htmlTokens yields the tokens of a span of the source.
func htmlTokens(source string, s text.Span) iter.Seq[htmlToken] {
	return func(yield func(htmlToken) bool) {
		var t htmlToken
		for start := s.Start; start < s.End; start = t.End {
			t = nextToken(source[start:s.End], t)
			t.Span = span(start, start+t.End)
			if !yield(t) {
				return
			}
		}
	}
}

// startsRawText reports whether what follows the token is text, up to its end tag.
func (t htmlToken) startsRawText() bool {
	return t.kind == startTagToken && !t.selfClosing && isRawText(t.name)
}

// nextToken returns the token that s starts with.
func nextToken(s string, previous htmlToken) htmlToken {
	n := 0
	if previous.startsRawText() {
		n = rawTextLength(s, previous.name)
	} else {
		n = textLength(s)
	}
	switch {
	case n > 0:
		return htmlToken{Span: span(0, n), kind: textToken}
	case isASCIILetter(s[1]):
		return tagToken(s, "<", startTagToken)
	case s[1] == '/' && isASCIILetter(s[2]):
		return tagToken(s, "</", endTagToken)
	}
	return htmlToken{Span: span(0, commentLength(s)), kind: commentToken}
}

func isASCIILetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func textLength(s string) int {
	for i := range len(s) - 1 {
		if next := s[i+1]; s[i] == '<' && (isASCIILetter(next) || next == '!' || next == '?' || next == '/' && i+2 < len(s)) {
			return i
		}
	}
	return len(s)
}

// rawTextLength returns the length of s before the end tag of an element such as a script.
func rawTextLength(s, name string) int {
	if name == "plaintext" {
		return len(s)
	}
	// Inside a comment, a script may write another script, whose end tag is not its own.
	inComment, inInnerScript := false, false
	for i := range len(s) {
		switch rest := s[i:]; {
		case s[i] == '>' && strings.HasSuffix(s[:i], "--"):
			inComment, inInnerScript = false, false
		case s[i] != '<':
		case startsTag(rest, "</", name):
			if !inInnerScript {
				return i
			}
			inInnerScript = false
		case name == "script" && strings.HasPrefix(rest, "<!--"):
			inComment = true
		case inComment && startsTag(rest, "<", name):
			inInnerScript = true
		}
	}
	return len(s)
}

func startsTag(s, opener, name string) bool {
	rest, ok := strings.CutPrefix(s, opener)
	return ok && len(rest) > len(name) && strings.EqualFold(rest[:len(name)], name) &&
		strings.IndexByte(htmlSpace+"/>", rest[len(name)]) >= 0
}

func tagToken(s, opener string, kind htmlTokenKind) htmlToken {
	name, rest := cutBefore(s[len(opener):], htmlSpace+"/>")
	for {
		attribute, _, after := cutAttribute(rest)
		if attribute != "" {
			rest = after
			continue
		}
		if after == "" {
			return htmlToken{Span: span(0, len(s)), kind: unfinishedToken}
		}
		return htmlToken{
			Span:        span(0, len(s)-len(after)+len(">")),
			kind:        kind,
			name:        strings.ToLower(name[:min(len(name), maxNameBytes)]),
			selfClosing: strings.HasSuffix(rest[:len(rest)-len(after)], "/"),
		}
	}
}

// cutAttribute returns the next attribute of a tag, and what follows it. After the last, the name is
// empty, and rest starts with the tag's > if there is one.
func cutAttribute(s string) (name, value, rest string) {
	s = strings.TrimLeft(s, htmlSpace+"/")
	if s == "" || s[0] == '>' {
		return "", "", s
	}
	_, rest = cutBefore(s[1:], htmlSpace+"/>=") // A name may start with =.
	name = s[:len(s)-len(rest)]
	rest, hasValue := strings.CutPrefix(strings.TrimLeft(rest, htmlSpace), "=")
	if !hasValue {
		return name, "", rest
	}
	rest = strings.TrimLeft(rest, htmlSpace)
	if rest != "" && (rest[0] == '"' || rest[0] == '\'') {
		value, rest, _ = strings.Cut(rest[1:], rest[:1])
	} else {
		value, rest = cutBefore(rest, htmlSpace+">")
	}
	return name, value, rest
}

// cutBefore cuts s before the first of the characters, or at its end.
func cutBefore(s, characters string) (before, rest string) {
	if i := strings.IndexAny(s, characters); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// commentLength returns the length of the comment, or the like, that s starts with.
func commentLength(s string) int {
	if strings.HasPrefix(s, "<!--") {
		for i := len("<!--"); i < len(s); i++ {
			if s[i] == '>' && (strings.HasSuffix(s[:i], "--") || strings.HasSuffix(s[len("<!--"):i], "--!")) {
				return i + 1
			}
		}
		return len(s)
	}
	end := ">" // To HTML, PHP and CDATA end there too.
	switch {
	case strings.HasPrefix(s, "<?php"), strings.HasPrefix(s, "<?="):
		end = "?>"
	case strings.HasPrefix(s, "<![CDATA["):
		end = "]]>"
	}
	_, rest, _ := strings.Cut(s, end)
	return len(s) - len(rest)
}
