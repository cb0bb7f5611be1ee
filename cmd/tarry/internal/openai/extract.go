package openai

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/worker"
)

// These match what models put around a translation.
var (
	codeBlock = regexp.MustCompile("(?s)```[\\w-]*\r?\n(.*?)```")
	// preambleLine and noteLine apply only to a line that has another beside it.
	preambleLine = regexp.MustCompile(`(?i)^#+ |^(sure|certainly|of course|okay|ok)[.!]$|\bhere( is|['’]s) .*translat|\bhere (you go|it is)\b`)
	noteLine     = regexp.MustCompile(`(?i)^[*_(]*((translator['’]s )?notes?|explanation|alternatives?|literally)[*_]*:|^\(.*\)$|^(let me know|I hope)\b`)
	endNote      = regexp.MustCompile(`(?i)\s*\((translator['’]s )?(note|literally|translation|translated)\b[^()]*\)$`)
	label        = regexp.MustCompile(`^[*_]*([^:：]{1,100}?)[*_]*(:[*_]*(\s+|$)|：)`)
	colon        = regexp.MustCompile(`:[*_]*(\s|$)|：`)
	finalColon   = regexp.MustCompile(`[:：][*_]*$`)
	// translationWord matches the word for a translation, in the languages in which models most often say it.
	translationWord = regexp.MustCompile(`(?i)translat|übersetz|tradu[cçiz]|vertal|tłumacz|перев[оеё]д|翻译|翻譯|译文|翻訳|번역`)

	finalApostrophe    = regexp.MustCompile(`s['’] `) // as in "the dogs' bowls"
	stopAfterQuotation = regexp.MustCompile(`^["“„«] ?([^"“”„«»]+?)\.? ?["”“»]\.$`)
	lastQuotation      = regexp.MustCompile(`["“„«]([^"“”„«»]+)["”“»]\.?$`)
)

// extractTranslation returns the translation in an answer, without what the model has put around it. It
// removes only what the source has no counterpart for. It also reports whether it has left
// out paragraphs that it could not tell for notes.
func extractTranslation(item worker.Item, answer string) (translation string, hasMore bool) {
	if block := codeBlock.FindStringSubmatch(answer); block != nil {
		answer = block[1]
	}
	translation, hasMore = firstParagraph(item, answer)
	if !strings.ContainsAny(item.Text, "(（") {
		translation = endNote.ReplaceAllString(translation, "")
	}
	translation = trimEmphasis(item.Text, translation)
	translation = trimLabel(item, translation)
	translation = trimRestatement(item.Text, translation)
	translation = trimEmphasis(item.Text, translation)
	return trimQuotes(item.Text, translation), hasMore
}

// firstParagraph returns, as one line, the first paragraph that is neither a preamble nor a note.
func firstParagraph(item worker.Item, answer string) (paragraph string, hasMore bool) {
	var lines []string // an empty one ends a paragraph
	for span := range text.Lines(answer) {
		line := strings.TrimSpace(span.Of(answer))
		if !text.HasContent(line) {
			line = "" // a rule, or a fence
		}
		lines = append(lines, line)
	}
	lines = trimBlank(lines)
	if len(lines) == 0 {
		return "", false
	}

	for len(lines) > 1 && isPreamble(item, lines[0], trimBlank(lines[1:])[0]) {
		lines = trimBlank(lines[1:])
	}
	if note := slices.IndexFunc(lines[1:], noteLine.MatchString); note >= 0 {
		lines = trimBlank(lines[:1+note])
	}
	if end := slices.Index(lines, ""); end >= 0 {
		return strings.Join(lines[:end], " "), true
	}
	return strings.Join(lines, " "), false
}

// isPreamble reports whether a line only leads up to the translation, given the next that has words.
func isPreamble(item worker.Item, line, next string) bool {
	switch {
	case finalColon.MatchString(line):
		// If the source has a colon too, only the words can tell.
		return !colon.MatchString(item.Text) || preambleLine.MatchString(line) || isLabel(item, strings.Trim(line, "*_:："))
	case strings.HasSuffix(line, item.Text):
		// It repeats the source, unless it is a name that stays as it is.
		return trimLabel(item, next) != next
	default:
		// "Sure!" with a note after it is a translation.
		return preambleLine.MatchString(line) && !noteLine.MatchString(next)
	}
}

func trimBlank(lines []string) []string {
	for len(lines) > 0 && lines[0] == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// trimLabel removes a start such as "German:" or "Here is the translation:".
func trimLabel(item worker.Item, s string) string {
	match := label.FindStringSubmatch(s)
	if match != nil && count(colon, s) > count(colon, item.Text) && isLabel(item, match[1]) {
		return s[len(match[0]):]
	}
	return s
}

// isLabel reports whether the words are the target's name, or speak of a translation where the source does not.
func isLabel(item worker.Item, words string) bool {
	name := strings.TrimPrefix(words, "In ")
	if strings.EqualFold(name, languageName(item.Target)) || strings.EqualFold(name, display.Self.Name(language.Raw.Make(item.Target))) {
		return true
	}
	return translationWord.MatchString(words) && !translationWord.MatchString(item.Text)
}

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

// trimEmphasis removes Markdown's marks from around the whole of s.
func trimEmphasis(source, s string) string {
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
		return strings.Trim(s, `"`) // The model has left its pair unfinished.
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

func count(pattern *regexp.Regexp, s string) int { return len(pattern.FindAllStringIndex(s, -1)) }
