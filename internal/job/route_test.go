package job

import (
	"os"
	"strings"
	"testing"
	"time"
)

const (
	englishLine = "The train to the coast leaves at noon, and all who want to come with us have to be there."
	frenchLine  = "Le train pour la côte part à midi, et tous ceux qui veulent venir avec nous doivent être là."
)

// age makes input files old enough for a run to trust their times, and so not to read them again.
func (h *harness) age(names ...string) {
	for _, name := range names {
		must(0, os.Chtimes(h.path(name), time.Time{}, time.Unix(1, 0)))
	}
}

func TestALineIsRememberedForEachSourceLanguage(t *testing.T) {
	for _, source := range []string{"", ", source: auto"} {
		h := newHarness(t, plainJob+source, files{"en/a": englishLine + "\n\nChat", "en/b": frenchLine + "\n\nChat"})
		h.serve(model("quick", "en de", "fr de"))
		h.update(2)
		h.expectWork(englishLine, "Chat", frenchLine, "Chat")

		h.write(files{"en/a": "Chat\n\n" + englishLine, "en/b": "Chat\n\n" + frenchLine})
		h.update(2)
		h.expectWork()
		h.expectTree("de", files{"a": "CHAT\n\n" + strings.ToUpper(englishLine), "b": "fr: CHAT\n\nfr: " + strings.ToUpper(frenchLine)})
	}
}

func TestAChangedSettingReachesUnchangedFiles(t *testing.T) {
	const text = "Caf\u00e9 `x`\nis open"
	for setting, want := range map[string]string{
		"source: fr":       "fr: CAFÉ `x`\nfr: IS OPEN",
		"model: careful":   "café `x`\nis open",
		"encoding: latin1": "CAFÃ© `x`\nIS OPEN",
	} {
		h := newHarness(t, plainJob+", lines: true", files{"en/a": text})
		h.serve(model("quick", "en de", "fr de"), model("careful", "en de"))
		h.age("en/a")
		h.update(1)
		h.reconfigure(plainJob + ", lines: true, " + setting)
		h.update(1)
		h.expectTree("de", files{"a": want})

		// The new translations have taken the place of the old ones.
		h.work()
		h.write(files{"en/b": text})
		h.update(1)
		h.expectWork()
	}
}

func TestAChangedFormatSplitsUnchangedFilesAgain(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "Run this\n\n    make all"})
	h.age("en/a")
	h.update(1)
	h.work()
	h.reconfigure(plainJob + ", format: markdown")
	h.update(1)
	h.expectTree("de", files{"a": "RUN THIS\n\n    make all"})
	h.expectWork()
}

func TestNamingWhatWasUsedAnywayCostsNothing(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One"})
	h.update(1)
	h.reconfigure(plainJob + ", source: ENG, model: quick")
	h.update(0)
	h.expectWork("One")
}

func TestAJobWithNoModelFollowsTheFirstThatIsServed(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One"})
	h.age("en/a")
	h.update(1)
	h.serve(model("quick", "en fr"))
	h.update(0) // An outage is no change of model.
	h.serve(model("careful", "en de"), model("quick", "en de"))
	h.update(1)
	h.expectTree("de", files{"a": "one"})
}

func TestAPivotIsRememberedByBothItsModels(t *testing.T) {
	h := newHarness(t, plainJob+", source: fr", files{"en/a": "Un"})
	h.serve(model("first", "fr en"), model("quick", "en de"))
	h.update(1)
	h.write(files{"en/b": "Un"})
	h.update(1)
	h.expectWork("Un", "fr: UN")
	h.serve(model("first", "fr en"), model("careful", "en de"))
	h.update(2)
	h.expectTree("de", files{"a": "fr: un", "b": "fr: un"})
}
