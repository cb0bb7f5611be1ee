package document

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func TestMarkdown(t *testing.T) {
	checkProse(t, Markdown,
		"---\ntitle: ⟦My page⟧\n---\n# ⟦A title⟧ {#id}\n\n⟦Text⟧\n====\n",
		"+++\ntitle = '⟦Mine⟧'\n+++\n⟦Text.⟧",
		"⟦Run⟧ `go test` ⟦or⟧ ``a ` b``⟦.⟧\n\n```sh\necho hello\n```\n\n    indented code\n",
		"⟦See⟧ [⟦the⟧ *⟦new⟧* ⟦guide⟧](docs/a.md \"⟦a title⟧\"), [⟦this⟧][ref], [`ref`] ⟦and⟧ <https://a.example>.\n\n[ref]: /some/where\n[`ref`]: /else\n",
		"⟦A⟧ ![⟦small cat⟧](cat.png) ⟦is⟧ **⟦very⟧** ~~⟦old⟧~~ ***⟦and⟧*** _⟦wise⟧_.",
		"> ⟦The train to the coast⟧\n> ⟦leaves at noon.⟧\n>\n> - [x] ⟦One⟧\n>   1. ⟦Two⟧\n",
		"| ⟦Name⟧ | ⟦Use⟧ |\n|:--|--:|\n| `a\\|b` | ⟦one⟧ \\| ⟦two⟧ |\n",
		"⟦First line⟧  \n⟦Second line⟧\\\n⟦Third.⟧[^note]\n\n[^note]: ⟦A note.⟧\n",
		"<div translate=\"no\">\n\nKeep this.\n\n</div>\n\n<details><summary>⟦More⟧</summary>\n\n⟦Press⟧ <kbd>Enter</kbd> <!-- a remark --> ⟦now.⟧\n",
		"> [!NOTE]\n> ⟦Mind this.⟧\n\n:::tip\n⟦And this.⟧\n:::\n\n$$\na = b\n$$\n",
		"⟦Go to⟧ https://example.com/a_b_c ⟦with⟧ {{< ref \"page\" >}} &copy; ⟦now.⟧",
		"⟦Read⟧ [⟦this⟧]({{ site.url }}/guide) *⟦now⟧*(⟦twice⟧).\n\n{% highlight ruby %}\nputs 'hi'\n\nexit\n{% endhighlight %}\n",
		"⟦It takes⟧ $O(n + m)$ ⟦or⟧ \\(f(x) + y\\) ⟦steps:⟧\n$$\na = b\n$$\n⟦That is all.⟧",
	)
}

func TestOnlyAParagraphsDelimitersCountTowardsTheLimit(t *testing.T) {
	many := func(line string) string { return strings.Repeat(line, maxDelimiters+1) }
	for source, refused := range map[string]bool{
		"```\n" + many("a_b[c]\n") + "```": false, "|a|\n|-|\n" + many("|*b*|\n"): false, strings.Repeat("<a ", maxDelimiters): false,
		many("[a]: b\n"): false, many("*a\n"): true, many("![a"): true,
	} {
		if _, err := Parse(source, Options{Format: Markdown}); errors.Is(err, ErrTooComplex) != refused {
			t.Errorf("%.20q: %v", source, err)
		}
	}
}

