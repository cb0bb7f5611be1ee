package document

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func unchanged(sentence string) string { return sentence }

// checkRewrite checks what an engine that returns its input makes of a source.
func checkRewrite(t *testing.T, options Options, source, want string) {
	t.Helper()
	if got, _ := translated(t, source, options, unchanged); got != want {
		t.Errorf("into %s:\ngot  %s\nwant %s", options.Target, got, want)
	}
}

func TestJSON(t *testing.T) {
	checkProse(t, JSON,
		"", " \n", `[]`, `"⟦Alone⟧"`,
		"{\n  \"save\": \"⟦Save⟧\",\n  \"menu\": {\"items\": [\"⟦Open⟧\", \"⟦Close it.⟧ ⟦Now.⟧\", 1e999, null, true, \"\"]}\n}\n",
		`{"a": "⟦Say⟧ \"⟦hello⟧\"\n⟦to⟧ C:\\temp \ud83c\udf82", "b\"": "⟦Go⟧ \u003cb\u003e⟦on⟧\u003c/b\u003e"}`,
		`["⟦Hi⟧ {{name}}, ⟦see⟧ $t(common.help) ⟦or⟧ <1>{{- link, format}}</1> ⟦and⟧ @:menu.home ⟦at⟧ %<price>.2f ⟦in⟧ <code>make all</code>"]`,
		`{"type": "doc", "id": "getting-started", "className": "red wide", "label": "⟦Guide⟧", "link": {"type": "generated-index", "description": "⟦All of it⟧"}}`,
		`{"type": "⟦Type⟧", "key": "⟦the key⟧", "mode": "⟦read-only⟧"}`,
		`["MMM d, yyyy", "YYYY-MM-DDTHH:mm:ssZ", "%b %-d, %Y", "{n}d", "https://a.example/b", "camelCase", "en-US", "app.menu.settings", "#ffaa00", "9fceb02d0ae5"]`,
	)
}

func TestNotesForTranslatorsStay(t *testing.T) {
	checkProse(t, JSON,
		`{"theme.next": {"message": "⟦Next⟧", "description": "The label"}, "hi": {"message": "⟦Hi⟧ $USER$", "placeholders": {"user": {"example": "Some name"}}}}`,
		`[{"id": "Greeting", "defaultMessage": "⟦Hello⟧", "description": "On the first page"}]`,
		`{"title": "⟦Oops⟧", "error": {"message": "⟦It failed⟧", "description": "⟦Try again⟧"}}`,
	)
	checkProse(t, ARB, `{"@@locale": "en", "hi": "⟦Hi⟧ {name}", "@hi": {"description": "A greeting", "placeholders": {"name": {"type": "String"}}}}`)
}

func TestARBGetsTheTargetsLocale(t *testing.T) {
	checkRewrite(t, Options{Format: ARB, Target: "pt-BR"}, `{"@@locale": "en", "a": "en"}`, `{"@@locale": "pt_BR", "a": "en"}`)
}

func TestSentencesOfAMessage(t *testing.T) {
	for source, want := range map[string][]string{
		`"One post|{count} posts"`:                  {"One post", "{1} posts"},
		`"Hi {{ a | b }} there"`:                    {"Hi {1} there"},
		`"<p>First</p><p>Read <link>this</link>"`:   {"First", "Read <g1>this</g1>"},
		`"The train to the coast\nleaves at noon."`: {"The train to the coast", "leaves at noon."},
		`"Caf\u00e9 isn''t '{name}' or { here"`:     {"Café isn't {1} or {2} here"},
	} {
		if _, got := translated(t, source, Options{Format: JSON}, unchanged); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestATranslationStaysOneJSONString(t *testing.T) {
	const translation = "a \"b\" \\ \n\t\x00\u2028 é"
	got, _ := translated(t, `{"a": "Hello"}`, Options{Format: JSON}, func(string) string { return translation })
	var values map[string]string
	if err := json.Unmarshal([]byte(got), &values); err != nil || values["a"] != translation {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestPluralKeysGetTheTargetsForms(t *testing.T) {
	for _, c := range []struct{ target, source, want string }{
		{"de", `{"a_one": "A cat", "a_other": "Cats"}`, `{"a_one": "A cat", "a_other": "Cats"}`},
		{"pl", "{\n\t\"a_one\": \"A cat\",\n\t\"a_other\": \"Cats\"\n}", "{\n\t\"a_one\": \"A cat\",\n\t\"a_few\": \"Cats\",\n\t\"a_many\": \"Cats\",\n\t\"a_other\": \"Cats\"\n}"},
		{"en", `{"a_other":"{{count}} 匹"}`, `{"a_one": "{{count}} 匹","a_other":"{{count}} 匹"}`},
		{"ro", `{"a": {"one": "Cat", "other": "Cats"}}`, `{"a": {"one": "Cat", "few": "Cats", "other": "Cats"}}`},
		{"it", `{"a_ordinal_one": "First", "a_ordinal_other": "Next"}`, `{"a_ordinal_one": "First", "a_ordinal_many": "Next", "a_ordinal_other": "Next"}`},
		{"pl", `{"reason_other": "Else", "b": {"one": "Once", "all": "All", "other": "Else"}}`, `{"reason_other": "Else", "b": {"one": "Once", "all": "All", "other": "Else"}}`},
	} {
		checkRewrite(t, Options{Format: JSON, Target: c.target}, c.source, c.want)
	}
}

func TestMalformedMessageFilesNameTheLine(t *testing.T) {
	for _, c := range []struct {
		format       Format
		source, want string
	}{
		{JSON, "{\n\"a\": \"b\",\n}", "line 3: invalid JSON: invalid character '}'"},
		{JSON, "{\n\"a\": \"b", "line 2: invalid JSON: unexpected end"},
		{JSON, "{}\n{}", "line 2: invalid JSON"},
		{JSON, "\n" + times(maxDepth+2, "[") + times(maxDepth+2, "]"), "line 2: the markup is too complex"},
		{ARB, "{\n\"a\": \"{n, plural, one {a} other {b}\"}", "line 2: an ICU message has a { that is never closed"},
		{JSON, "[\n\n\"{n, plural, one {a}}\"]", "line 3: an ICU plural has no branch named other"},
		{JSON, `"{n, select, other}"`, "line 1: each branch of an ICU select needs"},
		{YAML, "a:\n  b: c\n  d: e\n f: g\n", "line 4: invalid YAML"},
		{YAML, "a: b\nc: d: e\n", "line 2: invalid YAML: mapping values are not allowed"},
		{YAML, "a: b\nc: *d\n", "line 2: invalid YAML: unknown anchor"},
		{YAML, "a: é\n\nc: \x01\n", "line 3: invalid YAML: control characters"},
		{YAML, "\n" + times(maxDepth+2, "[") + times(maxDepth+2, "]"), "line 2: the markup is too complex"},
	} {
		if _, err := Parse(c.source, Options{Format: c.format}); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.source, err, c.want)
		}
	}
}
