package main

import (
	"strings"
	"testing"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/textfile"
	"github.com/tarry/tarry/internal/warning"
)

func TestTranslateLocatesAndCountsWarnings(t *testing.T) {
	inFolder(t, map[string]string{"a.txt": "One.\nI hesitate.\n", "b.md": "- Two\n\nI mumble.\n\nWe hesitate.\n"})
	tarry(t, "", "translate", "--to=de", uppercaseEngine(), "a.txt", "b.md").expect(t, 0,
		"ONE.\nI HESITATE.\n- TWO\n\nI mumble.\n\nWE HESITATE.\n",
		"tarry: a.txt, line 2: warning: unsure [low_confidence]\n",
		"tarry: b.md, line 3: warning: ", " [untranslated]\n",
		"tarry: b.md, line 5: warning: unsure [low_confidence]\n",
		"tarry: 3 warnings: 1 untranslated, 2 low_confidence\n")
}

func TestTranslateJSONLHasTheCodesOfWarnings(t *testing.T) {
	tarry(t, "I hesitate.", "translate", "--to=de", "--jsonl", uppercaseEngine()).
		expectOutput(t, 0, `"warnings":["unsure"],"warning_codes":["low_confidence"]}`)
}

func TestStrictTranslateWritesEverythingBeforeItFails(t *testing.T) {
	inFolder(t, map[string]string{"a": "I hesitate.\nOne.\n", "b": "Two.\n"})
	tarry(t, "", "translate", "--to=de", "--strict", uppercaseEngine(), "-o", "de/", "a", "b").
		expect(t, 1, "", "--strict: the output is written, but has 1 warning\n")
	expectFile(t, "de/a", "I HESITATE.\nONE.\n")
	expectFile(t, "de/b", "TWO.\n")
	tarry(t, "", "translate", "--to=de", "--strict", uppercaseEngine(), "b").expect(t, 0, "TWO.\n")
}

func TestStrictIsAVariableButNoKeyOfTheServersFile(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": "strict: true"})
	run := func(args ...string) outcome {
		return tarry(t, "I hesitate.", append([]string{"translate", "--to=de", uppercaseEngine()}, args...)...)
	}
	run("--config=tarry.yaml").expect(t, 1, "", "line 1: strict: unknown key")
	t.Setenv("TARRY_STRICT", "true")
	run().expect(t, 1, "I HESITATE.", "--strict")
	run("--strict=false").expect(t, 0, "I HESITATE.")
}

func TestWhichWarningsCountAgainstATranslation(t *testing.T) {
	for name, c := range map[string]struct {
		reply  client.Reply
		stderr string
		count  int
	}{
		"a raised patience": {
			client.Reply{Warnings: []string{"raised"}, WarningCodes: []warning.Code{warning.PatienceRaised}},
			"tarry: a, line 7: warning: raised [patience_raised]\ntarry: 1 warning: 1 patience_raised\n", 0,
		},
		"an older server's": {
			client.Reply{Warnings: []string{"odd"}},
			"tarry: a, line 7: warning: odd\ntarry: 1 warning\n", 1,
		},
		"a newer server's": {
			client.Reply{Warnings: []string{"odd"}, WarningCodes: []warning.Code{1000}},
			"tarry: a, line 7: warning: odd [1000]\ntarry: 1 warning: 1 1000\n", 1,
		},
		"one that would clear the terminal": {
			client.Reply{Warnings: []string{"\x1b[2J"}},
			`tarry: a, line 7: warning: "\x1b[2J"` + "\ntarry: 1 warning\n", 1,
		},
	} {
		var stdout, stderr strings.Builder
		out, err := textfile.NewOutput("", []string{"a"}, &stdout)
		if err != nil {
			t.Fatal(err)
		}
		p := newPrinter(out, &stderr, false, 0)
		err = p.end(p.write("a", pipeline.File{}, pipeline.Piece{Line: 7}, c.reply))
		if err != nil || stderr.String() != c.stderr || p.warnings.aboutTranslations != c.count {
			t.Errorf("%s: error %v, count %d, stderr %q", name, err, p.warnings.aboutTranslations, &stderr)
		}
	}
}

func TestStrictJobsRunFailsWhileAnOutputHasAWarning(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": jobYAML("prefer-old", ""), "en/a": "One.\nI hesitate.\n"})
	const located = "a: line 2, into de: unsure [low_confidence]\n"
	jobs(t, "run", "docs", uppercaseEngine()).expectOutput(t, 0, located, "2 sentences translated (1 warning).")
	expectFile(t, "de/a", "ONE.\nI HESITATE.\n")
	jobs(t, "run", "docs", uppercaseEngine(), "--strict").expectOutput(t, 1, located, "0 of 1 file written", "--strict: ")
	jobs(t, "history", "docs").expectOutput(t, 0, "SENTENCES  WARNINGS", "1        2          1 ")
	jobs(t, "list").expectOutput(t, 0, "completed, 1 warning")
	jobs(t, "history", "docs", "--json").expectOutput(t, 0, `"WARNING_CODE_LOW_CONFIDENCE"`)
}
