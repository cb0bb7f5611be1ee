package text

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

func sentencesOf(s string) []string {
	var all []string
	for _, span := range Split(s) {
		all = append(all, span.Of(s))
	}
	return all
}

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
		if got, want := sentencesOf(strings.ReplaceAll(c, "|", " ")), strings.Split(c, "|"); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSplitLeavesOutLayoutAndWhatHasNoLetter(t *testing.T) {
	for s, want := range map[string][]string{
		"":                              nil,
		" \t\r\n":                       nil,
		"-- 12:05 --":                   nil,
		"  Dear Dr.\r\n\r\nhello\n42\n": {"Dear Dr.", "hello"},
		"今日は晴れです。明日は雨です。":                        {"今日は晴れです。", "明日は雨です。"},
		"Far." + strings.Repeat(" ", 99) + "off": {"Far.", "off"},
	} {
		if got := sentencesOf(s); !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, want %q", s, got, want)
		}
	}
}

func TestJoinKeepsWhatIsBetweenSentences(t *testing.T) {
	const s = " One.  Two.\r\n\r\n- 3 -\n"
	if got, want := Join(s, Split(s), []string{"Eins.", "Zwei."}), " Eins.  Zwei.\r\n\r\n- 3 -\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzSplit(f *testing.F) {
	for _, c := range splitCases {
		f.Add(c)
	}
	f.Add("a." + strings.Repeat(")", 40) + "b\xff\u2028c")
	f.Fuzz(func(t *testing.T, s string) {
		spans := Split(s)
		sentences := sentencesOf(s)
		if got := Join(s, spans, sentences); got != s {
			t.Errorf("split and join gave %q", got)
		}
		if rest := Join(s, spans, make([]string, len(spans))); strings.ContainsFunc(strings.ToValidUTF8(rest, ""), unicode.IsLetter) {
			t.Errorf("letters are in no sentence: %q", rest)
		}
		for _, sentence := range sentences {
			if sentence != strings.TrimSpace(sentence) || strings.ContainsAny(sentence, "\r\n") {
				t.Errorf("sentence %q holds layout", sentence)
			}
		}
	})
}

// BenchmarkSplit shows that no shape of input costs much more per byte than prose.
func BenchmarkSplit(b *testing.B) {
	const size = 128 << 10
	for name, s := range map[string]string{
		"prose":    strings.Repeat("The dog is asleep. ", size/19),
		"no space": strings.Repeat("a", size),
		"stops":    strings.Repeat(".", size),
		"spaces":   "a." + strings.Repeat(" ", size) + "B",
		"brackets": "a." + strings.Repeat(")", size) + "B",
		"initials": strings.Repeat("A. ", size/3),
		"digits":   "a." + strings.Repeat(" ", maxGap-1) + strings.Repeat("1 ", size/2),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				Split(s)
			}
		})
	}
}
