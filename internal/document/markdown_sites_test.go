package document

import (
	"regexp"
	"strings"
	"testing"
)

func TestFrontMatter(t *testing.T) {
	checkProse(t, Markdown,
		"---\nid: page\ntitle: ⟦My page⟧ # a remark\ndescription: >\n  ⟦It is\n  long.⟧\nsidebar_label: '⟦Short⟧'\nauthor:\n  title: Keep\ntags: [keep]\n---\n⟦Text.⟧",
		"+++\ntitle = '⟦Mine⟧'\ndescription = \"⟦Yours⟧\"\nslug = 'keep'\n[author]\ntitle = 'Keep'\n+++\n",
	)
	for _, invalid := range []string{"title: a: b", "title: *New* things", `title: "{{ replace .Name "-" " " }}"`, "title: A\n\ttags: b", "title: '{n, plural, one {a}'"} {
		matter := "---\n" + invalid + "\n---\n"
		if got, _ := translated(t, matter+"Text.", Options{Format: Markdown, File: true}, uppercase); got != matter+"TEXT." {
			t.Errorf("got %q", got)
		}
	}
	got, _ := translated(t, "---\ntitle: Hi\n---\n", Options{Format: MDX}, func(string) string { return `a: "b"` })
	if want := "---\n" + `title: "a: \"b\""` + "\n---\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestMkDocsBlocks(t *testing.T) {
	checkProse(t, Markdown,
		"!!! note\n    ⟦Mind\n    this.⟧\n\n    ⟦And this.⟧\n\n        code\n\n⟦After.⟧\n\n    code\n",
		"⟦Before.⟧\n???+ tip inline end \"⟦A⟧ `b` ⟦title⟧\"\n\n\t⟦Body.⟧\n\n!!! danger \"\"\n",
		"=== \"⟦Phone⟧\"\n\n    ⟦Open the app.⟧\n\n    ```sh\n    run it\n\n    again\n    ```\n\n===+ \"⟦Web⟧\"\n    !!! tip \"⟦Hint⟧\"\n        - ⟦One⟧\n",
		"1. ⟦Step⟧\n\n    !!! note\n\n        ⟦In a list.⟧\n",
		"::: httpx.Client\n    :docstring:\n    options:\n      - show source\n\n⟦Text.⟧\n",
		"--8<-- \"the file.md\"\n⟦Text.⟧\n\n--8<--\none file\n\nanother\n--8<--\n⟦Text.⟧",
		"/// tab | ⟦Linux⟧\n    select: true\n\n⟦Body.⟧\n///\n",
		"⟦Term⟧\n:   ⟦What it means.⟧\n\n    ⟦More.⟧\n\n*[W3]: The web\n",
		"<!-- a term -->\n\n:   !!! note\n\n        ⟦Body.⟧\n",
		"<!-- a badge --> ⟦Use⟧ [⟦it⟧](there)⟦.⟧",
		"⟦Press⟧ ++ctrl+c++ ⟦now⟧\n{ .annotate }\n\n## ⟦Part⟧ { data-search-exclude }\n\n==⟦Marked⟧==",
		"<figure markdown>\n  ![⟦A cat⟧](cat.png)\n</figure>\n[a]: a.md\n\n<p markdown=1>⟦See⟧ [⟦it⟧](there) ⟦or⟧ [⟦this⟧] [a] ⟦or⟧ [a] [b].</p>\n[b]: #b\n",
		"⟦See⟧ [⟦the client⟧][httpx.Client] ⟦or⟧ [httpx.get][].",
	)
}

func TestAnAttributeListMovesWithItsLink(t *testing.T) {
	got, _ := translated(t, "Then [go](a.md){ .button target=_blank } now.", Options{Format: Markdown}, func(string) string { return "<g1>Los</g1> jetzt." })
	if want := "[Los](a.md){ .button target=_blank } jetzt."; got != want {
		t.Errorf("got %q", got)
	}
}

