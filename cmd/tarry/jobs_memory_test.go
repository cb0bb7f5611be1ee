package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/quota"
)

func replaceInFile(t *testing.T, name, old, replacement string) {
	t.Helper()
	content := readReleasedFile(t, name)
	if !strings.Contains(content, old) {
		t.Fatalf("%q is not in %s:\n%s", old, name, content)
	}
	replaceReleasedFile(t, name, strings.Replace(content, old, replacement, 1))
}

// This follows docs/localize.md.
func TestTheProductExample(t *testing.T) {
	example, _ := filepath.Abs("../../examples/product")
	guide, config := readReleasedFile(t, "../../docs/localize.md"), readReleasedFile(t, filepath.Join(example, "tarry.yaml"))
	glossary := readReleasedFile(t, filepath.Join(example, "glossary.csv"))
	_, job, _ := strings.Cut(config, "\njobs:")
	expectParts(t, guide, "jobs:"+job, glossary)
	inFolder(t, map[string]string{"tarry.yaml": config, "glossary.csv": glossary})
	if err := os.CopyFS("en", os.DirFS(filepath.Join(example, "en"))); err != nil {
		t.Fatal(err)
	}

	jobs(t, "run", "product", uppercaseEngine()).expectOutput(t, 0, "6 of 6 files written")
	expectFile(t, "fr/docs/pencil.svg", readReleasedFile(t, "en/docs/pencil.svg"))
	expectParts(t, readReleasedFile(t, "de/docs/start.md"), "Jotter KEEPS YOUR NOTES IN A Notizbuch.", "[SHARING](#sharing)")

	replaceInFile(t, "de/docs/start.md", "YOUR NOTES ARE SAVED", "Ihre Notizen sind gespeichert")
	jobs(t, "run", "product", uppercaseEngine()).expectOutput(t, 0, "1 of 6 files written", " 0 sentences translated", "learned 1 correction")

	jobs(t, "memory", "export", "product", "--output", "review.tmx").expectOutput(t, 0, "exported 18 translations, with 1 correction")
	replaceInFile(t, "review.tmx", `"de"><seg>WELCOME BACK,`, `"de"><seg>Schön, dass Sie da sind,`)
	jobs(t, "memory", "import", "product", "review.tmx").expectOutput(t, 0, "Imported 18 translations into product, with 17 new or changed")
	jobs(t, "run", "product", uppercaseEngine(), "--mode=full").expectOutput(t, 0, "1 of 6 files written", " 0 sentences translated")
	expectParts(t, readReleasedFile(t, "de/strings/app.json"), `"greeting": "Schön, dass Sie da sind, {name}!"`, `"saved": "Ihre Notizen sind gespeichert."`)
}

func TestAServersMemoryIsExportedAndImported(t *testing.T) {
	unit := func(language, sentence, translation string) string {
		return `<tu><tuv xml:lang="en-US"><seg>` + sentence + `</seg></tuv><tuv xml:lang="` + language + `"><seg>` + translation + "</seg></tuv></tu>\n"
	}
	const start, end = "<tmx><header srclang='en-US'/><body>\n", "</body></tmx>"
	inFolder(t, map[string]string{
		"tarry.yaml": jobYAML("prefer-old", ""), "en/a": "One. Two.",
		// These fit in one message's bytes, but not in its list.
		"many.tmx":   start + strings.Repeat(unit("de", "Two.", "Zwei."), quota.MaxListItems+1) + end,
		"cut.tmx":    start + unit("de", "Two.", "Zwei.") + "<tu>",
		"french.tmx": start + unit("fr", "Two.", "Deux.") + end,
		"mixed.tmx":  start + unit("de-DE", "One.", "Eins.") + unit("de-DE", "Two.", "Zwei <ph/>.") + end,
	})
	address, _ := startServe(t, "--config=tarry.yaml", uppercaseEngine())
	ask := func(args ...string) outcome { return jobs(t, append(args, "--server", address)...) }

	ask("memory", "import", "docs", "cut.tmx").expectOutput(t, 1, "cut.tmx: line 3: not well-formed XML")
	ask("memory", "import", "docs", "french.tmx").expectOutput(t, 1, "no translation in the languages of docs")
	ask("memory", "import", "docs", "mixed.tmx").expectOutput(t, 1, "Imported 1 translation", "mixed.tmx, line 3, into de: skipped")
	ask("run", "docs").expectOutput(t, 0, "1 sentence translated")
	expectFile(t, "de/a", "Eins. TWO.")
	ask("memory", "export", "docs").expectOutput(t, 0, "<seg>Eins.</seg>", "<seg>TWO.</seg>", "exported 2 translations")

	ask("memory", "import", "docs", "mixed.tmx", "--remove").expectOutput(t, 1, "Removed 1 correction from docs")
	ask("run", "docs").expectOutput(t, 0, "1 sentence translated")
	expectFile(t, "de/a", "ONE. TWO.")

	ask("memory", "import", "docs", "many.tmx").expectOutput(t, 0, "with 1 new or changed")
}

func TestAnExportOfAReleasedJobStateSaysWhatItLeavesOut(t *testing.T) {
	inReleasedJob(t)
	jobs(t, "memory", "export", "docs").expectOutput(t, 0, "</tmx>", "exported 0 translations", "an older release stored without the sentence")
}
