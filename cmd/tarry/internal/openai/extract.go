package openai

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/worker"
)

// noteWords are those with which a note starts.
const noteWords = `(translator['’]s )?notes?|explanation|alternatives?|literally|hinweis|anmerkung|remarque|nota|opmerking|примечание|注意?`

// These match what models put around a translation.
var (
	fence = regexp.MustCompile("^```[\\w-]*$")
	// assent, hereIs and closingOffer are English, so they are no part of a translation into another language.
	assent       = regexp.MustCompile(`(?i)^(sure|certainly|of course)[.!]$`)
	hereIs       = regexp.MustCompile(`(?i)\bhere( is|['’]s) .*translat|\bhere (you go|it is)\b`)
	closingOffer = regexp.MustCompile(`(?i)^(let me know|I hope|anything else)\b`)

	labelledNote = regexp.MustCompile(`(?i)^[*_(]*(` + noteWords + `)[*_]* ?[:：]`)
	endNote      = regexp.MustCompile(`(?i)\s*\((` + noteWords + `|translation) ?:[^()]*\)$`)
	label        = regexp.MustCompile(`^[*_]*([^:：]{1,100}?)[*_]*(:[*_]*(\s+|$)|：)`)
	// separator matches a colon, or a dash, which a translation may turn into one.
	separator   = regexp.MustCompile(`:[*_]*(\s|$)|[：—]|\s[-–]\s`)
	finalColon  = regexp.MustCompile(`[:：][*_\p{Pi}\p{Pf}"]*$`)
	sentenceEnd = regexp.MustCompile(`[.!?。！？][*_\p{Pi}\p{Pf}"]*$`)
	// translationWord matches the word for a translation, in the languages in which models most often say it.
	translationWord = regexp.MustCompile(`(?i)translat(ion|ed)|übersetz(ung|t)|tradu(ction|cción|ção|zione)|vertaling|tłumaczeni|перевод|翻译|翻譯|译文|翻訳|번역`)
)

// An extraction finds the translation of an item in an answer. It removes only what the source
// has no counterpart for.
type extraction struct {
	worker.Item
	// isUnsure is set once words have been removed that may be translation, or kept that may be a remark.
	isUnsure bool
}

// extractTranslation returns the translation in an answer, without what the model has put
// around it. It also reports whether it is unsure where the translation starts or ends.
func extractTranslation(item worker.Item, answer string) (translation string, isUnsure bool) {
	e := extraction{Item: item}
	translation = e.firstParagraph(e.trimPreamble(linesOf(answer)))
	if !hasParenthesis(item.Text) && e.hasExtraSeparator(translation) {
		translation = endNote.ReplaceAllString(translation, "")
	}
	translation = trimEmphasis(item.Text, translation)
	translation = e.trimLabel(translation)
	translation = trimRestatement(item.Text, translation)
	translation = trimEmphasis(item.Text, translation)
	return trimQuotes(item.Text, translation), e.isUnsure
}

