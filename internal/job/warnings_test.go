package job

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/warning"
)

// backdate makes files old enough for a run to trust their modification times.
func (h *harness) backdate(names ...string) {
	then := time.Now().Add(-time.Hour)
	for _, name := range names {
		must(0, os.Chtimes(h.path(name), then, then))
	}
}

// expectWarnings takes each of a run's warnings, in order, as "a: line 1, into de: omission".
func expectWarnings(t *testing.T, run *tarryv1.Run, want ...string) {
	t.Helper()
	var got []string
	for _, w := range run.GetWarnings() {
		where, _, _ := strings.Cut(w.GetMessage(), ": ")
		got = append(got, fmt.Sprintf("%s: %s: %s", filepath.Base(w.GetPath()), where, warning.Name(w.GetWarningCode())))
	}
	if !slices.Equal(got, want) || int(run.GetWarningCount()) != len(want) {
		t.Errorf("the run counts %d warnings and lists %q, want %q", run.GetWarningCount(), got, want)
	}
}

func TestAnUntranslatedSentenceIsAskedForUntilItIsTranslated(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One!\nI mumble."})
	h.backdate("en/a")
	expectWarnings(t, h.update(1), "a: line 2, into de: untranslated")
	h.expectTree("de", files{"a": "ONE!\nI mumble."})
	h.work()

	h.restart()
	expectWarnings(t, h.update(0), "a: line 2, into de: untranslated")
	if work := slices.Compact(h.work()); !slices.Equal(work, []string{"I mumble."}) {
		t.Errorf("the engine was given %q", work)
	}

	h.engine.hasRecovered.Store(true)
	expectWarnings(t, h.update(1))
	h.expectTree("de", files{"a": "ONE!\nI MUMBLE."})
	h.expectWork("I mumble.")

	h.write(files{"en/b": "I mumble."})
	expectWarnings(t, h.update(1))
	h.expectWork()
}

func TestSwappedVariablesAreWarnedOfOnlyInTheFileThatCannotTakeThem(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a.json": `"We swap %s for %d today"`, "en/b.json": `"We swap {a} for {b} today"`})
	expectWarnings(t, h.update(2), "a.json: line 1, into de: untranslated")
	h.expectTree("de", files{"a.json": `"We swap %s for %d today"`, "b.json": `"TODAY {b} FOR {a} SWAP WE"`})
}

func TestAStoredUntranslatedSentenceServesOnlyItsOwnRun(t *testing.T) {
	s := must(openStore(filepath.Join(t.TempDir(), "docs.db")))
	defer s.db.close()
	key, r := keyOf("en", "de", "One"), &route{model: "m", origin: origin{Models: []string{"m"}}}
	entry := memoryEntry{key: key, Run: 1, Models: []string{"m"}, Text: "One", Warnings: []storedWarning{{Code: warning.Untranslated}}}
	must(0, s.save([]memoryEntry{entry}, false, nil))
	for run, want := range map[uint64]bool{1: false, 2: true} {
		m := &memory{store: s, run: run, requested: make(map[sentenceKey]*translation)}
		if _, isNew, err := m.lookUp(key, "One", r); err != nil || isNew != want {
			t.Errorf("run %d: isNew = %v, %v", run, isNew, err)
		}
	}
}

func TestARememberedTranslationKeepsItsWarning(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "I doubt it."})
	h.backdate("en/a")
	expectWarnings(t, h.update(1), "a: line 1, into de: low_confidence")
	h.expectWork("I doubt it.")

	h.restart()
	h.write(files{"en/b": "42\nI doubt it.\nI doubt it."})
	expectWarnings(t, h.update(1),
		"b: line 2, into de: low_confidence", "b: line 3, into de: low_confidence", "a: line 1, into de: low_confidence")
	h.expectWork()

	must(0, os.Remove(h.path("en/a")))
	h.write(files{"en/b": "Fine!"})
	expectWarnings(t, h.update(1))
}

func TestOldWarningsAreCountedButDoNotCrowdOutNewOnes(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": strings.Repeat("I doubt it.\n", maxReported+1)})
	h.backdate("en/a")
	h.update(1)
	h.write(files{"en/b": "We doubt it."})
	run := h.update(1)
	if w := run.GetWarnings(); run.GetWarningCount() != maxReported+2 || len(w) != maxReported || w[0].GetPath() != h.path("en/b") {
		t.Errorf("run = %.500v", run)
	}
}

func TestAFileThatIsNotWrittenReportsItsWarningsOnceItIs(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "I doubt it.\nI refuse."})
	expectWarnings(t, h.update(0, "en/a", "refused"))
	h.write(files{"en/a": "I doubt it.\nI agree."})
	expectWarnings(t, h.update(1), "a: line 1, into de: low_confidence")
}

func TestARaisedPatienceIsNotRemembered(t *testing.T) {
	got := warningsOf(client.Reply{Warnings: []string{"raised", "short"}, WarningCodes: []warning.Code{warning.PatienceRaised, warning.Omission}})
	if want := []storedWarning{{Code: warning.Omission, Text: "short"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
