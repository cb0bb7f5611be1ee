package document

import (
	"fmt"
	"strings"
)

// A shape is a kind of document that can have any size.
type shape struct {
	name   string
	format Format
	// pattern has each part that repeats between ⟦ and ⟧. In one, ① stands for the number of the repeat.
	pattern string
	refusal string // part of the error for 128 KiB of it, if there is one
}

// source returns about size bytes of the shape, in which each part repeats equally often.
func (s shape) source(size int) string {
	parts := strings.Split(strings.ReplaceAll(s.pattern, "⟧", "⟦"), "⟦")
	unit := 0
	for i := 1; i < len(parts); i += 2 {
		unit += len(parts[i])
	}
	var b strings.Builder
	for i, part := range parts {
		if i%2 == 0 {
			b.WriteString(part)
			continue
		}
		for n := range max(size/max(unit, 1), 1) {
			b.WriteString(strings.ReplaceAll(part, "①", fmt.Sprintf("%03x", n)))
		}
	}
	return b.String()
}

const (
	prose = "The train to the coast leaves at noon, and it stops at every village on the\n" +
		"way. Those who would rather walk can follow the river, which takes most of a\nday in good weather."
	aCue = "00:00:01,000 --> 00:00:02,500\n"
)

var ordinaryShapes = []shape{
	{name: "prose", format: Text, pattern: "⟦" + prose + "\n\n⟧"},
	{name: "manual", format: Markdown, pattern: "⟦## Getting there\n\n" + prose + " See [the timetable](times.md), or run `train --next`.\n\n" +
		"- Buy a **return** ticket at the station before you leave.\n- Bring a coat, since the wind is cold by the sea.\n\n" + prose + "\n\n⟧"},
	{name: "page", format: HTML, pattern: "<html><body>⟦<div class=\"part\">\n  <h2>Getting there</h2>\n  <p>" + prose +
		" See <a href=\"/times.html\">the timetable</a> &amp; <b>book</b>.</p>\n</div>\n⟧"},
	{name: "film", format: SRT, pattern: "⟦1204\n" + aCue + "The train to the coast\nleaves <i>at noon</i> today.\n\n⟧"},
	{name: "film", format: WebVTT, pattern: "WEBVTT\n\n⟦" + aCue + "The train to the coast\nleaves at noon today.\n\n⟧"},
}

const (
	tooNested = "nested lists and quotes take more than the limit of 128 steps"
	tooInline = "code spans take more than the limit of 128 steps"
	tooMany   = "more than 4096 of the signs"
)

func times(n int, s string) string { return strings.Repeat(s, n) }

