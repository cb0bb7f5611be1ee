package document

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// fragments are pieces of every format, which a fuzzer is slow to combine.
var fragments = []string{
	"word", "The dog", "今日", "0", " ", "  ", "    ", "\t", "\n", "\n\n", "\r\n", "\r", "\u00a0", ". ", "\\", "|", "·",
	"# ", "> ", "- ", "1. ", "*", "**", "_", "~~", "`", "```", "---", "===", "[", "]", "![", "](", "(", ")", "\"", ": ", "[^a]", "[ ] ",
	"|a|\n|-|\n", "<", ">", "<b>", "</b>", "<p>", "</p>", "<br>", "<code>", "<script>", "<a title=\"", "<!--", "-->", "&", "&amp;", "&#10;",
	"{", "}", "%s", "http://a.b/", "🎂", "\uFE0F", "\uFEFF", "\x00", "WEBVTT\n\n00:01.000 --> 00:02.000\n", "1\n00:00:01,000 --> 00:00:02,000\n",
}

func TestMixturesOfFragmentsComeThroughWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var mixture strings.Builder
		for range 1 + random.IntN(10) {
			mixture.WriteString(fragments[random.IntN(len(fragments))])
		}
		if checkParse(t, mixture.String()); t.Failed() {
			t.Fatalf("the source was %q", mixture.String())
		}
	}
}
