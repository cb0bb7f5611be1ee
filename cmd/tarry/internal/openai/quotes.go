package openai

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	finalApostrophe    = regexp.MustCompile(`s['’] `) // as in "the dogs' bowls"
	stopAfterQuotation = regexp.MustCompile(`^["“„«] ?([^"“”„«»]+?)\.? ?["”“»]\.$`)
	lastQuotation      = regexp.MustCompile(`["“„«]([^"“”„«»]+)["”“»]\.?$`)
)

// trimRestatement returns the last quotation of an answer such as: "Hello" in German is "Hallo".
func trimRestatement(source, s string) string {
	at := lastQuotation.FindStringSubmatchIndex(s)
	if at == nil || countQuotes(source) > 0 {
		return s
	}
	before := s[:at[0]]
	if countQuotes(before) == 2 && strings.Contains(before, strings.TrimRight(source, ".")) {
		return s[at[2]:at[3]]
	}
	return s
}

// trimEmphasis removes Markdown's marks for a quotation, emphasis or code from around the whole of s.
func trimEmphasis(source, s string) string {
	if !strings.HasPrefix(source, ">") {
		s = strings.TrimPrefix(s, "> ")
	}
	for _, mark := range []string{"*", "`"} {
		inner := strings.Trim(s, mark)
		if strings.HasPrefix(s, mark) && strings.HasSuffix(s, mark) && !strings.Contains(inner+source, mark) {
			s = strings.TrimSpace(inner)
		}
	}
	return s
}

// trimQuotes removes a pair of quotation marks from around the whole of s, unless they stand for the source's own.
func trimQuotes(source, s string) string {
	if countQuotes(source) == 0 && countQuotes(s) == 1 {
		return strings.TrimPrefix(s, `"`) // The model has left its pair unfinished. A last mark may stand for inches.
	}
	if match := stopAfterQuotation.FindStringSubmatch(s); match != nil && countQuotes(source) == 0 {
		return match[1] + "."
	}
	first, firstSize := utf8.DecodeRuneInString(s)
	last, lastSize := utf8.DecodeLastRuneInString(s)
	if !isQuote(first) || !isQuote(last) || len(s) < firstSize+lastSize {
		return s
	}
	inner := strings.TrimSpace(s[firstSize : len(s)-lastSize])
	hasOnlyApostrophe := countQuotes(source) == 1 && finalApostrophe.MatchString(source)
	if countQuotes(inner) == countQuotes(source) || countQuotes(inner) == 0 && hasOnlyApostrophe {
		return inner
	}
	return s
}

func isQuote(r rune) bool { return unicode.Is(unicode.Quotation_Mark, r) }

// countQuotes counts quotation marks, but not the apostrophes inside words.
func countQuotes(s string) (n int) {
	runes := []rune(s)
	for i, r := range runes {
		inWord := i > 0 && i+1 < len(runes) && unicode.IsLetter(runes[i-1]) && unicode.IsLetter(runes[i+1])
		if isQuote(r) && (!inWord || r != '\'' && r != '’') {
			n++
		}
	}
	return n
}
