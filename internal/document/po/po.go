// Package po reads the entries of a gettext PO file, and says where each field is.
//
// Go's libraries for PO files parse into a model and write it out afresh, which rewraps and reorders the entries.
package po

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// A Field is a keyword and the strings that follow it.
type Field struct {
	text.Span
	Keyword string
	Value   string // the strings, joined, with their escapes as they are written
}

// An Entry is one message of a PO file.
type Entry struct {
	Flags []string
	// FlagsAt is the position after the last "#,". If there is none, it is where such a line belongs.
	FlagsAt     int
	HasFlagLine bool

	hasContext   bool
	ID, Plural   Field
	Translations []Field
}

// IsHeader reports whether the entry holds the header of its file.
func (e *Entry) IsHeader() bool { return e.ID.Value == "" && !e.hasContext }

// IsPlural reports whether the entry has a msgid_plural.
func (e *Entry) IsPlural() bool { return e.Plural.Keyword != "" }

// IsTranslated reports whether the entry has a translation that is more than a copy.
func (e *Entry) IsTranslated() bool {
	return !e.IsHeader() && slices.ContainsFunc(e.Translations, func(f Field) bool {
		return f.Value != "" && f.Value != e.ID.Value && f.Value != e.Plural.Value
	})
}

// Entries yields the entries of a PO file, apart from the obsolete ones, or a [*SyntaxError].
func Entries(source string) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		s := scanner{source: source, at: len(source) - len(strings.TrimPrefix(source, "\uFEFF"))}
		for {
			entry := s.entry()
			if entry == nil && s.err == nil || !yield(entry, s.err) || s.err != nil {
				return
			}
		}
	}
}

// A SyntaxError says what is wrong at a position of a file.
type SyntaxError struct {
	Offset int
	cause  string
}

func (e *SyntaxError) Error() string { return "not a valid PO file: " + e.cause }

type scanner struct {
	source string
	at     int
	err    error // the first one
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = &SyntaxError{Offset: s.at, cause: fmt.Sprintf(format, args...)}
	}
}

// rest skips white space, and returns what follows.
func (s *scanner) rest() string {
	rest := strings.TrimLeft(s.source[s.at:], " \t\r\n")
	s.at = len(s.source) - len(rest)
	return rest
}

// entry reads the next entry. It returns nil at the end of the file.
func (s *scanner) entry() *Entry {
	e := s.comments()
	if s.rest() == "" {
		return nil
	}
	_, e.hasContext = s.field("msgctxt")
	e.ID = s.requiredField("msgid")
	e.Plural, _ = s.field("msgid_plural")
	if !e.IsPlural() {
		e.Translations = []Field{s.requiredField("msgstr")}
		return e
	}
	for s.err == nil && (len(e.Translations) == 0 || strings.HasPrefix(s.rest(), "msgstr")) {
		e.Translations = append(e.Translations, s.requiredField(PluralKeyword(len(e.Translations))))
	}
	return e
}

// PluralKeyword returns the keyword of a plural form, such as msgstr[0].
func PluralKeyword(form int) string { return "msgstr[" + strconv.Itoa(form) + "]" }

// comments starts an entry with what the comments before it say.
func (s *scanner) comments() *Entry {
	e := &Entry{FlagsAt: -1}
	for strings.HasPrefix(s.rest(), "#") {
		line := text.LineAt(s.source, s.at)
		switch comment := line.Of(s.source); {
		case strings.HasPrefix(comment, "#~"): // The comments so far were an obsolete entry's.
			*e = Entry{FlagsAt: -1}
		case strings.HasPrefix(comment, "#,"):
			e.Flags = append(e.Flags, strings.Fields(strings.ReplaceAll(comment[len("#,"):], ",", " "))...)
			// Of several such lines, msgfmt heeds only the last.
			e.FlagsAt, e.HasFlagLine = line.Start+len("#,"), true
		case strings.HasPrefix(comment, "#|") && e.FlagsAt < 0:
			e.FlagsAt = line.Start
		}
		s.at = line.End
	}
	if e.FlagsAt < 0 {
		e.FlagsAt = s.at
	}
	return e
}

func (s *scanner) requiredField(keyword string) Field {
	field, ok := s.field(keyword)
	if !ok {
		s.fail("expected %s and a quoted string", keyword)
	}
	return field
}

// field reads a field if it is the next one.
func (s *scanner) field(keyword string) (_ Field, ok bool) {
	after, ok := strings.CutPrefix(s.rest(), keyword)
	if !ok || s.err != nil || !strings.HasPrefix(strings.TrimLeft(after, " \t\r\n"), `"`) {
		return Field{}, false
	}
	field := Field{Span: text.Span{Start: s.at, End: s.at}, Keyword: keyword}
	s.at += len(keyword)
	var parts []string
	for s.err == nil && strings.HasPrefix(s.rest(), `"`) {
		parts = append(parts, s.quoted())
		field.End = s.at
	}
	field.Value = strings.Join(parts, "")
	return field, true
}

// EscapePattern is a regular expression for an escape in a string.
const EscapePattern = `\\(?:[0-7]{1,3}|x[\da-fA-F]+|[abfnrtv\\"])`

var escapeAtStart = regexp.MustCompile(`^` + EscapePattern)

// quoted reads a string, and returns it without its quotes.
func (s *scanner) quoted() string {
	start := s.at + len(`"`)
	for s.at = start; s.at < len(s.source) && s.source[s.at] != '\n' && s.source[s.at] != '\r'; s.at++ {
		switch s.source[s.at] {
		case '"':
			s.at++
			return s.source[start : s.at-1]
		case '\\':
			if !escapeAtStart.MatchString(s.source[s.at:min(s.at+len(`\x0`), len(s.source))]) {
				s.fail("a backslash starts no escape")
			}
			s.at++
		}
	}
	s.at = min(s.at, len(s.source))
	s.fail("a string has no closing quote")
	return ""
}

var escapes = regexp.MustCompile(EscapePattern)

// Quote writes a value as gettext's tools do without wrapping: in a string of its own for each line.
func Quote(value, lineEnd string) string {
	var lines []string
	start := 0
	for escape := range (text.Span{End: len(value)}).Matches(value, escapes) {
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
