package document

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// A variableSyntax is how a program marks the places in a message that it fills in.
type variableSyntax struct {
	// pattern matches a variable, or a doubled sign that reads as one.
	pattern *regexp.Regexp
	// escape doubles those signs, and unescape undoes that.
	escape, unescape *strings.Replacer
	isPrintf         bool
	canNumber        bool // %2$s names the second argument.
}

func newVariableSyntax(pattern string, signs ...string) variableSyntax {
	var doubling, halving []string
	for _, sign := range signs {
		pattern = regexp.QuoteMeta(sign+sign) + "|" + pattern
		doubling, halving = append(doubling, sign, sign+sign), append(halving, sign+sign, sign)
	}
	return variableSyntax{pattern: regexp.MustCompile(pattern), escape: strings.NewReplacer(doubling...), unescape: strings.NewReplacer(halving...)}
}

func newPrintfSyntax(canNumber bool) variableSyntax {
	syntax := newVariableSyntax(printfDirective, "%")
	syntax.isPrintf, syntax.canNumber = true, canNumber
	return syntax
}

const (
	// printfDirective covers C, Objective-C, Java, Python, Ruby and Go.
	printfDirective = `%#@\w+@|%\{\w+\}|%(?:\d+\$|\([^()\\"]*\)|\[\d+\]|<\w+>)?[-+#,' ]*` + printfWidth + `(?:\.` + printfWidth + `)?` +
		`(?:<PRI\w+>|(?:hh?|ll?|[LjqtTz])?[a-zA-Z@])`
	printfWidth = `(?:\*(?:\d+\$)?|\d*)`
	braceField  = `\{(?:[^{}]|\{[^{}]*\})*\}`
)

var (
	printfVariables      = newPrintfSyntax(true)
	fixedPrintfVariables = newPrintfSyntax(false)
	braceVariables       = newVariableSyntax(braceField, "{", "}")
	javaVariables        = newVariableSyntax(braceField, "'")
	// plainVariables is for a message of no known syntax. Package text protects more kinds, but they cannot be a count.
	plainVariables = newVariableSyntax(`\{\{ ?\w+ ?\}\}|%\{\w+\}`)

	commonDirective = regexp.MustCompile(`(?:^|\D)%(?:\d+\$|\(\w+\)|[-+#,]?\d?(?:\.\d+)?(?:ll?|z)?[sdiuf@%])`)
	// unnumberedDirective matches a directive that takes the next argument. %m and %n take none.
	unnumberedDirective = regexp.MustCompile(`^%[-+#,' \d.*]*(?:<PRI\w+>|(?:hh?|ll?|[LjqtTz])?[a-lo-zA-Z@])$`)
)

// guessVariables returns printf if a message has a common directive, and no percent sign that printf would misread.
func guessVariables(message string, printf *variableSyntax) *variableSyntax {
	if !strings.Contains(message, "%") || !commonDirective.MatchString(message) {
		return &plainVariables
	}
	signs := 0
	for found := range span(0, len(message)).Matches(message, printf.pattern) {
		if !strings.Contains(found.Of(message), " ") { // "50% of" is prose.
			signs += strings.Count(found.Of(message), "%")
		}
	}
	if signs < strings.Count(message, "%") {
		return &plainVariables
	}
	return printf
}

func isDoubledSign(written string) bool { return len(written) == 2 && written[0] == written[1] }

func unnumberedDirectives(s string) (directives []text.Span) {
	for found := range span(0, len(s)).Matches(s, printfVariables.pattern) {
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

// orderArguments applies the layout's rule to a translation, and to markup, which holds the markup of each tag.
// It returns the text to write.
func (l *layout) orderArguments(translation string, markup map[string]taggedMarkup) string {
	if l.arguments == freelyMoved {
		return translation
	}
	var inSource, inTranslation []string // the tags that hold directives
	isPending := make(map[string]bool)
	for _, m := range l.markup {
		if len(unnumberedDirectives(m.source)) > 0 {
			inSource = append(inSource, l.tagFor(m))
			isPending[l.tagFor(m)] = true
		}
	}
	for found := range span(0, len(translation)).Matches(translation, tags) {
		if tag := found.Of(translation); isPending[tag] {
			inTranslation = append(inTranslation, tag)
			isPending[tag] = false
		}
	}
	if slices.Equal(inTranslation, inSource[:len(inTranslation)]) { // Missing tags will go at the end, in order.
		return translation
	}
	if l.arguments == neverMoved {
		return l.tagSample(l.text)
	}
	number := 1
	for _, tag := range inSource {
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
