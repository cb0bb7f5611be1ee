package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/texttest"
)

// Each case is its sentences, with | for the space between them.
var splitCases = []string{
	"One sentence",
	"The dog is asleep.|It is raining!|Do we stay home?",
	"Dr. Lee met Mrs. Park at 3 p.m. in the U.S. embassy.",
	"The U.S. Senate heard J. K. Smith.|He left.",
	"She moved to the U.S.|The next year she came back.",
	"See No. 5 and Fig. 2.|I said no.|Then I left.",
	"So did I.|Anna did not.",
	`"Why?" she asked.|"Because."`,
	"It costs 3.50 at example.com today.",
	"Bring fruit, e.g. Apples.",
}

func TestSplit(t *testing.T) {
	for _, c := range splitCases {
		if got, want := Sentences(strings.ReplaceAll(c, "|", " ")), strings.Split(c, "|"); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSplitLeavesOutLayoutAndWhatHasNoLetter(t *testing.T) {
	for s, want := range map[string][]string{
		"":        nil,
		" \t\r\n": nil,
		"a)\tred wine\t3\tin stock\n  -v   say more\n": {"red wine", "in stock", "-v", "say more"},
		"|See http://a.b/c|":                           {"See http://a.b/c|"},
		`000\|`:                                        nil,
		"-- 12:05 --":                                  nil,
		"  Dear Dr.\r\n\r\nhello\n42\n":                {"Dear Dr.", "hello"},
		"今日は晴れです。明日は雨です。":                              {"今日は晴れです。", "明日は雨です。"},
		"Far." + strings.Repeat(" ", 99) + "off":       {"Far.", "off"},
	} {
		if got := Sentences(s); !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, want %q", s, got, want)
		}
	}
}

func TestWrappedSentencesAreOneAndListsAreNot(t *testing.T) {
	for _, c := range []string{ // | is a line break that ends a sentence
		"The train to the coast\nleaves at noon.",
		"The train to the coast\r\n  leaves at noon.|It is late.",
		"We asked the people who live on the far side of the river about the\nGolden Gate and its long history.",
		"We wrote to Dr.\nLee about it.",
		"The people who live on the far side of the river met President\nObama and his staff.",
		"HOME|SPORT|WEATHER",
		"apples|green pears|sweet plums",
		"Shopping list|Buy some milk.",
		"Dear Ana,|thank you for the parcel.",
		"Council approves the new budget after a long and bitter debate|The vote was close.",
	} {
		if got, want := Sentences(strings.ReplaceAll(c, "|", "\n")), strings.Split(c, "|"); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got, want := Sentences("1. Open the\n- door now.\n# A title\n> b) said so"), []string{"Open the", "door now.", "A title", "said so"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzSplit(f *testing.F) {
	for _, c := range splitCases {
		f.Add(c)
	}
	f.Add("a." + strings.Repeat(")", 40) + "b\xff\u2028c")
	f.Add("- <b>The {x} train\nleaves</b> 🎂 at http://a.b/c. 今日は。")
	f.Fuzz(checkSplit)
}

func checkSplit(t *testing.T, s string) {
	var joined strings.Builder
	end := 0
	for _, span := range Split(s) {
		sentence := span.Of(s)
		if sentence == "" || sentence != strings.TrimSpace(sentence) || !utf8.ValidString(sentence) && utf8.ValidString(s) {
			t.Errorf("a sentence is %q", sentence)
		}
		joined.WriteString(s[end:span.Start] + sentence) // which panics if they overlap
		end = span.End
		for _, p := range ProtectedSpans(s) {
			if p.Start < span.Start && span.Start < p.End || p.Start < span.End && span.End < p.End {
				t.Errorf("the sentence %q cuts %q", sentence, p.Of(s))
			}
		}
	}
	if got := joined.String() + s[end:]; got != s {
		t.Errorf("split and join gave %q", got)
	}
}

// BenchmarkShapes shows that no shape of input costs much more per byte than prose, from
// splitting to restoring.
func BenchmarkShapes(b *testing.B) {
	const size = 128 << 10
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	alphabet := NewAlphabet(ascii)
	for name, s := range map[string]string{
		"prose": fill("The dog is asleep. "), "no space": fill("a"), "stops": fill("."), "chinese": fill("今日"),
		"one sentence": fill("word "), "initials": fill("A. "), "lines": fill("a b\n"), "dotted": fill("a.b"),
		"spaces": "a." + fill(" ") + "B", "brackets": "a." + fill(")") + "B", "digits": "a. " + fill("1 "),
		"braces": fill("{a "), "angles": fill("<a "), "tags": fill("<b>a "), "columns": fill("a\t"), "commands": fill("$( "), "placeholders": fill("%s a "), "protected": "a " + fill("%s "),
		"emoji": fill("a🎂"), "ticks": fill("a`"), "slashes": fill("/a,"), "markers": fill("- "), "blank lines": "{" + fill("\n"), "marks": "a" + fill("\u0301"),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				translate(Sentences(s), alphabet, strings.ToUpper)
			}
		})
	}
}

func TestTheShortcutsForPlainSentencesChangeNothing(t *testing.T) {
	parts := []string{"The", "a", "www", "X", "Mr", " ", " ", " ", ",", ", ", ".", "?", "!", strings.Repeat(", ", 20), strings.Repeat("x", 130)}
	for s := range texttest.Mixtures(parts, 20_000, 6) {
		if got, want := Split(s), slices.Collect(SplitSeq(s, findProtected(s))); !slices.Equal(got, want) {
			t.Fatalf("Split(%q) = %v, want %v", s, got, want)
		}
		if got, want := ProtectedSpans(s), findProtected(s); !slices.Equal(got, want) {
			t.Fatalf("ProtectedSpans(%q) = %v, want %v", s, got, want)
		}
	}
}
