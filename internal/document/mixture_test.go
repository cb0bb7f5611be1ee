package document

import (
	"testing"

	"github.com/tarry/tarry/internal/texttest"
)

// fragments are pieces of every format, which a fuzzer is slow to combine.
var fragments = []string{
	"word", "The dog", "今日", "0", " ", "  ", "    ", "\t", "\n", "\n\n", "\r\n", "\r", "\u00a0", ". ", "\\", "|", "·",
	"# ", "> ", "- ", "1. ", "*", "**", "_", "~~", "`", "```", "---", "===", "[", "]", "![", "](", "(", ")", "\"", ": ", "[^a]", "[ ] ",
	"|a|\n|-|\n", "<", ">", "<b>", "</b>", "<p>", "</p>", "<br>", "<code>", "<script>", "<a title=\"", "<!--", "-->", "&", "&amp;", "&#10;",
	"!!! a \"b\"\n", "=== \"a\"\n", ":::a", "::: a\n", "/// a | ", "--8<--\n", "import a from 'b'\n", "<Tabs>", "<TabItem label=\"a\">", " b={", "{/*", "*/}", "{.a}",
	"---\ntitle: a\n", "<img alt=", "\">", "](a \"b\")", "][a]",
	"{", "}", "%s", "http://a.b/", "🎂", "\uFE0F", "\uFEFF", "\x00", "WEBVTT\n\n00:01.000 --> 00:02.000\n", "1\n00:00:01,000 --> 00:00:02,000\n",
}

func TestMixturesOfFragmentsComeThroughWhole(t *testing.T) {
	for mixture := range texttest.Mixtures(fragments, 2000, 10) {
		if checkParse(t, mixture); t.Failed() {
			t.Fatalf("the source was %q", mixture)
		}
	}
}
