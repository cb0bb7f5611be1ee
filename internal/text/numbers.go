package text

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	numberPattern = regexp.MustCompile(`\d+(?:[.,]\d+)*`)
	// groupedPattern matches a number whose thousands are set off by spaces or apostrophes.
	groupedPattern = regexp.MustCompile(`^\d{1,3}(?:[ '’\x{A0}\x{2009}\x{202F}]\d{3})+(?:[.,]\d+)?\b`)
	// scalePattern matches the start of a word for a thousand, a million and so on, in most languages.
	scalePattern = regexp.MustCompile(`^[ \x{A0}-]?(?:(?i:k|m|mn|bn|bi|mi|tn|md|mio|mrd|mld|mln)\b|(?i:mil|bil|tril|thousand|tausend|de mi|тыс|тис|мл|мил|міль)|[千万萬亿億천만억])`)
	// clockPattern matches what follows the hour in a time of day.
	clockPattern = regexp.MustCompile(`(?i)^(?:[:.]\d\d)? ?(?:[ap]\.? ?m\b|h(?:\d|\b|oras|eures)|uhr|o'clock|[時时시]|da (?:manhã|tarde|noite))|^:\d\d`)
)

// A number is digits in a text, with the separators between them.
type number struct {
	Span
	written string
	rest    string // what follows it
}

// findNumbers returns the numbers of s. It takes "12 500" for one number only if the other text does not have both halves.
func findNumbers(s, other string) (numbers []number) {
	for start := 0; ; {
		m := numberPattern.FindStringIndex(s[start:])
		if m == nil {
			return numbers
		}
		span := Span{start + m[0], start + m[1]}
		if grouped := groupedPattern.FindString(s[span.Start:]); grouped != "" && strings.Contains(digitsOf(other), digitsOf(grouped)) {
			if n := (number{written: grouped}); strings.Contains(other, grouped) || slices.ContainsFunc(findNumbers(other, ""), n.hasValueOf) {
				span.End = span.Start + len(grouped)
			}
		}
		numbers = append(numbers, number{span, span.Of(s), s[span.End:]})
		start = span.End
	}
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func digitGroups(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return !isDigit(r) })
}

func digitsOf(s string) string { return strings.Join(digitGroups(s), "") }

// values returns what the number may mean in one language or another, with a point before a fraction.
// A version or a date means only its groups of digits.
func (n number) values() (values []string) {
	groups := digitGroups(n.written)
	separators := strings.FieldsFunc(n.written, isDigit)
	isInteger := func(upTo int) bool {
		for i := 1; i < upTo; i++ {
			isLakh := len(groups[i]) == 2 && i+1 < upTo && separators[0] == ","
			if len(groups[i]) != 3 && !isLakh || separators[i-1] != separators[0] || len(groups[0]) > 3 || groups[0] == "0" {
				return false
			}
		}
		return true
	}
	last := len(groups) - 1
	if isInteger(len(groups)) {
		values = append(values, strings.Join(groups, ""))
	}
	if last > 0 && isInteger(last) && (last == 1 || separators[last-1] != separators[0]) {
		values = append(values, strings.Join(groups[:last], "")+"."+groups[last])
	}
	if values == nil {
		return []string{strings.Join(groups, "/")}
	}
	return values
}

func (n number) hasValueOf(other number) bool {
	return slices.ContainsFunc(n.values(), func(v string) bool { return slices.Contains(other.values(), v) })
}

// significant returns the digits without the zeros at either end.
func (n number) significant() string { return strings.Trim(digitsOf(n.written), "0") }

// isRewordingOf reports whether two numbers say the same in different ways: 5,000 and 5 mil, the
// 1990s and the 90s, 7.30 p.m. and 19h30, or 05 and 5.
func (n number) isRewordingOf(other number) bool {
	a, b := n.written, other.written
	if len(a) > len(b) {
		a, b = b, a
	}
	switch {
	case n.significant() == other.significant() && (scalePattern.MatchString(n.rest) != scalePattern.MatchString(other.rest) ||
		Spaceless(first(n.rest)) || Spaceless(first(other.rest)) || strings.ContainsRune("천만억", first(n.rest))):
		return true
	case len(b) == 4 && len(a) == 2 && (b[:2] == "19" || b[:2] == "20") && b[2:] == a:
		return true
	case len(b) == 2 && b == "0"+a:
		return true
	}
	return slices.ContainsFunc(n.clockParts(other), func(part int) bool { return slices.Contains(other.clockParts(n), part) })
}

