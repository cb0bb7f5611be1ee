package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Kernels round differently, so these tests state what must hold of an answer, and not its words.

type answer struct {
	Text  string
	Codes []string `json:"warning_codes"`
}

// translateLines has the default model translate each line from English.
func translateLines(t *testing.T, target string, lines ...string) (answers []answer) {
	t.Helper()
	o := tarry(t, strings.Join(lines, "\n"), "translate", "--from=en", "--to", target, "--lines", "--jsonl")
	for line := range strings.Lines(o.stdout) {
		var a answer
		if err := json.Unmarshal([]byte(line), &a); err != nil {
			t.Fatal(err)
		}
		answers = append(answers, a)
	}
	if len(answers) != len(lines) {
		t.Fatalf("%+v", o)
	}
	return answers
}

func TestTheDefaultModelsMarkupDoesNotChangeItsWords(t *testing.T) {
	const marked = "You have <b>not</b> yet <i>paid</i> the <a>bill</a> that we sent you."
	tags := regexp.MustCompile(`</?\w>`)
	answers := translateLines(t, "de", marked, tags.ReplaceAllString(marked, ""))
	if got := tags.ReplaceAllString(answers[0].Text, ""); got != answers[1].Text {
		t.Errorf("with tags %q, and without %q", got, answers[1].Text)
	}
	expectParts(t, answers[0].Text, "<b>nicht</b>", "zahlt</i>", "Rechnung</a>")

	o := tarry(t, "You have made some changes to the **template**.", "translate", "--to=fr", "--format=markdown")
	expectParts(t, o.stdout, "modèle**.")
}

func TestTheDefaultModelsAnswersAreRightOrFlagged(t *testing.T) {
	const digits = "9911882277336644550099118822773366445500123456789000000111"
	for target, cases := range map[string][]struct {
		source, pattern string
		mayBeFlagged    bool
	}{
		"de": {
			{"It costs $1,250.50.", `1,250\.50|1\.250,50`, false},
			{"The answer is " + digits + ".", `\b` + digits + `\b`, false},
			{"I do not ❤️ the rain.", `❤️.*nicht|nicht.*❤️`, true},
			{"The client raises StreamClosed if you use SOCKS here.", `StreamClosed.*SOCKS`, false},
			{"Great news, we won!", `gewonnen`, true},
			{"Das Haus ist klein.", `^Das Haus ist klein\.$`, true},
		},
		"fr": {
			{"No.", `^\D+$`, false},
			{"Okay.", `^\S+( \S+)?$`, false},
			{"versioning", `^\pL+( \pL+)*$`, false},
			{`Stop now.\n\nDo you want to go on?`, `\\n\\n[^D]`, false},
		},
	} {
		var sources []string
		for _, c := range cases {
			sources = append(sources, c.source)
		}
		for i, a := range translateLines(t, target, sources...) {
			c := cases[i]
			isFlagged := slices.ContainsFunc(a.Codes, func(code string) bool { return code != "fragmented" })
			if !regexp.MustCompile(c.pattern).MatchString(a.Text) && (!c.mayBeFlagged || !isFlagged) {
				t.Errorf("%q gave %+v", c.source, a)
			}
		}
	}
}
