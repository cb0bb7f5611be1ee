package document

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/text"
)

// Go's libraries for ICU messages format them, and keep no positions. So the syntax is read here,
// and only as far as a translation needs: an argument without branches is not looked into.

// An icuPart is a span of a message. A message, like each of its branches, is a list of parts with no gap between them.
type icuPart struct {
	text.Span
	kind icuKind
	// selector is the part itself for icuSelect. For icuPound it is the plural whose number is meant, or nil for a plain #.
	selector *icuSelector
}

type icuKind uint8

const (
	icuText     icuKind = iota
	icuVerbatim         // an argument such as {name}, or quoted text such as '{'
	icuPound            // #
	icuSelect           // a plural, select or selectordinal
)

// An icuSelector is an argument with branches, such as {n, plural, one {# file} other {# files}}.
type icuSelector struct {
	head       text.Span // {n, plural,
	name, kind string
	hasOffset  bool
	branches   []icuBranch
	tail       text.Span // from the last branch's end to the selector's
}

type icuBranch struct {
	before text.Span // the space before the key
	key    string
	open   text.Span // from the key's end to the first part
	parts  []icuPart
}

func (s *icuSelector) isPlural() bool { return s != nil && s.kind != "select" }

// branch returns the index of the branch that has a key, or -1.
func (s *icuSelector) branch(key string) int { return branchIndex(s.branches, key) }

func branchIndex(branches []icuBranch, key string) int {
	return slices.IndexFunc(branches, func(b icuBranch) bool { return b.key == key })
}

// choosesLike reports whether two selectors choose by the same value. other may be nil.
func (s *icuSelector) choosesLike(other *icuSelector) bool {
	return s == other || other != nil && s.name == other.name && s.kind == other.kind && !s.hasOffset && !other.hasOffset
}

const (
	icuSpace = `[\s\x{2029}]`
	icuName  = `[^\s\x{2029}{},]+`
	icuHead  = `\{` + icuSpace + `*(` + icuName + `)` + icuSpace + `*,` + icuSpace + `*(plural|selectordinal|select)` + icuSpace + `*,` +
		`(` + icuSpace + `*offset:` + icuSpace + `*\d+)?`
)

var (
	icuHeadAnywhere = regexp.MustCompile(icuHead)
	icuHeadAhead    = regexp.MustCompile(`^` + icuHead)

	errICUUnclosed = errors.New("an ICU message has a { that is never closed")
)

// hasSelector reports whether a message seems to be ICU's, with a plural or a select.
func hasSelector(s string) bool { return strings.Contains(s, "{") && icuHeadAnywhere.MatchString(s) }

// parseICU returns the parts of a message. If its apostrophes cannot be read as quotes, they are
// read as text, as Flutter reads them by default.
func parseICU(s string, mayLackOther bool) ([]icuPart, error) {
	parts, err := (&icuParser{s: s, hasQuotes: true, mayLackOther: mayLackOther}).parts(nil, 0)
	if err != nil {
		return (&icuParser{s: s, mayLackOther: mayLackOther}).parts(nil, 0)
	}
	return parts, nil
}

type icuParser struct {
	s            string
	at           int
	hasQuotes    bool
	mayLackOther bool
}

// parts reads a branch of parent up to its closing brace, or the whole message if parent is nil.
func (p *icuParser) parts(parent *icuSelector, depth int) (parts []icuPart, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%w: an ICU message nests more than %d deep", ErrTooComplex, maxDepth)
	}
	for p.at < len(p.s) && (parent == nil || p.s[p.at] != '}') {
		part := icuPart{Span: text.Span{Start: p.at}, kind: icuVerbatim}
		switch rest := p.s[p.at:]; {
		case rest[0] == '{':
			part.selector, err = p.argument(depth)
			if err != nil {
				return nil, err
			}
			if part.selector != nil {
				part.kind = icuSelect
			}
		case rest[0] == '#' && parent.isPlural():
			part.kind, part.selector = icuPound, parent
			p.at++
		case rest[0] == '#':
			part.kind = icuPound
			p.skip(func(r rune) bool { return r == '#' })
		case rest[0] == '}':
			p.at++
		case p.startsQuote(parent):
			p.skipQuote()
		default:
			part.kind = icuText
			p.skipText(parent)
		}
		part.End = p.at
		parts = append(parts, part)
	}
	return parts, nil
}

// startsQuote reports whether the parser is at an apostrophe that makes text of the syntax after it.
func (p *icuParser) startsQuote(parent *icuSelector) bool {
	rest := p.s[p.at:]
	return p.hasQuotes && len(rest) > 1 && rest[0] == '\'' && (rest[1] == '{' || rest[1] == '}' || rest[1] == '#' && parent.isPlural())
}

func (p *icuParser) skipQuote() {
	for p.at++; p.at < len(p.s); p.at++ {
		if strings.HasPrefix(p.s[p.at:], "''") {
			p.at++
		} else if p.s[p.at] == '\'' {
			p.at++
			return
		}
	}
}

func (p *icuParser) skipText(parent *icuSelector) {
	for p.at < len(p.s) && strings.IndexByte("{}#", p.s[p.at]) < 0 && !p.startsQuote(parent) {
		if strings.HasPrefix(p.s[p.at:], "''") {
			p.at++
		}
		p.at++
	}
}

// skip passes over the characters that match, and returns their span.
func (p *icuParser) skip(matches func(rune) bool) text.Span {
	start := p.at
	p.at = len(p.s) - len(strings.TrimLeftFunc(p.s[start:], matches))
	return span(start, p.at)
}

// argument reads what is in braces. It returns nil if that has no branches.
func (p *icuParser) argument(depth int) (*icuSelector, error) {
	head := icuHeadAhead.FindStringSubmatch(p.s[p.at:])
	if head == nil {
		return nil, p.skipBraces()
	}
	s := &icuSelector{head: span(p.at, p.at+len(head[0])), name: head[1], kind: head[2], hasOffset: head[3] != ""}
	p.at = s.head.End
	for {
		before := p.skip(unicode.IsSpace)
		switch {
		case p.at == len(p.s):
			return nil, errICUUnclosed
		case p.s[p.at] != '}':
			if err := p.branch(s, before, depth); err != nil {
				return nil, err
			}
		case s.branch("other") < 0 && !p.mayLackOther:
			return nil, fmt.Errorf("an ICU %s has no branch named other", s.kind)
		default:
			p.at++
			s.tail = span(before.Start, p.at)
			return s, nil
		}
	}
}

// branch reads a key and its message, and adds them to s.
func (p *icuParser) branch(s *icuSelector, before text.Span, depth int) error {
	key := p.skip(func(r rune) bool { return r != '{' && r != '}' && !unicode.IsSpace(r) })
	p.skip(unicode.IsSpace)
	if key.Start == key.End || !strings.HasPrefix(p.s[p.at:], "{") {
		return fmt.Errorf("each branch of an ICU %s needs a key and then a message in braces", s.kind)
	}
	p.at++
	open := span(key.End, p.at)
	parts, err := p.parts(s, depth+1)
	if err != nil {
		return err
	}
	if p.at == len(p.s) {
		return errICUUnclosed
	}
	p.at++
	s.branches = append(s.branches, icuBranch{before: before, key: key.Of(p.s), open: open, parts: parts})
	return nil
}

func (p *icuParser) skipBraces() error {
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
	return errICUUnclosed
}