func TestALinkThatIsItsOwnLabelKeepsItsTarget(t *testing.T) {
	const definitions = "\n\n[the guide]: a.md\n[One. TWO]: b.md\n"
	for source, want := range map[string]string{
		"[the guide]":                       "[THE GUIDE][the guide]",
		"See [the guide][] or [the guide].": "SEE [THE GUIDE][the guide] OR [THE GUIDE][the guide].",
		"> See [the\n> guide][^1] now.":     "> SEE [THE\n> GUIDE][the guide][^1] NOW.",
		"[One. TWO] TOO":                    "[ONE. TWO][One. TWO] TOO",
	} {
		if got, _ := translated(t, source+definitions, Options{Format: Markdown}, uppercase); got != want+definitions {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMDX(t *testing.T) {
	const imports = "import Tabs from '@theme/Tabs';\n\n"
	for _, c := range []string{
		"import {\n  one,\n\n  two\n} from \"./a\"\nexport const A = ({b}) => (\n  <p title=\"}\">Don't go</p>\n\n);\n\n⟦Text.⟧\n\n```bash\nnpm run it\n```\n",
		"<Tabs groupId=\"os\" values={[\n\n  {label: 'Keep'}]}>\n  <TabItem value=\"a\" label=\"⟦Phone⟧\" default>\n    ⟦Open\n    the app.⟧\n    ```sh\n    run it\n\nagain\n    ```\n\n    - ⟦One⟧\n        - ⟦Two⟧\n  </TabItem>\n" +
			"  <TabItem value=\"b\" label='⟦Web⟧'>⟦Go there⟧</TabItem>\n  <TabItem value=\"c\">⟦Or here⟧</TabItem>\n</Tabs>\n",
		"⟦This is⟧ <Link to=\"/a\" title=\"Keep\" onClick={() => a > b ? say('}') : no}>⟦the⟧ *⟦way⟧*</Link> ⟦for⟧ {user.name || \"a guest\"}. {/* it's `a` remark */}",
		"<button onClick={() => alert('clicked it')}>⟦Click me!⟧</button>\n\n{items.map(item => (\n\n  <li>an item</li>\n))}\n\n<img alt=\"Keep\" />\n",
		":::tip[⟦My⟧ *⟦tip⟧*]{#id}\n⟦Body.⟧\n:::\n\n::::danger ⟦Take care⟧\n\n⟦Body.⟧\n\n::::\n<Admonition type=\"tip\" title=\"⟦Know⟧\">\n⟦Body.⟧\n</Admonition>",
		"<CodeBlock language=\"sh\">\n  run it\n</CodeBlock>\n\n<div className=\"notranslate\">\n\nKeep.\n\n</div>\n\n<>⟦Text.⟧</>\n\n<!-- a remark -->\n",
		"> <Card\n>   title=\"Keep\"\n> >\n> ⟦Text.⟧\n> </Card>\n\n⟦It takes⟧ $x^{2} + y$ ⟦steps.⟧",
	} {
		checkProse(t, MDX, c)
		checkProse(t, Markdown, imports+c)
	}
	checkProse(t, Markdown, "⟦import taxes from abroad⟧\n\n<Name>\n\n    code\n\n```js\n"+imports+"```\n\n    code\n")
}

func TestTranslationsAreEscapedForSites(t *testing.T) {
	for _, c := range []struct {
		format                    Format
		source, translation, want string
	}{
		{MDX, "Hi", "export {a <b\nc", `&#101;xport \{a &lt;b c`},
		{MDX, ":::tip[Hi]", "a]", `:::tip[a\]]`},
		{MDX, `<TabItem label="Hi">`, `"a" {`, `<TabItem label="&quot;a&quot; &#123;">`},
		{Markdown, "Hi", `=== "a" ~5`, `==&#61; "a" ~5`},
		{Markdown, "Hi", "Note: R&D & a < b; ~a~", "Note: R&D & a < b; &#126;a&#126;"},
		{Markdown, "Hi a <= b", "a <= b, <5 or <b or <5@a.b> <2.", "a <= b, <5 or &lt;b or &lt;5@a.b> <2."},
		{Markdown, "Hi &lt;5", "a <5 b", "a &lt;5 b"},
		{Markdown, "Mind this\nnow: go", "Attention : va y", "Attention :\nva y"},
		{Markdown, "<p title=Hi>Hi</p>", "a | b", `<p title="a | b">a | b</p>`},
		{Markdown, "Hi", "!!! a", `!!\! a`},
		{Markdown, `![Hi](a.png "Hi")`, `"a"]`, `!["a"\]](a.png "&quot;a&quot;\]")`},
		{Markdown, "|<img alt='Hi'>|\n|-|", "a|b", "|<img alt='a&#124;b'>|\n|-|"},
	} {
		if got, _ := translated(t, c.source, Options{Format: c.format}, func(string) string { return c.translation }); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if got := unescapeMarkdown(escapeMDX("", c.translation, "")); got != strings.ReplaceAll(c.translation, "\n", " ") {
			t.Errorf("%q was unescaped as %q", c.translation, got)
		}
	}
}

func TestAMalformedPageOfASiteIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		"Hi\n\n<Tabs values={[\n\nHi":      "line 3: invalid MDX: the tag or expression",
		"Hi\n\n{a\n\nHi":                   "line 3: invalid MDX: the tag or expression",
		"\nexport const a = (\n\nHi":       "line 2: invalid MDX: the import or export",
		"---\nid: a\ntitle: a: b\n---\nHi": "line 3: invalid YAML",
	} {
		if _, err := Parse(source, Options{Format: MDX, File: true}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func TestATranslatedHeadingKeepsItsAnchors(t *testing.T) {
	shorthand := regexp.MustCompile(`⚓([^⚓\s]+)`)
	for _, c := range []struct {
		format       Format
		source, want string
	}{
		{Markdown, "## First *steps* ##\n", "## FIRST *STEPS*⚓first-steps ##\n"},
		{Markdown, "## Café &amp; `a_b.c()`", "## CAFÉ & `a_b.c()`⚓café--a_bc⚓cafe-a_bc"},
		{Markdown, "## [Use](a.md) it { .wide }\n## Set {#own}\n## Go { id=own }", "## [USE](a.md) IT⚓use-it { .wide }\n## SET {#own}\n## GO { id=own }"},
		{Markdown, "## Faq\n## FAQ\n## API\n## Привет", "## FAQ⚓faq\n## FAQ⚓faq-1⚓faq_1\n## API\n## ПРИВЕТ⚓привет"},
		{Markdown, "## :cat: Pets", "## :cat: PETS⚓cat-pets⚓pets"},
		{MDX, "## Pets {/* a remark */}", "## PETS {/* a remark */} \\{#pets}"},
		{Markdown, "# Title\n- a\n\n# Next", "# TITLE\n\n⚓title\n\n- A\n\n# NEXT⚓next"},
		{Markdown, "Title\r\n===\r\n\r\nPart\r\n---\r\n", "TITLE\r\n===\r\n\r\n⚓title\r\n\r\nPART⚓part\r\n---\r\n"},
		{Markdown, "---\nsidebar_position: 1\n---\n## Go on", "---\nsidebar_position: 1\n---\n## GO ON \\{#go-on}"},
		{MDX, "# Title\n## Go & see\n## Set {/* #own */}\n## Old \\{#own}", "# TITLE\n## GO & SEE \\{#go--see}\n## SET {/* #own */}\n## OLD \\{#own}"},
	} {
		options := Options{Format: c.format, File: true}
		want := shorthand.ReplaceAllString(c.want, `<span id="$1"></span>`)
		if got, _ := translated(t, c.source, options, uppercase); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
		if got, _ := translated(t, c.source, options, strings.Clone); got != c.source {
			t.Errorf("with no word changed, got %q", got)
		}
	}
}

func TestARequestKeepsOnlyTheAnchorsThatItLinksTo(t *testing.T) {
	got, _ := translated(t, "## Café\n## Two\n[a](#caf%C3%A9) [b](b.md#two)", Options{Format: Markdown}, uppercase)
	if want := "## CAFÉ<span id=\"café\"></span>\n## TWO\n[A](#caf%C3%A9) [B](b.md#two)"; got != want {
		t.Errorf("got %q", got)
	}
}
