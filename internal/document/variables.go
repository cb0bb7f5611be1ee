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

// A catalogMessage is one string of a catalog, such as a PO file, while it is added to a builder.
type catalogMessage struct {
	text.Span
	b      *builder
	syntax *variableSyntax
	count  countVariable
	first  int // the index of its first sentence
}

func (b *builder) startMessage(s text.Span, syntax *variableSyntax) *catalogMessage {
	return &catalogMessage{Span: s, b: b, syntax: syntax, first: len(b.doc.sentences)}
}

// setEscapes sets the builder's escapes to those of the variables, inside those of the file.
func (m *catalogMessage) setEscapes(escape escaper, unescape func(string) string) {
	const closureBytes = 24
	syntax := m.syntax
	m.b.escape = func(previous, prose, next string) string { return escape(previous, syntax.escape.Replace(prose), next) }
	m.b.unescape = func(written string) string { return syntax.unescape.Replace(unescape(written)) }
	m.b.doc.heapBytes += 2 * closureBytes
}

// addText adds the variables in a part of the message, and passes what is between them to addProse.
func (m *catalogMessage) addText(s text.Span, addProse func(text.Span)) {
	end := s.Start
	for found := range s.Matches(m.b.doc.source, m.syntax.pattern) {
		addProse(span(end, found.Start))
		if written := found.Of(m.b.doc.source); isDoubledSign(written) {
			m.b.add(found, written[:1])
		} else {
			m.addWord(found)
		}
		end = found.End
	}
	addProse(span(end, s.End))
}

// addWord adds markup that acts as a word. If it is the count, it reads as the sample number.
func (m *catalogMessage) addWord(s text.Span) {
	if m.count.sample != "" && s.Start <= m.count.Start && m.count.End <= s.End && strings.HasPrefix(m.b.doc.source[s.End:], " ") {
		m.count.Span, m.count.isShown = s, true
		m.b.add(s, m.count.sample)
	} else {
		m.b.add(s, wordTag)
	}
}

// finish ends the message, and tells its sentences' layouts about the count and the order of the arguments.
func (m *catalogMessage) finish() {
	m.b.flush()
	unnumbered := 0
	if m.syntax.isPrintf {
		unnumbered = len(unnumberedDirectives(m.Of(m.b.doc.source)))
	}
	for _, s := range m.b.doc.sentences[m.first:] {
		if m.count.isShown && s.Start <= m.count.Start && m.count.End <= s.End {
			m.b.doc.heapBytes += s.layout.markSample(m.count.sample, m.count.Start, m.count.Of(m.b.doc.source))
		}
		written := s.Of(m.b.doc.source)
		switch {
		case unnumbered < 2:
		case m.syntax.canNumber && len(unnumberedDirectives(written)) == unnumbered && !strings.Contains(written, "*"):
			s.layout.arguments = numberedIfMoved
		default:
			s.layout.arguments = neverMoved
		}
	}
}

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
