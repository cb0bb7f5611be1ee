package document

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A messageSyntax says which signs mean something where a translation lands.
type messageSyntax uint8

const (
	// simpleSyntax is for a message without selectors. It may be ICU's, i18next's or Rails's, so only what they all read alike is written.
	simpleSyntax messageSyntax = iota
	selectSyntax               // an ICU message, outside a plural's branches
	pluralSyntax               // a plural's branch, in which # is the number
)

// messageEscapes escape a translation for its place in a message, and then for the file.
type messageEscapes struct {
	file     escaper
	bySyntax [pluralSyntax + 1]escaper
	unescape func(string) string
}

// newMessageEscapes takes a file's escapes. doubles says that the app wants each apostrophe written twice.
func newMessageEscapes(escape escaper, unescape func(string) string, doubles bool) *messageEscapes {
	e := &messageEscapes{file: escape}
	for syntax := range pluralSyntax + 1 {
		e.bySyntax[syntax] = func(previous, prose, next string) string {
			if doubles {
				prose = strings.ReplaceAll(prose, "'", "''")
			} else {
				prose = curlApostrophes(previous, prose, next)
			}
			return escape(previous, syntax.escape(prose), next)
		}
	}
	e.unescape = func(written string) string { return icuEscapes.ReplaceAllString(unescape(written), "$1$2") }
	return e
}

var (
	icuEscapes = regexp.MustCompile(`'(')|'([{}#]+)'`)
	tagOpener  = regexp.MustCompile(`<([^ ]|$)`)

	lookalikes  = strings.NewReplacer("{", "(", "}", ")", "|", "¦")
	selectSigns = regexp.MustCompile(`[{}]+`)
	pluralSigns = regexp.MustCompile(`[{}#]+`)
)

// escape keeps prose from being read as a placeholder or a tag. The source's own signs are
// tags by now, so these are signs that the model wrote.
func (s messageSyntax) escape(prose string) string {
	prose = tagOpener.ReplaceAllString(prose, "‹$1")
	switch s {
	case selectSyntax:
		return selectSigns.ReplaceAllString(prose, "'$0'")
	case pluralSyntax:
		return pluralSigns.ReplaceAllString(prose, "'$0'")
	default:
		return lookalikes.Replace(prose)
	}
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
		isSuffix := i == 0 && left != '\'' && isAlphanumeric(right) // {name}'s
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
