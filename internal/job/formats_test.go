package job

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/textfile"
)

func TestAJobReadsEachFileInItsFormat(t *testing.T) {
	h := newHarness(t, plainJob, files{
		"en/a.md": "See [the map](old.md).\n\n    code\n", "en/b.html": "<p>See <a href=x>the map</a>.",
		"en/c.srt": "no cue", "en/d.txt": "caf\xe9",
	})
	h.update(2, "en/c.srt", "no line is an SRT timing", "en/d.txt", "line 1: not UTF-8")
	h.expectTree("de", files{"a.md": "SEE [THE MAP](old.md).\n\n    code\n", "b.html": "<p>SEE <a href=x>THE MAP</a>."})
	h.expectWork("See [1] the map [2].")

	h.write(files{"en/a.md": "See [the map](new.md)."})
	h.update(1, "en/c.srt", "no line is an SRT timing", "en/d.txt", "line 1: not UTF-8")
	h.expectWork()
}

func TestAJobTakesAFormatAnEncodingAndLines(t *testing.T) {
	h := newHarness(t, plainJob+", format: markdown, encoding: latin1, lines: true", files{"en/a": "The caf\xe9 is\nopen `now`."})
	h.update(1)
	h.expectTree("de", files{"a": "THE CAFÉ IS\nOPEN `now`."})
	h.expectWork("The café is", "open X1.")
}

func TestAJobDetectsEachFilesLanguageAsAWhole(t *testing.T) {
	h := newHarness(t, plainJob+", source: auto", files{
		"en/a": "The train to the coast leaves at noon, and all who want to come with us have to be at the station before then.\n\nこんにちは",
		"en/b": "今日はとてもいいてんきですね。",
	})
	h.update(1, "en/b", "seems to be in ja")
}

func TestAJobParsesAFileForEachTarget(t *testing.T) {
	h := newHarness(t, "input: en, output: '{target}', targets: [de, fr], overlap: prefer-old", files{
		"en/a.yml": "en:\n  save: Save\n", "en/b.json": "{\n\"a\": }",
	})
	h.update(2, "en/b.json", "line 2")
	h.expectTree("de", files{"a.yml": "de:\n  save: SAVE\n"})
	h.expectTree("fr", files{"a.yml": "fr:\n  save: SAVE\n"})
}

func TestAJobCopiesWhatItDoesNotTranslate(t *testing.T) {
	const image = "\x89PNG\r\n\x1a\n\x00\x00\x00"
	large := image + strings.Repeat("x", textfile.MaxDocumentBytes)
	h := newHarness(t, learningJob, files{"en/a.png": large, "en/b.css": "p { color: red }", "en/c": image, "en/d.md": "One."})
	h.update(4)
	h.expectTree("de", files{"a.png": large, "b.css": "p { color: red }", "c": image, "d.md": "ONE."})
	h.expectWork("One.")
	h.update(0)

	must(0, os.Remove(h.path("en/a.png")))
	h.write(files{"en/b.css": "p {}", "en/c": image + "2", "de/c": "mine", "en/d.md": image})
	h.update(1, "de/c", "changed since the job copied it", "en/d.md", "binary")
	h.expectTree("de", files{"b.css": "p {}", "c": "mine", "d.md": "ONE."})
}

func TestACopyIsNotMadeFromAFileThatIsChanging(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a.css": "one"})
	out := &output{source: must(readSource(t.Context(), h.path("en/a.css"), textfile.Options{}))}
	out.record.Output = out.source.fingerprint
	h.write(files{"en/a.css": "two"})
	if err := out.writeTo(io.Discard); err == nil {
		t.Error("it was copied")
	}
}

func TestAJobRemakesWhatAReleaseMisread(t *testing.T) {
	const source, misread = `{"save": "Save"}`, `{"SAVE": "SAVE"}`
	h := newHarness(t, plainJob, files{"en/a.json": source, "de/a.json": misread})
	stat := func(name, content string) fingerprint {
		return fingerprintOf(must(os.Stat(h.path(name))), hashOf([]byte(content)))
	}
	record := must(json.Marshal(outputRecord{Run: 1, Input: stat("en/a.json", source), Output: stat("de/a.json", misread)}))
	h.writeRaw(map[string]map[string]string{
		"meta": {"version": "1"}, "active": nil, "history": nil, "memory": nil,
		"files": {"de\x00a.json": string(record)}, "uses": {"de\x00a.json": ""},
	})
	h.update(1)
	h.expectTree("de", files{"a.json": `{"save": "SAVE"}`})
}

func TestACopyDoesNotReplaceATranslationUnasked(t *testing.T) {
	h := newHarness(t, plainJob+", format: text", files{"en/a.csv": "One.", "en/b.pl": "Two.", "en/c.csv": "1,2"})
	h.update(3)
	h.reconfigure(plainJob)
	h.update(0, "de/a.csv", "format: text", "de/b.pl", "format: text")
	must(0, os.Remove(h.path("de/a.csv")))
	h.update(1, "de/b.pl", "format: text")
	h.expectTree("de", files{"a.csv": "One.", "b.pl": "TWO.", "c.csv": "1,2"})
	h.run(incremental, true)
	h.expectTree("de", files{"a.csv": "One.", "b.pl": "Two.", "c.csv": "1,2"})
}
