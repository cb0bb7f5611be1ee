package document

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// unnumberedDirective matches a directive that takes the next argument. %m and %n take none.
var unnumberedDirective = regexp.MustCompile(`^%[-+#,' \d.*]*(?:<PRI\w+>|(?:hh?|ll?|[LjqtTz])?[a-lo-zA-Z@])$`)

func unnumberedDirectives(s string) (directives []text.Span) {
	for found := range span(0, len(s)).Matches(s, printfSyntax.variable) {
		if unnumberedDirective.MatchString(found.Of(s)) {
			directives = append(directives, found)
		}
	}
	return directives
}

// An argumentRule says what happens if a translation reorders directives such as %s and %d, which take their arguments in turn.
type argumentRule uint8

const (
	freelyMoved     argumentRule = iota
	numberedIfMoved              // They become %2$d and %1$s.
	neverMoved                   // The sentence stays untranslated, since the program would misprint it or crash.
)

// ruleArguments gives a rule to the sentences from first on, which are those of a message for printf.
func (b *builder) ruleArguments(first int, message string, canNumber bool) {
	unnumbered := len(unnumberedDirectives(message))
	if unnumbered < 2 {
		return
	}
	for _, s := range b.doc.sentences[first:] {
		s.layout.arguments = neverMoved
		if written := s.Of(b.doc.source); canNumber && len(unnumberedDirectives(written)) == unnumbered && !strings.Contains(written, "*") {
			s.layout.arguments = numberedIfMoved
		}
	}
}

// argumentTags returns the tags that hold unnumbered directives, in the order of the source.
func (l *layout) argumentTags() (found []string) {
	for _, m := range l.markup {
		if len(unnumberedDirectives(m.source)) > 0 {
			found = append(found, l.tagFor(m))
		}
	}
	return found
}

// movesArguments reports whether a translation reorders those tags. Any that it lacks will go at its end, in order.
func (l *layout) movesArguments(translation string) bool {
	expected := l.argumentTags()
	isPending := make(map[string]bool, len(expected))
	for _, tag := range expected {
		isPending[tag] = true
	}
	for found := range span(0, len(translation)).Matches(translation, tags) {
		if tag := found.Of(translation); isPending[tag] {
			if tag != expected[0] {
				return true
			}
			expected, isPending[tag] = expected[1:], false
		}
	}
	return false
}

// orderArguments applies the layout's rule to a translation, and to markup, which holds the markup of each tag.
// It returns the text to write.
func (l *layout) orderArguments(translation string, markup map[string]taggedMarkup) string {
	if l.arguments == freelyMoved || !l.movesArguments(translation) {
		return translation
	}
	if l.arguments == neverMoved {
		return l.tagSample(l.text)
	}
	number := 1
	for _, tag := range l.argumentTags() {
		m := markup[tag]
		m.source, number = numberDirectives(m.source, number)
		markup[tag] = m
	}
	return translation
}

// numberDirectives numbers the directives of s, and returns the number that comes next.
func numberDirectives(s string, number int) (numbered string, next int) {
	var b strings.Builder
	end := 0
	for _, directive := range unnumberedDirectives(s) {
		b.WriteString(s[end:directive.Start] + "%" + strconv.Itoa(number) + "$")
		end, number = directive.Start+len("%"), number+1
	}
	return b.String() + s[end:], number
}