func TestALineBreakStaysBetweenTwoStyledLines(t *testing.T) {
	const cue = "00:01.000 --> 00:02.000\n"
	got, _ := translated(t, cue+"<i>I went</i>\n<i>to the sea.</i>", Options{Format: SRT}, func(string) string { return "<g1>a b c d e f g h i</g1> <g2>j" })
	if want := cue + "<i>a b c d e f g h i</i>\n<i>j</i>"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestHTML(t *testing.T) {
	checkProse(t, HTML,
		"<!DOCTYPE html>\n<html><head><title>⟦A page⟧</title><style>p { color: red }</style><script>if (a<b) say('hi')</script></head>\n<body><P CLASS=a>⟦One.⟧<p>⟦Two.⟧</body>",
		`<p>⟦Ask⟧ <a href="/a?b=1&amp;c" title='⟦the help⟧'>⟦the⟧ <b>⟦help⟧</b> ⟦desk⟧</a> &amp; ⟦wait.⟧<!-- a remark --></p>`,
		`<p>⟦Use⟧ <code>go <b>vet</b></code> ⟦in⟧ <span translate="no">Big Apple</span> ⟦or⟧ <i class="x notranslate">here</i>.<pre>a  line</pre>`,
		`<div translate=no><p>Keep.<p translate=yes>⟦Change.⟧</div><ul><li translate=no>Keep<li>⟦Change⟧</ul>`,
		"<p>\n  ⟦The train to the coast⟧\n  ⟦leaves at noon.⟧<br>\n  ⟦Run!⟧\n</p><textarea>as typed</textarea><svg><text>drawn</text></svg>",
		"<p>⟦Hello⟧ <?php echo $user->name; if (a > b) go(); ?> ⟦again.⟧<![CDATA[ a > b or so ]]>",
		"⟦Cut off⟧ <a href=",
	)
}

func TestSubtitles(t *testing.T) {
	checkProse(t, SRT,
		"1\n00:00:01,000 --> 00:00:02,500 X1:1\n{\\an8}<font color=\"red\">⟦Good day,⟧\n⟦my friend.⟧</font>\n\n2\n00:00:03,000 --> 00:00:04,000\n- ⟦Who?⟧\n- ⟦Me.⟧\n\n\n",
		"",
	)
	checkProse(t, WebVTT,
		"WEBVTT - A film\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE a remark\n\nintro\n00:01.000 --> 00:02.000 align:start\n"+
			"<v Anna Lee>⟦Salt⟧ &amp; <c.loud>⟦pepper⟧</c> <00:01.500>⟦now.⟧\n\nNOTE\nanother remark\n",
	)
	for format, want := range map[Format]string{SRT: "no line is an SRT timing", WebVTT: "must start with WEBVTT"} {
		if _, err := Parse("Just text.", Options{Format: format}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestDeclareUTF8(t *testing.T) {
	const page = `<meta http-equiv="Content-Type" content="text/html; charset=%"><p>charset=x`
	doc, err := Parse(strings.ReplaceAll(page, "%", "windows-1252"), Options{Format: HTML, File: true})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := doc.Source(), strings.ReplaceAll(page, "%", "utf-8"); got != want {
		t.Errorf("got %q", got)
	}
}

// FuzzMarkdownKeepsItsStructure renders a source and its translation, and compares all but the prose.
func FuzzMarkdownKeepsItsStructure(f *testing.F) {
	f.Add("# A *b*\n\n> c [d](e) **f** g\n> h `i`.\n\n- j\n  k\n\n| l | m |\n|-|-|\n| n | ~~o~~ |")
	f.Add(".c[]()*Z@*f**")
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
		goldmark.WithRendererOptions(html.WithUnsafe())) // Emphasis may be written as HTML.
	tag := regexp.MustCompile(`<[^<>]*>`)
	tagName := regexp.MustCompile(`</?\w+`)
	render := func(source string) string {
		var page strings.Builder
		_ = markdown.Convert(maskForParser(source), &page) // Writing to a Builder never fails.
		return page.String()
	}
	word := regexp.MustCompile(`\pL+`)
	hostile := outsideTags(func(prose string) string { return word.ReplaceAllString(prose, "a*b_[c](d) <e> `f` |g") })
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := Parse(source, Options{Format: Markdown}); err != nil || !utf8.ValidString(source) {
			return
		}
		if strings.ContainsAny(tag.ReplaceAllString(render(source), ""), "*_~[]`\\&{|") {
			return // markup that is broken already may break in another way
		}
		got, _ := translated(t, source, Options{Format: Markdown}, hostile)
		if before, after := tagName.FindAllString(render(source), -1), tagName.FindAllString(render(got), -1); !slices.Equal(before, after) {
			t.Errorf("%q has %q, and %q has %q", source, before, got, after)
		}
	})
}
