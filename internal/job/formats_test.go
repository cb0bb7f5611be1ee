package job

import "testing"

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
