package text

import (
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
		if t.Failed() {
			t.Fatalf("the text was %q", mixture)
		}
	}
}
