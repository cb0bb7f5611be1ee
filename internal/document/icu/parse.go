// Package icu reads ICU's message syntax, and prepares a message for translation.
//
// Go's libraries for ICU messages format them, and keep no positions. This package reads
// only as far as a translation needs: an argument without branches is not looked into.
package icu

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/text"
)

// maxDepth is how deep selectors may nest.
const maxDepth = 512

// A LimitError says that a message is well-formed, but passes a limit.
type LimitError string

func (e LimitError) Error() string { return string(e) }

func span(start, end int) text.Span { return text.Span{Start: start, End: end} }

// A Part is a span of a message. A message, like each of its branches, is a list of parts with no gap between them.
type Part struct {
	text.Span
	Kind Kind
	// Selector is the part itself for Select. For Pound it is the plural whose number is meant, or nil for a plain #.
	Selector *Selector
}

// A Kind says what a part is.
type Kind uint8

// These are the kinds of part.
const (
	Text     Kind = iota
	Verbatim      // an argument such as {name}, or quoted text such as '{'
	Pound         // #
	Select        // a plural, select or selectordinal
)

// A Selector is an argument with branches, such as {n, plural, one {# file} other {# files}}.
type Selector struct {
	head      text.Span // {n, plural,
	Name      string    // of the argument
	Kind      string    // plural, select or selectordinal
	hasOffset bool
	Branches  []Branch
	tail      text.Span // from the last branch's end to the selector's
}

// A Branch is a key and its message.
type Branch struct {
	before text.Span // the space before the key
	Key    string
	open   text.Span // from the key's end to the first part
	Parts  []Part
}

// IsPlural reports whether s chooses by a number. s may be nil.
func (s *Selector) IsPlural() bool { return s != nil && s.Kind != "select" }

// branch returns the index of the branch that has a key, or -1.
func (s *Selector) branch(key string) int { return branchIndex(s.Branches, key) }

func branchIndex(branches []Branch, key string) int {
	return slices.IndexFunc(branches, func(b Branch) bool { return b.Key == key })
}

// choosesLike reports whether two selectors choose by the same value. other may be nil.
func (s *Selector) choosesLike(other *Selector) bool {
	return s == other || other != nil && s.Name == other.Name && s.Kind == other.Kind && !s.hasOffset && !other.hasOffset
}

const (
	spacePattern = `[\s\x{2029}]`
	namePattern  = `[^\s\x{2029}{},]+`
	headPattern  = `\{` + spacePattern + `*(` + namePattern + `)` + spacePattern + `*,` + spacePattern + `*(plural|selectordinal|select)` + spacePattern + `*,` +
		`(` + spacePattern + `*offset:` + spacePattern + `*\d+)?`
)

var (
	headAnywhere = regexp.MustCompile(headPattern)
	headAhead    = regexp.MustCompile(`^` + headPattern)

	errUnclosed = errors.New("an ICU message has a { that is never closed")
)

// HasSelector reports whether a message seems to be ICU's, with a plural or a select.
func HasSelector(s string) bool { return strings.Contains(s, "{") && headAnywhere.MatchString(s) }

// Parse returns the parts of a message. If its apostrophes cannot be read as quotes, they are
// read as text, as Flutter reads them by default. mayLackOther allows a selector with no branch named other.
func Parse(s string, mayLackOther bool) ([]Part, error) {
	parts, err := (&parser{s: s, hasQuotes: true, mayLackOther: mayLackOther}).parts(nil, 0)
	if err != nil {
		return (&parser{s: s, mayLackOther: mayLackOther}).parts(nil, 0)
	}
	return parts, nil
}

type parser struct {
	s            string
	at           int
	hasQuotes    bool
	mayLackOther bool
}

