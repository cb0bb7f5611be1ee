package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxRun is the most lines that are judged together.
	MaxRun = 64

	// Editors and mail programs wrap at widths between these.
	narrowestWrap, widestWrap = 50, 132
)

// EndsRun reports whether no sentence can go on from this line to the next. A run is the
// lines up to one that ends it, and at most [MaxRun] of them.
func EndsRun(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || utf8.RuneCountInString(line) > widestWrap || endsSentence(line)
}

// Wraps reports, for each line of a run, whether its sentence goes on in the next. When unsure
// it says no, since a list that is read as a sentence suffers more than the reverse.
func Wraps(run []string) []bool {
	wraps := make([]bool, len(run))
	ends := false // whether the lines that are joined to this one reach the end of a sentence
	for i := len(run) - 2; i >= 0; i-- {
		line, next := strings.TrimSpace(run[i]), strings.TrimSpace(run[i+1])
		ends = wraps[i+1] && ends || holdsSentenceEnd(next)
		wraps[i] = mayWrap(line, next) && looksWrapped(line, next, ends, wraps[i+1] || i > 0 && hasSameWidth(run[i-1], line))
	}
	return wraps
}

func mayWrap(line, next string) bool {
	return next != "" && withoutMarker(next) == next && line[0] != '#' &&
		!strings.ContainsAny(line, "\t|") && !strings.Contains(next, "|") && !hasColumnGap(next) &&
		strings.ContainsFunc(line, unicode.IsLetter) && strings.ContainsFunc(next, unicode.IsLetter)
}

// looksWrapped guesses whether a sentence goes on from line to next. ends says that a sentence
// ends further down, and neighboursWrap that the lines around this one look wrapped.
func looksWrapped(line, next string, ends, neighboursWrap bool) bool {
	words := strings.Fields(withoutMarker(line))
	width := weightedLen(line)
	nextWord := strings.TrimLeft(next, `"'“‘(`)
	nextWord = nextWord[:len(nextWord)-len(strings.TrimLeftFunc(nextWord, InWord))]
	incomplete := expectsMore(words[len(words)-1])
	wide := width >= narrowestWrap

	switch {
	case Spaceless(last(line)):
		return ends && Spaceless(first(next)) && (isComma(last(line)) || wide && weightedLen(next) <= width+3)
	case unicode.IsLower(first(nextWord)):
		greeting := len(words) <= 3 && (last(line) == ',' || last(line) == ':')
		return ends && (len(words) > 1 || incomplete) && !greeting || wide && (incomplete || len(withoutMarker(line)) < len(line))
	case opensSentence(nextWord) && nextWord != "I", !ends:
		return false
	case incomplete:
		return len(words) > 3
	default: // a name or a number, or else a new sentence below a headline
		return wide && weightedLen(next) <= width+len(nextWord) &&
			(neighboursWrap || last(line) == ',' || holdsSentenceEnd(line) || isHonorific(words[len(words)-1]))
	}
}

// isHonorific reports whether a name usually follows the word.
func isHonorific(word string) bool {
	switch word {
	case "President", "Minister", "Secretary", "Senator", "Governor", "Mayor", "Judge", "Professor", "Doctor", "General",
		"Captain", "King", "Queen", "Prince", "Princess", "Sir", "Saint", "Mr", "Mrs", "Ms", "Dr", "New", "United", "North", "South":
		return true
	}
	return false
}

// hasSameWidth reports whether a line and the one before it look wrapped to the same width.
func hasSameWidth(before, line string) bool {
	difference := weightedLen(strings.TrimSpace(before)) - weightedLen(line)
	return unicode.IsLower(first(line)) && difference > -15 && difference < 15
}

// expectsMore reports whether an English, German, French or Spanish sentence would hardly end on the word.
func expectsMore(word string) bool {
	switch word {
	case "the", "a", "an", "of", "to", "in", "on", "at", "by", "for", "from", "with", "and", "or", "but", "that", "as",
		"is", "are", "was", "were", "his", "their", "its", "our", "your", "when", "which", "than",
		"der", "die", "das", "den", "dem", "des", "und", "von", "le", "la", "les", "de", "du", "et", "el", "los", "del", "y", "que":
		return true
	}
	return strings.HasSuffix(word, ".") // It is an abbreviation, since the run has not ended.
}

func isComma(r rune) bool { return strings.ContainsRune(",，、،", r) }

func endsSentence(s string) bool {
	s = strings.TrimRightFunc(s, isCloser)
	if stem, ok := strings.CutSuffix(s, "."); ok {
		return !precedesName(stem[len(strings.TrimRightFunc(stem, inAbbreviation)):])
	}
	return unicode.Is(unicode.Sentence_Terminal, last(s)) || last(s) == '…'
}

func isCloser(r rune) bool {
	return r == '"' || r == '\'' || r >= ')' && unicode.In(r, unicode.Pe, unicode.Pf, unicode.Pi)
}

func holdsSentenceEnd(line string) bool {
	for word := range strings.FieldsSeq(withoutMarker(line)) {
		if endsSentence(word) {
			return true
		}
	}
	return strings.ContainsAny(line, "。！？") || strings.HasSuffix(line, ":") && unicode.IsLower(first(line))
}

// wrappedBreaks returns the line ends of s that are inside sentences.
func wrappedBreaks(s string) (breaks []Span) {
	var run []string
	var ends []Span
	for line := range Lines(s) {
		end := LineEnd(s, line)
		if end.End == len(s) && len(run) == 0 {
			break // A last line that starts a run cannot wrap. Most texts have only that line.
		}
		run = append(run, line.Of(s))
		ends = append(ends, end)
		if end.End == len(s) || len(run) == MaxRun || EndsRun(line.Of(s)) {
			for i, wraps := range Wraps(run) {
				if wraps {
					breaks = append(breaks, ends[i])
				}
			}
			run, ends = run[:0], ends[:0]
		}
	}
	return breaks
}