// clockParts returns the hour and the minutes that the number may be, if it or the other looks like a time of day.
func (n number) clockParts(other number) (parts []int) {
	groups := digitGroups(n.written)
	looksLikeTime := func(n number) bool { return clockPattern.MatchString(n.rest) }
	if len(groups) > 2 || len(groups[0]) > 2 || !looksLikeTime(n) && !looksLikeTime(other) {
		return nil
	}
	hour, _ := strconv.Atoi(groups[0]) // It has one or two digits.
	if hour > 24 {
		return []int{hour}
	}
	return []int{hour % 12}
}

// A numberCheck compares the numbers of a sentence with those of its translation.
type numberCheck struct {
	// missing are the source's that the translation lacks, and extra are the reverse.
	missing, extra []number
}

func checkNumbers(source, translation string, isEnglish bool) (c numberCheck) {
	hasOtherDigits := func(r rune) bool { return r > '9' && unicode.IsDigit(r) }
	if !strings.ContainsFunc(source, isDigit) && !strings.ContainsFunc(translation, isDigit) ||
		strings.ContainsFunc(source, hasOtherDigits) || strings.ContainsFunc(translation, hasOtherDigits) {
		return c
	}
	from, to := findNumbers(source, translation), findNumbers(translation, source)
	c.missing = unmatched(from, to, source, translation)
	c.extra = unmatched(to, from, translation, source)
	c.missing = slices.DeleteFunc(c.missing, func(n number) bool { return len(c.extra) == 0 && n.mayBeSpelled(translation) })
	c.extra = slices.DeleteFunc(c.extra, func(n number) bool {
		if isEnglish {
			return n.isSpelledInEnglish(source)
		}
		return len(c.missing) == 0 && n.mayBeSpelled(source)
	})
	return c
}

// unmatched returns those of a text's numbers that say nothing that the other text's do.
func unmatched(numbers, others []number, text, otherText string) []number {
	return slices.DeleteFunc(slices.Clone(numbers), func(n number) bool {
		return n.isMinutes(text, otherText) ||
			slices.ContainsFunc(others, func(other number) bool { return n.hasValueOf(other) || n.isRewordingOf(other) })
	})
}

// isMinutes reports whether the number is the minutes of a time, which are zero or else in the other text too.
func (n number) isMinutes(text, otherText string) bool {
	before := text[:n.Start]
	followsHour := (last(before) == ':' || last(before) == 'h') && isDigit(last(before[:len(before)-1]))
	return followsHour && (n.written == "00" || slices.Contains(digitGroups(otherText), n.written))
}

// repair returns the translation with the source's numbers in place of those that a model has
// garbled, if there is one for each and they are plainly the same numbers.
func (c numberCheck) repair(translation string, moved *offsetMap) (_ string, ok bool) {
	if len(c.missing) == 0 || !slices.EqualFunc(c.missing, c.extra, isGarbledCopy) {
		return "", false
	}
	var b strings.Builder
	write := func(s string, from Span) {
		moved.add(from, Span{b.Len(), b.Len() + len(s)})
		b.WriteString(s)
	}
	end := 0
	for i, wrong := range c.extra {
		write(translation[end:wrong.Start], Span{end, wrong.Start})
		write(c.missing[i].written, wrong.Span)
		end = wrong.End
	}
	write(translation[end:], Span{end, len(translation)})
	return b.String(), true
}

// isGarbledCopy reports whether two numbers have the same digits, or share at least half of them at their ends.
// A number before a word such as "million" may have been converted, so it is no copy.
func isGarbledCopy(original, other number) bool {
	a, b := digitsOf(original.written), digitsOf(other.written)
	if a == b || scalePattern.MatchString(original.rest) || scalePattern.MatchString(other.rest) {
		return a == b
	}
	shorter, shared := min(len(a), len(b)), 0
	for i := 0; i < shorter && a[i] == b[i]; i++ {
		shared++
	}
	for i := 1; shared < shorter && a[len(a)-i] == b[len(b)-i]; i++ {
		shared++
	}
	return shared >= 2 && 2*shared >= len(a)
}
