package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/texttest"
)

// fragments are the beginnings, ends and neighbours of protected spans, which a fuzzer is slow to combine.
var fragments = []string{
	"word", "The dog", "é", "今日", "0", "X1", "[1]", "#1#", " ", "   ", "\t", "\n", "\r\n", "\u00a0", "\u2028",
	".", ". ", "。", "?", ",", "|", "·", "- ", "1. ", "\"", "(", ")", "\\", "/", "_", "@", "#", "$", "%", ":", "`",
	"<b>", "</b>", "<br>", "<", ">", "{", "}", "[[", "]]", "$(", "%s", "&amp;", "http://a.b/", "a@b.cd", `C:\`,
	"🎂", "\uFE0F", "\u200d", "\u0301", "\x00", strings.Repeat("-", maxGap), strings.Repeat("a", maxWordBytes),
}

func TestMixturesOfFragmentsComeThroughWhole(t *testing.T) {
	for mixture := range texttest.Mixtures(fragments, 5000, 8) {
		checkSplit(t, mixture)
		checkDraft(t, mixture)
		checkCounter(t, mixture)
		if t.Failed() {
			t.Fatalf("the text was %q", mixture)
		}
	}
}

func checkCounter(t *testing.T, s string) {
	var c Counter
	c.Add(s)
	if sentences, protected := len(Split(s)), len(ProtectedSpans(s)); sentences > c.Sentences || protected > c.Protected+len(s)/maxWordBytes {
		t.Errorf("it has %d sentences and %d protected spans, and the counter has %+v", sentences, protected, c)
	}
}

func TestPatternsMatchAsOneExpressionWould(t *testing.T) {
	var alternatives []string
	for _, p := range patterns {
		alternatives = append(alternatives, p.String())
	}
	all := regexp.MustCompile(strings.Join(alternatives, "|"))
	parts := append(strings.Split(`a Z é 1 . : / \ @ # % $ _ - [ ] & ; ^`, " "), "www.", "mailto:", "localhost", "://", "txt", "PDF", "--", "1.2.3.4")
	insideWord := regexp.MustCompile(`[\pL\d.](?:[A-Za-z]:|\\|\.|%[\pL\d_]+%)\\`) // No expression can say "at a word's start".
	for word := range texttest.Mixtures(parts, 5000, 10) {
		if insideWord.MatchString(word) {
			continue
		}
		if got, want := slices.Collect(patternMatches(word)), slices.Collect(Span{0, len(word)}.Matches(word, all)); !slices.Equal(got, want) {
			t.Fatalf("%q: got %v, want %v", word, got, want)
		}
	}
}
