package document

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/document/icu"
	"github.com/tarry/tarry/internal/text"
)

// messageFields yields the fields whose values are strings, apart from the notes for translators.
func messageFields(fields []field, isARB bool) iter.Seq[*field] {
	return func(yield func(*field) bool) {
		hasNotes := isAnnotated(fields)
		isNote := make([]bool, len(fields))
		for i := range fields {
			f := &fields[i]
			isNote[i] = f.parent >= 0 && isNote[f.parent] ||
				isARB && f.depth == 1 && strings.HasPrefix(f.key, "@") ||
				hasNotes && f.depth == 2 && !isMessageKey(f.key)
			if f.style != nil && !isNote[i] && f.content.Start < f.content.End && !yield(f) {
				return
			}
		}
	}
}

func isMessageKey(key string) bool { return key == "message" || key == "defaultMessage" }

// isAnnotated reports whether each of the file's entries is a message with notes, as in the
// files of Docusaurus, FormatJS and browser extensions: {"id": {"message": …, "description": …}}.
func isAnnotated(fields []field) bool {
	noteKeys := []string{"description", "placeholders", "id", "file", "start", "end", "line", "col", "meta"}
	entries, messages := 0, 0
	for _, f := range fields {
		switch {
		case f.depth == 1 && !strings.HasPrefix(f.key, "$"): // $schema is no entry.
			entries++
		case f.depth == 2 && isMessageKey(f.key):
			messages++
		case f.depth == 2 && !slices.Contains(noteKeys, f.key):
			return false
		}
	}
	return messages == entries
}

var (
	// identifier matches camelCase, en-US, a.dotted.name, and a hash or a UUID.
	identifier = regexp.MustCompile(`^(?:[a-z]+[-_]?[A-Z][\w-]*|\w\w+(?:\.\w+)+|[\da-f-]{6,}\d[\da-f-]*)$`)
	// setting matches a value that could be a keyword or a path.
	setting = regexp.MustCompile(`^[a-z\d/.#][\w./:#-]*$`)
	// dateField matches a word of a pattern such as "MMM d, yyyy" or "YYYY-MM-DDTHH:mm".
	dateField = regexp.MustCompile(`^(?:y+|Y+|M+|d+|D+|Do|E+|H+|h+|m+|s+|S+|L+|a|A|T|z+|Z+|DDTHH|ssZ|(?i:yyyymmdd))$`)
)

// isSetting reports whether a field is for a program to read. A key such as "type" may name a setting
// or a label, so its value decides: "doc" stays, and "Type" is translated.
func isSetting(key, value string) bool {
	switch key {
	case "className", "$schema":
		return true
	case "id", "key", "type", "slug", "icon", "href", "url", "src", "path", "locale", "lang", "dir", "direction", "layout", "color":
		return setting.MatchString(value)
	}
	return false
}

// isCodeOrPattern reports whether the whole of a message is a name in a program, or a date's pattern.
// A label such as _Open is neither, although it has no word outside its protected spans.
func isCodeOrPattern(s string) bool {
	return identifier.MatchString(s) || isDatePattern(s) && acceleratedWord(s) == ""
}

// isDatePattern reports whether all the words of s, outside its placeholders, are fields of a date.
func isDatePattern(s string) bool {
	const longest = 64
	isProse := s == "Do" || strings.Contains(s, "a.m.") // Their words only look like fields.
	if isProse || len(s) > longest || icu.HasSelector(s) {
		return false
	}
	for prose := range text.Prose(s) {
		for word := range strings.FieldsFuncSeq(prose.Of(s), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if !dateField.MatchString(word) {
				return false
			}
		}
	}
	return true
}