// parts reads a branch of parent up to its closing brace, or the whole message if parent is nil.
func (p *parser) parts(parent *Selector, depth int) (parts []Part, err error) {
	if depth > maxDepth {
		return nil, LimitError(fmt.Sprintf("an ICU message nests more than %d deep", maxDepth))
	}
	for p.at < len(p.s) && (parent == nil || p.s[p.at] != '}') {
		part := Part{Span: text.Span{Start: p.at}, Kind: Verbatim}
		switch rest := p.s[p.at:]; {
		case rest[0] == '{':
			part.Selector, err = p.argument(depth)
			if err != nil {
				return nil, err
			}
			if part.Selector != nil {
				part.Kind = Select
			}
		case rest[0] == '#' && parent.IsPlural():
			part.Kind, part.Selector = Pound, parent
			p.at++
		case rest[0] == '#':
			part.Kind = Pound
			p.skip(func(r rune) bool { return r == '#' })
		case rest[0] == '}':
			p.at++
		case p.startsQuote(parent):
			p.skipQuote()
		default:
			part.Kind = Text
			p.skipText(parent)
		}
		part.End = p.at
		parts = append(parts, part)
	}
	return parts, nil
}

// startsQuote reports whether the parser is at an apostrophe that makes text of the syntax after it.
func (p *parser) startsQuote(parent *Selector) bool {
	rest := p.s[p.at:]
	return p.hasQuotes && len(rest) > 1 && rest[0] == '\'' && (rest[1] == '{' || rest[1] == '}' || rest[1] == '#' && parent.IsPlural())
}

func (p *parser) skipQuote() {
	for p.at++; p.at < len(p.s); p.at++ {
		if strings.HasPrefix(p.s[p.at:], "''") {
			p.at++
		} else if p.s[p.at] == '\'' {
			p.at++
			return
		}
	}
}

func (p *parser) skipText(parent *Selector) {
	for p.at < len(p.s) && strings.IndexByte("{}#", p.s[p.at]) < 0 && !p.startsQuote(parent) {
		if strings.HasPrefix(p.s[p.at:], "''") {
			p.at++
		}
		p.at++
	}
}

// skip passes over the characters that match, and returns their span.
func (p *parser) skip(matches func(rune) bool) text.Span {
	start := p.at
	p.at = len(p.s) - len(strings.TrimLeftFunc(p.s[start:], matches))
	return span(start, p.at)
}

// argument reads what is in braces. It returns nil if that has no branches.
func (p *parser) argument(depth int) (*Selector, error) {
	head := headAhead.FindStringSubmatch(p.s[p.at:])
	if head == nil {
		return nil, p.skipBraces()
	}
	s := &Selector{head: span(p.at, p.at+len(head[0])), Name: head[1], Kind: head[2], hasOffset: head[3] != ""}
	p.at = s.head.End
	for {
		before := p.skip(unicode.IsSpace)
		switch {
		case p.at == len(p.s):
			return nil, errUnclosed
		case p.s[p.at] != '}':
			if err := p.branch(s, before, depth); err != nil {
				return nil, err
			}
		case s.branch("other") < 0 && !p.mayLackOther:
			return nil, fmt.Errorf("an ICU %s has no branch named other", s.Kind)
		default:
			p.at++
			s.tail = span(before.Start, p.at)
			return s, nil
		}
	}
}

// branch reads a key and its message, and adds them to s.
func (p *parser) branch(s *Selector, before text.Span, depth int) error {
	key := p.skip(func(r rune) bool { return r != '{' && r != '}' && !unicode.IsSpace(r) })
	p.skip(unicode.IsSpace)
	if key.Start == key.End || !strings.HasPrefix(p.s[p.at:], "{") {
		return fmt.Errorf("each branch of an ICU %s needs a key and then a message in braces", s.Kind)
	}
	p.at++
	open := span(key.End, p.at)
	parts, err := p.parts(s, depth+1)
	if err != nil {
		return err
	}
	if p.at == len(p.s) {
		return errUnclosed
	}
	p.at++
	s.Branches = append(s.Branches, Branch{before: before, Key: key.Of(p.s), open: open, Parts: parts})
	return nil
}

func (p *parser) skipBraces() error {
	for open := 0; p.at < len(p.s); {
		switch p.s[p.at] {
		case '{':
			open++
		case '}':
			open--
		}
		p.at++
		if open == 0 {
			return nil
		}
	}
	return errUnclosed
}
