package text

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// fragments are the beginnings, ends and neighbours of atoms, which a fuzzer is slow to combine.
var fragments = []string{
	"word", "The dog", "é", "今日", "0", "X1", "[1]", "#1#", " ", "   ", "\t", "\n", "\r\n", "\u00a0", "\u2028",
	".", ". ", "。", "?", ",", "|", "·", "- ", "1. ", "\"", "(", ")", "\\", "/", "_", "@", "#", "$", "%", ":", "`",
	"<b>", "</b>", "<br>", "<", ">", "{", "}", "[[", "]]", "$(", "%s", "&amp;", "http://a.b/", "a@b.cd", `C:\`,
	"🎂", "\uFE0F", "\u200d", "\u0301", "\x00", strings.Repeat("-", maxGap), strings.Repeat("a", maxWordBytes),
}

func TestMixturesOfFragmentsComeThroughWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var mixture strings.Builder
		for range 1 + random.IntN(8) {
			mixture.WriteString(fragments[random.IntN(len(fragments))])
		}
		checkSplit(t, mixture.String())
		checkDraft(t, mixture.String())
		if t.Failed() {
			t.Fatalf("the text was %q", mixture.String())
		}
	}
}