// linesOf returns an answer's lines, from the first with words to the last. An empty one ends a paragraph.
func linesOf(answer string) (lines []string) {
	for span := range text.Lines(answer) {
		line := strings.TrimSpace(span.Of(answer))
		if !text.HasContent(line) || fence.MatchString(line) {
			line = ""
		}
		lines = append(lines, line)
	}
	return trimBlank(lines)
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

// trimPreamble removes the lines that only lead up to the translation.
func (e *extraction) trimPreamble(lines []string) []string {
	for len(lines) > 1 && e.isPreamble(lines[0], trimBlank(lines[1:])[0]) {
		lines = trimBlank(lines[1:])
	}
	return lines
}

// isPreamble reports whether a line only leads up to the translation, given the next that has words.
func (e *extraction) isPreamble(line, next string) bool {
	switch {
	case strings.HasSuffix(line, e.Text) && !finalColon.MatchString(line):
		// It repeats the source, unless it is a name that stays as it is.
		return e.startsWithLabel(next)
	case assent.MatchString(line):
		return !isEnglish(e.Target) || hereIs.MatchString(next)
	case e.isNote(next, line):
		return false
	case finalColon.MatchString(line):
		// If only one of these two signs is there, the line may be a part of the translation.
		isLabel, nextFits := e.isLabel(line), e.mayBeWhole(next) || e.isLabel(next)
		e.isUnsure = e.isUnsure || isLabel != nextFits
		return isLabel || nextFits
	}
	return (strings.HasPrefix(line, "#") || hereIs.MatchString(line)) && e.isLabel(line)
}

// mayBeWhole reports whether a line has the source's separators, and ends with a colon only if that does.
func (e *extraction) mayBeWhole(line string) bool {
	return count(separator, line) >= count(separator, e.Text) && finalColon.MatchString(line) == finalColon.MatchString(e.Text)
}

// firstParagraph returns, as one line, the lines up to the first that is blank or starts a note.
func (e *extraction) firstParagraph(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	if note := slices.IndexFunc(lines[1:], func(line string) bool { return e.isNote(line, lines[0]) }); note >= 0 {
		lines = trimBlank(lines[:1+note])
	}
	if end := slices.Index(lines, ""); end >= 0 {
		lines, e.isUnsure = lines[:end], true
	}
	// The source is one sentence, so a second on a line of its own may be a remark.
	e.isUnsure = e.isUnsure || slices.ContainsFunc(lines[:len(lines)-1], sentenceEnd.MatchString)
	return strings.Join(lines, " ")
}

// isNote reports whether a line is a remark on the translation that starts with the line first.
func (e *extraction) isNote(line, first string) bool {
	switch {
	case labelledNote.MatchString(line):
		return !e.isLabel(first) && e.mayBeWhole(first)
	case strings.HasPrefix(line, "(") && strings.HasSuffix(line, ")"):
		return e.mayBeWhole(first) && (!hasParenthesis(e.Text) || hasParenthesis(first))
	}
	return closingOffer.MatchString(line) && !isEnglish(e.Target)
}

// trimLabel removes a start such as "German:" or "Here is the translation:".
func (e *extraction) trimLabel(s string) string {
	match := label.FindStringSubmatch(s)
	if match == nil || !e.speaksOfTask(match[1]) {
		return s
	}
	if !e.startsWithLabel(s) {
		// It is plainly translation only if the source has both such words and the colon.
		e.isUnsure = e.isUnsure || e.hasExtraSeparator(s) || !e.speaksOfTask(e.Text)
		return s
	}
	const plainLabelWords = 2 // as in "German translation"
	e.isUnsure = e.isUnsure || len(strings.Fields(match[1])) > plainLabelWords && !hereIs.MatchString(match[1])
	return s[len(match[0]):]
}

func (e *extraction) startsWithLabel(s string) bool {
	match := label.FindStringSubmatch(s)
	return match != nil && e.hasExtraSeparator(s) && e.isLabel(match[1])
}

// isLabel reports whether the words announce a translation, and cannot come from the source.
func (e *extraction) isLabel(words string) bool {
	return hereIs.MatchString(words) && !isEnglish(e.Target) || e.speaksOfTask(words) && !e.speaksOfTask(e.Text)
}

// speaksOfTask reports whether s has the word for a translation, or the target's name in English or in either language.
func (e *extraction) speaksOfTask(s string) bool {
	target := language.Raw.Make(e.Target)
	base, _ := target.Base()
	for _, in := range []language.Tag{language.English, language.Raw.Make(e.Source), target} {
		names := display.Languages(in)
		if names != nil && names.Name(base) != "" && strings.Contains(strings.ToLower(s), strings.ToLower(names.Name(base))) {
			return true
		}
	}
	return translationWord.MatchString(s)
}

func (e *extraction) hasExtraSeparator(s string) bool {
	return count(separator, s) > count(separator, e.Text)
}

func hasParenthesis(s string) bool { return strings.ContainsAny(s, "(（") }

func count(pattern *regexp.Regexp, s string) int { return len(pattern.FindAllStringIndex(s, -1)) }
