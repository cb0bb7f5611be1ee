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
	preambleLine = regexp.MustCompile(`(?i)[:：][*_]*$|^#+ |^(sure|certainly|of course|okay|ok)[.!]$|\bhere( is|['’]s) .*translat`)
	noteLine     = regexp.MustCompile(`(?i)^[*_(]*((translator['’]s )?notes?|explanation|alternatives?|literally)[*_]*:|^\(.*\)$|^(let me know|I hope)\b`)
	endNote      = regexp.MustCompile(`(?i)\s*\((translator['’]s )?(note|literally|translation|translated)\b[^()]*\)$`)
	label        = regexp.MustCompile(`^[*_]*([^:：]{1,100}?)[*_]*(:[*_]*(\s+|$)|：)`)
	colon        = regexp.MustCompile(`:[*_]*(\s|$)|：`)
	// translationWord matches the word for a translation, in the languages in which models most often say it.
	translationWord = regexp.MustCompile(`(?i)translat|übersetz|tradu[cçiz]|vertal|tłumacz|перев[оеё]д|翻译|翻譯|译文|翻訳|번역`)
	lastQuotation   = regexp.MustCompile(`["“„«]([^"“”„«»]+)["”“»]\.?$`)
)

// extractTranslation returns the translation in an answer, without what the model has put around it. It
// removes only what the source has no counterpart for. It also reports whether it has left
// out paragraphs that it could not tell for notes.
func extractTranslation(item worker.Item, answer string) (translation string, hasMore bool) {
	if block := codeBlock.FindStringSubmatch(answer); block != nil {
		answer = block[1]
	}
	translation, hasMore = firstParagraph(answer)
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
func firstParagraph(answer string) (paragraph string, hasMore bool) {
	var lines []string // an empty one ends a paragraph
	for span := range text.Lines(answer) {
		line := strings.TrimSpace(span.Of(answer))
		if !text.HasContent(line) {
			line = "" // a rule, or a fence
		}
		lines = append(lines, line)
	}
	lines = trimBlank(lines)

	for len(lines) > 1 && preambleLine.MatchString(lines[0]) {
		rest := trimBlank(lines[1:])
		if noteLine.MatchString(rest[0]) && !translationWord.MatchString(lines[0]) {
			break // It is a translation that ends in a colon, with a note after it.
		}
		lines = rest
	}
	if len(lines) == 0 {
		return "", false
	}
	if note := slices.IndexFunc(lines[1:], noteLine.MatchString); note >= 0 {
		lines = trimBlank(lines[:1+note])
	}
	if end := slices.Index(lines, ""); end >= 0 {
		return strings.Join(lines[:end], " "), true
	}
	return strings.Join(lines, " "), false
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
	if match == nil || count(colon, s) <= count(colon, item.Text) {
		return s
	}
	words := strings.TrimPrefix(match[1], "In ")
	ownName := display.Self.Name(language.Raw.Make(item.Target))
	namesTarget := strings.EqualFold(words, languageName(item.Target)) || strings.EqualFold(words, ownName)
	namesTask := translationWord.MatchString(words) && count(translationWord, s) > count(translationWord, item.Text)
	if namesTarget || namesTask {
		return s[len(match[0]):]
	}
	return s
}

// trimRestatement returns the last quotation of an answer such as `"Hello" in German is "Hallo".`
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
	first, firstSize := utf8.DecodeRuneInString(s)
	last, lastSize := utf8.DecodeLastRuneInString(s)
	if !isQuote(first) || !isQuote(last) || len(s) < firstSize+lastSize {
		return s
	}
	inner := strings.TrimSpace(s[firstSize : len(s)-lastSize])
	// A single mark inside the source is an apostrophe, as in "the dogs' bowls".
	hasOnlyApostrophe := countQuotes(source) == 1 && strings.TrimFunc(source, isQuote) == source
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