// costlyShapes are the densest of each kind of markup, and those on which a parser could take quadratic time or memory.
var costlyShapes = []shape{
	{"brackets", Text, "⟦a [[⟧", ""},
	{"lines", Text, "⟦a\n⟧", ""},
	{"sentences", Text, "⟦A! ⟧", ""},
	{"columns", Text, "\n⟦a\t⟧", ""},
	{"wrapped lines", Text, "⟦to a\nto a\nto a.\n⟧", ""},
	{"symbols", Text, "⟦a\x01a\x01 ⟧", ""},
	{"variables", Text, "⟦" + times(120, "%s") + " a ⟧", ""},
	{"paths", Text, "⟦" + times(60, "a.b/") + "@\\_:$#% ⟧", ""},
	{"braces", Text, "a\n⟦{⟧⟦}⟧", ""},
	{"commands", Text, "⟦a $( ⟧", ""},
	{"long tag and ends", Text, "a <⟦aaaa⟧>⟦</b>⟧ a", ""},
	{"long tag and pairs", Text, "a <⟦aaaaaaa⟧>⟦<b></b>⟧ a", ""},
	{"letters that extend", Text, "a. ⟦ﾞ⟧", ""},
	{"digits after a stop", Text, "a. ⟦1 ⟧", ""},
	{"no spaces", Text, "⟦今日#⟧", ""},

	{"short rows", Markdown, "⟦|a⟧|\n⟦|-⟧|\n⟦|b\n⟧", ""},
	{"wide row", Markdown, "⟦|a⟧|\n⟦|-⟧|\n", ""},
	{"numbers in cells", Markdown, "|a|b|c|\n|-|-|-|\n⟦1|2|3\n⟧", ""},
	{"blank lines in lists", Markdown, times(200, "- ") + "a\n⟦\n⟧a", tooNested},
	{"blank lines in quoted lists", Markdown, "> " + times(200, "- ") + "a\n⟦>\n⟧", tooNested},
	{"blank lines in footnotes", Markdown, times(200, "[^a]: ") + "a\n⟦\n⟧a", tooNested},
	{"blank lines in one list", Markdown, "- ```\n⟦\n⟧", ""},
	{"hidden lines in lists", Markdown, times(200, "- ") + "a\n⟦{%highlight%}{%endhighlight%}\n⟧", tooNested},
	{"long hidden code in lists", Markdown, times(20, "- ") + "a\n{%highlight%}⟦a\n⟧{%endhighlight%}", ""},
	{"unended highlights", Markdown, "⟦{%highlight\n{{<highlight{{</highlight>}}\n⟧", ""},
	{"long line in lists", Markdown, times(250, "-\t") + "⟦a ⟧", tooNested},
	{"deep quotes", Markdown, "⟦" + times(500, ">") + "a\n⟧", tooNested},
	{"empty items", Markdown, "⟦+\n-\n⟧", ""},
	{"rules", Markdown, "- a\n⟦" + times(100, "- ") + "\n\n\n⟧", ""},
	{"items", Markdown, "⟦- a\n⟧", ""},
	{"nested items", Markdown, "⟦+ + + a\n- - - a\n⟧", ""},
	{"headings", Markdown, "⟦#\n⟧", ""},
	{"paragraphs", Markdown, "⟦a\n\n⟧", ""},
	{"lines", Markdown, "⟦a\n⟧", ""},
	{"escapes", Markdown, "a⟦\\*⟧", ""},
	{"definitions", Markdown, "⟦[①]:b\n⟧", ""},
	{"definitions and lines", Markdown, "⟦[a]:b\n⟧⟦a\n⟧", ""},
	{"long labels", Markdown, "⟦[①" + times(100, "ΐ") + "]:b\n\n⟧", ""},
	{"label of many lines", Markdown, "[⟦a\n⟧]: b", ""},
	{"title of many lines", Markdown, "[a](b '⟦a\n⟧')", ""},
	{"brackets", Markdown, "⟦a [[⟧", tooMany},
	{"images", Markdown, "⟦![a]⟧", tooMany},
	{"brackets around lines", Markdown, times(990, "[") + "⟦a\n⟧" + times(990, "]"), tooInline},
	{"open targets", Markdown, times(2000, "[a](<") + "⟦a⟧", tooInline},
	{"open code", Markdown, times(2000, "\\`` ") + "⟦a\n⟧", tooInline},
	{"unmatched emphasis", Markdown, "⟦" + times(2000, "*a b_ ") + "\n\n⟧", tooInline},
	{"emphasis", Markdown, "⟦" + times(60, "*a* ") + "\n\n⟧", ""},
	{"deep emphasis", Markdown, "[⟦*⟧a⟦*⟧]", tooMany},
	{"tags", Markdown, "⟦" + times(100, "<b>a</b>") + "\n\n⟧", ""},
	{"tags between blank lines", Markdown, "<pre/>⟦<i/>a\n\n⟧", ""},
	{"anchors", Markdown, "⟦# a①\n⟧", ""},
	{"equal anchors", Markdown, "⟦a.b\n-\n⟧", ""},
	{"descriptions", Markdown, "⟦" + times(50, "![a](b \"c\")<i alt=a>") + "\n\n⟧", ""},
	{"front matter", Markdown, "---\ntitle: ⟦A! ⟧\nb:\n⟦- c\n⟧---", ""},
	{"admonitions", Markdown, "⟦!!!\"a\"\n⟧", ""},
	{"blank lines in admonitions", Markdown, "!!! a\n\t!!! a\n⟦\n⟧", ""},
	{"own labels", Markdown, "[a]:b\n\n⟦" + times(50, "[a] ") + "\n\n⟧", ""},
	{"lists in definitions", Markdown, "a\n: " + times(200, "- ") + "a\n⟦\n⟧a", tooNested},
	{"snippets", Markdown, "⟦> --8<--\n⟧", ""},
	{"open props", Markdown, "⟦<a b={c\n\n⟧", "expressions take more"},
	{"indented lines", MDX, "⟦\ta\n\n\t\tb\n\n⟧", ""},
	{"expressions", MDX, "⟦" + times(100, "a{}") + "\n\n⟧", ""},
	{"open expressions", MDX, "⟦a{⟧", "expressions take more"},
	{"hashes", Markdown, "a⟦ #⟧⟦#⟧ a", ""},

	{"attributes", HTML, "<a⟦ a①⟧>⟦<i b/>⟧", ""},
	{"PHP", HTML, "⟦<?=>?>a⟧", ""},
	{"prose attributes", HTML, "a⟦<i alt=a>a</i>⟧", ""},
	{"long attribute", HTML, "<a title=\"⟦A! ⟧\">", ""},
	{"language marks", HTML, "<body⟦ lang=a⟧>⟦<meta charset=a>⟧", ""},
	{"stray ends", HTML, times(maxDepth-1, "<b>") + "⟦</i>⟧", ""},
	{"rules in deep markup", HTML, times(maxDepth-1, "<b>") + "⟦<hr>⟧", ""},
	{"inline tags", HTML, "⟦<b>a</b> ⟧", ""},
	{"paragraphs", HTML, "⟦<p>a⟧", ""},
	{"menu", HTML, "⟦<a>a</a>⟧", ""},
	{"entities", HTML, "⟦&#65&#33 ⟧", ""},
	{"breaks", HTML, "⟦a b<br>⟧", ""},
	{"styled lines", HTML, "⟦<i>a</i>\n⟧", ""},
	{"script", HTML, "<meta charset=latin1><script>⟦a<b;⟧", ""},

	{"paragraphs", Gettext, `msgid "⟦b<p>⟧" msgstr ""`, ""},
	{"sections", Android, `<resources><string>⟦b<![CDATA[b]]>⟧</string></resources>`, ""},
	{"quotes and breaks", Android, "<resources><string>⟦b\"\n⟧</string></resources>", ""},
	{"short strings", JSON, `[⟦"b",⟧1]`, ""},
	{"numbers", JSON, `[⟦1,⟧1]`, ""},
	{"escapes and forms", JSON, `"⟦b\nb|''⟧"`, ""},
	{"branches", JSON, `[⟦"B {a,select,a{b}other{b}} {b,select,a{b}other{b}}",` + times(40, " ") + `⟧1]`, ""},
	{"long ICU message", JSON, `"{a,plural,other{⟦#a⟧}}"`, "an ICU message would pass"},
	{"growing messages", JSON, `[⟦"{a,select,a{a}b{b}c{c}other{d}} {b,select,a{a}b{b}c{c}other{d}} {c,select,a{a}b{b}c{c}other{d}}",⟧1]`, "too much larger"},
	{"dense brackets", YAML, "[⟦b,⟧]", "more than one byte in 4"},
	{"empty values", YAML, "{⟦bbb,⟧}", ""},
	{"items", YAML, "⟦- - b\n⟧", ""},
	{"aliases", YAML, "- &a [b]\n⟦- [ *a, *a ] #\n⟧", ""},
	{"entries", Gettext, `⟦msgid"a"msgstr""⟧`, ""},
	{"plurals", Gettext, `⟦msgid"a"msgid_plural"%d a"msgstr[0]""⟧`, ""},
	{"lines", Gettext, `msgid "⟦a\n⟧" msgstr ""`, ""},
	{"flags and strings", Gettext, "#,⟦a,⟧\nmsgid ⟦\"a\"⟧ msgstr \"\"", ""},
	{"units", XLIFF, `<xliff version="2.0">⟦<segment><source>a</source></segment>⟧</xliff>`, ""},
	{"codes", XLIFF, `<xliff version="2.0"><segment><source>⟦a<x/>⟧</source></segment></xliff>`, ""},
	{"protected run", XLIFF, `<xliff version="2.0"><segment><source><sm translate="no"⟦ a=""⟧ id="1"/>⟦<x/>⟧</source></segment></xliff>`, ""},
	{"attributes", Android, `<resources⟦ a=""⟧>⟦<a/>⟧</resources>`, ""},
	{"plurals", Android, `<resources>⟦<plurals><item>%d a</item></plurals>⟧</resources>`, ""},
	{"items", Android, `<resources><plurals>⟦<item>a</item>⟧</plurals></resources>`, ""},
	{"variables", Android, `<resources><string>⟦%s a"⟧</string></resources>`, ""},

	{"paragraphs", Word, "\x00a\x00⟦a\n⟧<lang en/>\n", ""},
	{"styles", Word, "\x00a\x00⟦<g ①>a</g ①> ⟧", ""},
	{"breaks", Word, "\x00a\x00⟦a<br a/>⟧", ""},
	{"tabs", Word, "\x00a\x00⟦a<hr a/>⟧", ""},
	{"parts", Word, "⟦\x00a\x00a⟧", ""},
	{"pages", EPUB, "⟦\x00a\x00<html/>a⟧", ""},
	{"inline tags", EPUB, "\x00a\x00⟦<b>a</b> ⟧", ""},
	{"labels", EPUB, "\x00a\x00<ncx><text>⟦a<!---->⟧</text></ncx>", ""},
	{"attributes", EPUB, "\x00a\x00<ncx>⟦<a" + times(maxAttributes, ` b=""`) + "/>⟧</ncx>", ""},

	{"one cue", SRT, aCue + "⟦a\n⟧", ""},
	{"blank lines", SRT, aCue + "⟦\n⟧", ""},
	{"styled lines", SRT, aCue + "⟦<i>a</i>\n⟧", ""},
	{"one sentence", SRT, "⟦0:0 --> 0:0\n<i>a</i> b\n\n⟧", ""},
	{"entities", WebVTT, "WEBVTT\n\n" + aCue + "⟦a&lt;⟧", ""},
}
