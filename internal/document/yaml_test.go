package document

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/tarry/tarry/internal/texttest"
)

func TestYAML(t *testing.T) {
	checkProse(t, YAML,
		"", "# Only a comment\n",
		"---\nen: # Our language\n  é: ⟦Good day.⟧ ⟦Come in,⟧ %{name}. # A remark\n  b: '⟦It⟧''⟦s here⟧'\n  \"c d\": \"⟦Say⟧ \\\"⟦so⟧\\\"\\n⟦now⟧\"",
		"a: ⟦The train to the coast⟧\n  ⟦leaves at noon.⟧\nb: \"⟦The train to the coast⟧\n  ⟦leaves at noon.⟧\"\n",
		"a: | # A remark\n  ⟦One line.⟧\n\n    # ⟦Another.⟧\nb: >2-\n  ⟦The train to the coast⟧\n  ⟦leaves at noon.⟧\n\n# The end\n",
		"a: &first ⟦Hello⟧\nb: *first\nc: &d\n  e: !!str ⟦Hi there⟧\nf:\n  <<: *d\n  g: &h !!str # Why\n    '⟦Bye⟧'\n  i: ! '⟦Old style⟧'\n",
		"a: [⟦One⟧, '⟦Two⟧', {b: ⟦Three⟧}, ~]\nc:\n- ⟦Four⟧\n- - d: ⟦Five⟧\n? [long, key]\n: ⟦Six⟧\n",
		"a: yes\nb: Off\nc: null\nd: 1e3\ne: 2024-01-02\nf: !!binary aGVsbG8=\ng: !ruby/regexp /some words/\nh: :Year\ni: '⟦No⟧'\nj:\nk: \"%B %d, %Y\"\n",
		"a: \"\\\n  ⟦Joined to nothing⟧\"",
		"%YAML 1.1\n---\na: ⟦One⟧\n...\n---\n- ⟦Two⟧\n---\n",
	)
}

func TestALoneTopKeyBecomesTheTarget(t *testing.T) {
	for _, c := range []struct{ from, to, source, want string }{
		{"en", "de", "en:\n  a: en\n---\n'en-GB': {a: b}", "de:\n  a: en\n---\n'de': {a: b}"},
		{"auto", "pt-BR", "en:\n  a: b", "pt-BR:\n  a: b"},
		{"en", "no", "en:\n  a: b", "\"no\":\n  a: b"},
		{"en", "de", "id:\n  a: b", "id:\n  a: b"},
		{"auto", "de", "app:\n  a: b", "app:\n  a: b"},
		{"en", "de", "en:\n  a: b\nfr:\n  a: b", "en:\n  a: b\nfr:\n  a: b"},
	} {
		checkRewrite(t, Options{Format: YAML, Source: c.from, Target: c.to}, c.source, c.want)
	}
}

func TestPluralsInYAML(t *testing.T) {
	for source, want := range map[string]string{
		"a:\r\n  one: Cat\r\n  other: &b 'Cats' # c\r\n": "a:\r\n  one: Cat\r\n  few: 'Cats'\r\n  other: &b 'Cats' # c\r\n",
		"- other: |\n    Cats\n  one: Cat\n":             "- few: |\n    Cats\n  other: |\n    Cats\n  one: Cat\n",
		"a: {one: Cat, other: Cats}":                     "a: {one: Cat, few: Cats, other: Cats}",
		`a: Say "{n, plural, other {#}}"`:                `a: "{n, plural, one {Say \"#\"} few {Say \"#\"} other {Say \"#\"}}"`,
		"a: 'It''s {g, select, other {me}}'":             "a: '{g, select, other {It''s me}}'",
	} {
		checkRewrite(t, Options{Format: YAML, Target: "ro"}, source, want)
	}
}

func TestAPlainScalarIsQuotedOnlyIfItMustBe(t *testing.T) {
	const source = "a: Hello %{name}. Sit down."
	for translation, want := range map[string]string{
		"Hallo {1}, setz dich.": "a: Hallo %{name}, setz dich.",
		"{1}, \"hallo\"":        `a: "%{name}, \"hallo\""`,
		"Hallo {1}:":            `a: "Hallo %{name}:"`,
	} {
		got, sentences := translated(t, source, Options{Format: YAML}, func(string) string { return translation })
		if got != want || !slices.Equal(sentences, []string{"Hello {1}. Sit down."}) {
			t.Errorf("got %s from %q, want %s", got, sentences, want)
		}
	}
}

func TestATranslationStaysOneYAMLString(t *testing.T) {
	fragments := []string{"word", "No", "null", "12", " ", ": ", ":", " #", "- ", "? ", "*a", "&a", "!", "%", "@", "`", "\"", "\\", ",", "[", "]", ">", "---", "\n", "\t", "\x7f", "\u0085", "~"}
	const wrapped = "The train to the coast\n    leaves at noon."
	for _, value := range []string{"Hello", "'Hello'", `"Hello"`, wrapped, "'" + wrapped + "'", `"` + wrapped + `"`, "|-\n    " + wrapped, ">-\n    " + wrapped} {
		sources := []string{"a:\n  - " + value + "\n  - 1\n"}
		if !strings.ContainsAny(value, "|>") {
			sources = append(sources, "a: ["+value+", 1]")
		}
		for _, source := range sources {
			for translation := range texttest.Mixtures(fragments, 100, 5) {
				got, _ := translated(t, source, Options{Format: YAML}, func(string) string { return translation })
				var read map[string][]any
				if err := yaml.Unmarshal([]byte(got), &read); err != nil || len(read["a"]) != 2 {
					t.Fatalf("%q gave %q: %v", translation, got, err)
				}
				if s, ok := read["a"][0].(string); !ok || !slices.Equal(printedWords(s), printedWords(translation)) {
					t.Fatalf("%q gave %q, which reads as %#v", translation, got, read["a"][0])
				}
			}
		}
	}
}

func TestMixturesOfMessagesComeThroughWhole(t *testing.T) {
	fragments := []string{
		"So we go", " ", ". ", "'", "''", "#", "{", "}", "{n}", "{n, plural, one {", "} other {", "}}", "{g, select, other {b}}", "<b>", "</b>", "|",
		`\n`, `\"`, `\u00e9`, "\n  ", "\n\n  ", "\r\n  ", "\\\n  ", "\u2028", "\u0085", "\u00a0", "é", "\nother: ", "&a ", "!!str ", "[", "]", ", ",
	}
	for mixture := range texttest.Mixtures(fragments, 300, 8) {
		for _, source := range []string{`{"a": "` + mixture + `"}`, "a: " + mixture, "a: '" + mixture + "'", "a: >\n  " + mixture} {
			if _, err := Parse(source, Options{Format: YAML, Target: "ru"}); err != nil {
				continue
			}
			got, _ := translated(t, source, Options{Format: YAML, Target: "ru"}, outsideTags(func(s string) string { return s + `': "x" #` }))
			if _, err := Parse(got, Options{Format: YAML}); err != nil {
				t.Fatalf("%q became %q: %v", source, got, err)
			}
		}
	}
}

func printedWords(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ' ' || isUnprintable(r) })
}

func TestANewPluralKeyHasTheFilesLineEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		withEnd := strings.NewReplacer("\n", end).Replace
		checkRewrite(t, Options{Format: YAML, Target: "ro"},
			withEnd("cats:\n  one: Cat\n  other: Cats\n"), withEnd("cats:\n  one: Cat\n  few: Cats\n  other: Cats\n"))
	}
}
