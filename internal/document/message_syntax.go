package document

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

// A messageSyntax is how a program marks the places in a message that it fills in.
type messageSyntax struct {
	// variable matches a variable, or a doubled sign that reads as one. Package text protects more kinds, but they cannot be a count.
	variable *regexp.Regexp
	// special matches those, and whatever else is not prose although package text takes it for prose.
	special *regexp.Regexp
	// escape keeps what a model wrote from being read as a variable, and unescape undoes that.
	escape, unescape func(string) string

	isPrintf  bool
	canNumber bool // %2$s names the second argument.
	mayBeICU  bool // Its apostrophes may be quotes, and a selector in it has branches.
}

const (
	// A blockTag divides sentences, and a codeElement acts as a word.
	blockTag    = `(?i:</?(?:p|div|br|hr|ul|ol|li|h[1-6]|table|tr|td|th|blockquote)(?:[ /][^<>]*)?>)`
	codeElement = `<code>[^<]*</code>|<kbd>[^<]*</kbd>`

	// printfDirective covers C, Objective-C, Java, Python, Ruby and Go. A name in angle brackets is Ruby's, and is never a tag such as <g1>.
	printfDirective = `%#@\w+@|%\{\w+\}|%(?:\d+\$|\([^()\\"]*\)|\[\d+\]|<\w(?:[a-z_]\w*)?>)?[-+#,' ]*` + printfWidth + `(?:\.` + printfWidth + `)?` +
		`(?:<PRI\w+>|(?:hh?|ll?|[LjqtTz])?[a-zA-Z@])`
	printfWidth = `(?:\*(?:\d+\$)?|\d*)`
	braceField  = `\{(?:[^{}]|\{[^{}]*\})*\}`
)

// newSyntax returns a syntax in which each of the signs is doubled where it stands for itself.
func newSyntax(variable string, signs ...string) *messageSyntax {
	var doubling, halving []string
	for _, sign := range signs {
		variable = regexp.QuoteMeta(sign+sign) + "|" + variable
		doubling, halving = append(doubling, sign, sign+sign), append(halving, sign+sign, sign)
	}
	return &messageSyntax{
		variable: regexp.MustCompile(variable),
		special:  regexp.MustCompile(blockTag + "|" + codeElement + "|" + variable),
		escape:   strings.NewReplacer(doubling...).Replace,
		unescape: strings.NewReplacer(halving...).Replace,
	}
}

func newPrintfSyntax(canNumber bool) *messageSyntax {
	syntax := newSyntax(printfDirective, "%")
	syntax.isPrintf, syntax.canNumber = true, canNumber
	return syntax
}

var (
	printfSyntax      = newPrintfSyntax(true)
	fixedPrintfSyntax = newPrintfSyntax(false)
	braceSyntax       = newSyntax(braceField, "{", "}")
	javaSyntax        = newSyntax(braceField, "'")
	// plainSyntax is for a catalog's message of no known syntax.
	plainSyntax = newSyntax(`\{\{ ?\w+ ?\}\}|%\{\w+\}`)

	// appSyntax is for a message that may be ICU's, i18next's, Vue's or Rails's, so only what they all read alike is written.
	appSyntax = newAppSyntax(strings.NewReplacer("{", "(", "}", ")", "|", "¦").Replace)
	// These are for the parts of a message that has a selector. In a plural's branch, # is the number.
	selectSyntax = newAppSyntax(icuQuoter(`[{}]+`))
	pluralSyntax = newAppSyntax(icuQuoter(`[{}#]+`))
)

var (
	// namedVariable matches {n}, {n, number}, {{n}} and %{n}, and the name in each.
	namedVariable = regexp.MustCompile(`%?\{\{? ?(\w+)(?:, ?number)? ?\}\}?`)
	appSpecial    = regexp.MustCompile(blockTag + "|" + codeElement +
		`|\|` + // between the plural forms of Vue and Docusaurus
		`|''?\{\{?[^{}']*\}\}?''?|'[{}<>]+'|'<[^<>']*>'` + // quoted, which ICU reads as text and others do not
		`|\$t\([^()]*\)|@(?:\.\w+)?:[\w.]*\w` + // another message, in i18next and in Vue
		`|%<\w+>[-+#\d.]*[a-zA-Z]` + // Ruby's
		`|[{}]|''`)

	divider    = regexp.MustCompile(`^(?:\||` + blockTag + `)`)
	tagOpener  = regexp.MustCompile(`<([^ ]|$)`)
	icuEscapes = regexp.MustCompile(`'(')|'([{}#]+)'`)
)

