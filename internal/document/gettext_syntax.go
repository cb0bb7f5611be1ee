package document

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// Go's libraries for PO files parse into a model and write it out afresh, which rewraps
// and reorders the entries. So the syntax is read here.

// A poField is a keyword and the strings that follow it.
type poField struct {
	text.Span
	keyword string
	value   string // the strings, joined, with their escapes as they are written
}

// A poEntry is one message of a PO file.
type poEntry struct {
	flags []string
	// flagsAt is the position after the last "#,". If there is none, it is where such a line belongs.
	flagsAt     int
	hasFlagLine bool

	hasContext   bool
	id, plural   poField
	translations []poField
}

func (e *poEntry) isHeader() bool { return e.id.value == "" && !e.hasContext }
func (e *poEntry) isPlural() bool { return e.plural.keyword != "" }

// isTranslated reports whether the entry has a translation that is more than a copy.
func (e *poEntry) isTranslated() bool {
	return !e.isHeader() && slices.ContainsFunc(e.translations, func(f poField) bool {
		return f.value != "" && f.value != e.id.value && f.value != e.plural.value
	})
}

// poEntries yields the entries of a PO file, apart from the obsolete ones, or an error that names the line.
func poEntries(source string) iter.Seq2[*poEntry, error] {
	return func(yield func(*poEntry, error) bool) {
		s := poScanner{source: source, at: len(source) - len(strings.TrimPrefix(source, "\uFEFF"))}
		for {
			entry := s.entry()
			if entry == nil && s.err == nil || !yield(entry, s.err) || s.err != nil {
				return
			}
		}
	}
}

type poScanner struct {
	source string
	at     int
	err    error // the first one
}

func (s *poScanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("line %d: not a valid PO file: %s", lineAt(s.source, s.at), fmt.Sprintf(format, args...))
	}
}

// rest skips white space, and returns what follows.
func (s *poScanner) rest() string {
	rest := strings.TrimLeft(s.source[s.at:], " \t\r\n")
	s.at = len(s.source) - len(rest)
	return rest
}

// entry reads the next entry. It returns nil at the end of the file.
func (s *poScanner) entry() *poEntry {
	e := s.comments()
	if s.rest() == "" {
		return nil
	}
	_, e.hasContext = s.field("msgctxt")
	e.id = s.requiredField("msgid")
	e.plural, _ = s.field("msgid_plural")
	if !e.isPlural() {
		e.translations = []poField{s.requiredField("msgstr")}
		return e
	}
	for s.err == nil && (len(e.translations) == 0 || strings.HasPrefix(s.rest(), "msgstr")) {
		e.translations = append(e.translations, s.requiredField(pluralKeyword(len(e.translations))))
	}
	return e
}

func pluralKeyword(form int) string { return "msgstr[" + strconv.Itoa(form) + "]" }

// comments starts an entry with what the comments before it say.
func (s *poScanner) comments() *poEntry {
	e := &poEntry{flagsAt: -1}
	for strings.HasPrefix(s.rest(), "#") {
		line := text.LineAt(s.source, s.at)
		switch comment := line.Of(s.source); {
		case strings.HasPrefix(comment, "#~"): // The comments so far were an obsolete entry's.
			*e = poEntry{flagsAt: -1}
		case strings.HasPrefix(comment, "#,"):
			e.flags = append(e.flags, strings.Fields(strings.ReplaceAll(comment[len("#,"):], ",", " "))...)
			// Of several such lines, msgfmt heeds only the last.
			e.flagsAt, e.hasFlagLine = line.Start+len("#,"), true
		case strings.HasPrefix(comment, "#|") && e.flagsAt < 0:
			e.flagsAt = line.Start
		}
		s.at = line.End
	}
	if e.flagsAt < 0 {
		e.flagsAt = s.at
	}
	return e
}

func (s *poScanner) requiredField(keyword string) poField {
	field, ok := s.field(keyword)
	if !ok {
		s.fail("expected %s and a quoted string", keyword)
	}
	return field
}

// field reads a field if it is the next one.
func (s *poScanner) field(keyword string) (_ poField, ok bool) {
	after, ok := strings.CutPrefix(s.rest(), keyword)
	if !ok || s.err != nil || !strings.HasPrefix(strings.TrimLeft(after, " \t\r\n"), `"`) {
		return poField{}, false
	}
	field := poField{Span: span(s.at, s.at), keyword: keyword}
	s.at += len(keyword)
	var parts []string
	for s.err == nil && strings.HasPrefix(s.rest(), `"`) {
		parts = append(parts, s.quoted())
		field.End = s.at
	}
	field.value = strings.Join(parts, "")
	return field, true
}

const poEscape = `\\(?:[0-7]{1,3}|x[\da-fA-F]+|[abfnrtv\\"])`

var poEscapeAtStart = regexp.MustCompile(`^` + poEscape)

// quoted reads a string, and returns it without its quotes.
func (s *poScanner) quoted() string {
	start := s.at + len(`"`)
	for s.at = start; s.at < len(s.source) && s.source[s.at] != '\n' && s.source[s.at] != '\r'; s.at++ {
		switch s.source[s.at] {
		case '"':
			s.at++
			return s.source[start : s.at-1]
		case '\\':
			if !poEscapeAtStart.MatchString(s.source[s.at:min(s.at+len(`\x0`), len(s.source))]) {
				s.fail("a backslash starts no escape")
			}
			s.at++
		}
	}
	s.at = min(s.at, len(s.source))
	s.fail("a string has no closing quote")
	return ""
}

var poEscapes = regexp.MustCompile(poEscape)

// quotePO writes a value as gettext's tools do without wrapping: in a string of its own for each line.
func quotePO(value, lineEnd string) string {
	var lines []string
	start := 0
	for escape := range span(0, len(value)).Matches(value, poEscapes) {
		if escape.Of(value) == `\n` && escape.End < len(value) {
			lines = append(lines, value[start:escape.End])
			start = escape.End
		}
	}
	if len(lines) > 0 {
		lines = slices.Insert(lines, 0, "")
	}
	return `"` + strings.Join(append(lines, value[start:]), `"`+lineEnd+`"`) + `"`
}