func newAppSyntax(escapeSigns func(string) string) *messageSyntax {
	return &messageSyntax{
		variable: namedVariable,
		special:  appSpecial,
		escape:   func(prose string) string { return escapeSigns(tagOpener.ReplaceAllString(prose, "‹$1")) },
		unescape: func(written string) string { return icuEscapes.ReplaceAllString(written, "$1$2") },
		mayBeICU: true,
	}
}

// icuQuoter returns a function that puts what matches a pattern in ICU's quotes.
func icuQuoter(pattern string) func(string) string {
	signs := regexp.MustCompile(pattern)
	return func(prose string) string { return signs.ReplaceAllString(prose, "'$0'") }
}

func isDoubledSign(s string) bool { return len(s) == 2 && s[0] == s[1] }

var commonDirective = regexp.MustCompile(`(?:^|\D)%(?:\d+\$|\(\w+\)|[-+#,]?\d?(?:\.\d+)?(?:ll?|z)?[sdiuf@%])`)

// looksLikePrintf reports whether a message has a common directive, and no percent sign that printf would misread.
func looksLikePrintf(message string) bool {
	if !strings.Contains(message, "%") || !commonDirective.MatchString(message) {
		return false
	}
	signs := 0
	for found := range span(0, len(message)).Matches(message, printfSyntax.variable) {
		if !strings.Contains(found.Of(message), " ") { // "50% of" is prose.
			signs += strings.Count(found.Of(message), "%")
		}
	}
	return signs == strings.Count(message, "%")
}

// guessSyntax returns the syntax of a catalog's message that names none. printf is the file's kind of printf.
func guessSyntax(message string, printf *messageSyntax) *messageSyntax {
	if looksLikePrintf(message) {
		return printf
	}
	return plainSyntax
}

// fileEscapes are those of the file around a message.
type fileEscapes struct {
	escape   escaper
	unescape func(string) string
}

// A messageStyle says how a message is written.
type messageStyle struct {
	file   fileEscapes
	syntax *messageSyntax

	doublesApostrophes bool // The app wants each one written twice.
	needsOther         bool // Each selector must have a branch named other. Angular shows nothing for a value that has no branch.
}

// escape escapes a translation for its place in the message, and then for the file.
func (s messageStyle) escape(previous, prose, next string) string {
	switch {
	case s.doublesApostrophes:
		prose = strings.ReplaceAll(prose, "'", "''")
	case s.syntax.mayBeICU:
		prose = curlApostrophes(previous, prose, next)
	}
	return s.file.escape(previous, s.syntax.escape(prose), next)
}

func (s messageStyle) unescape(written string) string {
	return s.syntax.unescape(s.file.unescape(written))
}

// curlApostrophes replaces each apostrophe that ICU would read as a quote, as in l'{name}, with a
// typographic one. Doubling it would suit ICU too, but Flutter and i18next would show both.
func curlApostrophes(previous, prose, next string) string {
	if !strings.Contains(prose, "'") {
		return prose
	}
	const syntax = `{}<>#'`
	var b strings.Builder
	for i, r := range prose {
		if r != '\'' {
			b.WriteRune(r)
			continue
		}
		before, after := previous, next
		if i > 0 {
			before = prose[:i]
		}
		if i+1 < len(prose) {
			after = prose[i+1:]
		}
		left, _ := utf8.DecodeLastRuneInString(before)
		right, _ := utf8.DecodeRuneInString(after)
		isSuffix := i == 0 && left != '\'' && text.IsAlphanumeric(right) // {name}'s
		switch opens := before == "" || left == ' '; {
		case strings.ContainsRune(syntax, right) && opens:
			b.WriteRune('‘')
		case strings.ContainsRune(syntax, right), strings.ContainsRune(syntax, left) && !isSuffix:
			b.WriteRune('’')
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
