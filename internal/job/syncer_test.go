package job

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/internal/textfile"
	"github.com/tarry/tarry/server"
)

func TestAJobMirrorsAFolderAndKeepsItsLayout(t *testing.T) {
	h := newHarness(t, strings.Replace(plainJob, "[de]", "[de, fr], exclude: ['*.png', drafts]", 1), files{
		"en/a.txt": "\ufeff  One! Two!\r\n\r\n42\r\n", "en/sub/b": "\xff\xfeO\x00n\x00e\x00!\x00", "en/empty": "",
		"en/.git/x": "Hidden", "en/p.png": "\x89", "en/drafts/d": "Draft",
	})
	h.update(6)
	for _, target := range []string{"de", "fr"} {
		h.expectTree(target, files{"a.txt": "  ONE! TWO!\r\n\r\n42\r\n", "sub/b": "ONE!", "empty": ""})
	}
	h.expectWork("One!", "One!", "Two!", "Two!")
}

func TestOneEditedSentenceInAThousandFilesCostsOne(t *testing.T) {
	input := make(files)
	for i := range 1000 {
		input[fmt.Sprintf("en/%d/%d", i%10, i)] = fmt.Sprintf("Shared! File %d! The end.", i)
	}
	h := newHarness(t, plainJob, input, server.Config{CacheBytes: -1, MaxQueued: 900})
	h.update(1000)
	if n := len(h.work()); n != 1002 {
		t.Errorf("the first run cost %d sentences", n)
	}
	h.restart()
	h.write(files{"en/7/7": "Shared! Edit 7! The end."})
	h.update(1)
	h.expectWork("Edit 7!")
}

func TestARunWithNothingToDoReadsAndRewritesNothing(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One"})
	then := time.Now().Add(-time.Hour)
	must(0, os.Chtimes(h.path("en/a"), then, then))
	h.update(1)
	output := must(os.Stat(h.path("de/a")))

	// Whoever read either file now would notice.
	h.write(files{"en/a": "Two", "de/a": "???"})
	must(0, os.Chtimes(h.path("en/a"), then, then))
	must(0, os.Chtimes(h.path("de/a"), then, output.ModTime()))
	h.update(0)
	h.expectWork("One")

	// But a file is always read before it is replaced.
	h.write(files{"en/a": "Three"})
	h.update(0, "de/a", "edited")

	// A file that is only touched stays as it is.
	h.write(files{"en/a": "One", "de/a": "ONE"})
	h.update(0)
	if !os.SameFile(output, must(os.Stat(h.path("de/a")))) {
		t.Error("the output was replaced")
	}
	h.expectWork()
}

func TestAFileThatWasReadAsItWasWrittenIsReadAgain(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One"})
	now := time.Now().Truncate(time.Second).Add(time.Second) // as a coarse file system would have it
	must(0, os.Chtimes(h.path("en/a"), now, now))
	if source := must(readSource(t.Context(), h.path("en/a"), textfile.Options{})); source.fingerprint.matches(must(os.Stat(h.path("en/a")))) {
		t.Error("its fingerprint is trusted")
	}
}

func TestFullPassesEveryCacheAndIncrementalKeepsItsWork(t *testing.T) {
	h := newHarness(t, plainJob+", schedules: [{mode: full, every: 1w, model: careful}]", files{"en/a": "One! Two!"}, server.Config{})
	h.update(1)
	h.run(full, false)
	if run := h.run(full, false); run.GetSentencesTranslated() != 2 || run.GetFilesWritten() != 0 || run.GetModel() != "careful" {
		t.Errorf("run = %v", run)
	}
	h.expectWork("One!", "One!", "One!", "Two!", "Two!", "Two!")

	h.write(files{"en/a": "One! Three!", "en/b": "Two!"})
	h.update(2)
	h.expectTree("de", files{"a": "one! THREE!", "b": "two!"})
	h.expectWork("Three!")
}

func TestABadFileIsReportedAndTheRestGoOn(t *testing.T) {
	h := newHarness(t, plainJob, files{
		"en/good": "Fine!\nI doubt it.", "en/latin1": "Ok\ncaf\xe9", "en/refused": "Kept!\n\nI refuse.",
		"en/long": strings.Repeat("a", 101), "en/largest": strings.Repeat(" ", textfile.MaxDocumentBytes), "en/huge": strings.Repeat(" ", textfile.MaxDocumentBytes+1),
		"en/blocked/a": "", "de/blocked": "a file",
	}, server.Config{CacheBytes: -1, MaxTextBytes: 100})
	must(0, os.Symlink("nowhere", h.path("en/broken")))
	run := h.update(2, "en/latin1", "line 2: not UTF-8", "en/refused", "line 3, into de", "en/long", "the limit is 100",
		"en/huge", "more than 16 MiB", "en/broken", "no such file", "de/blocked/a", "not a directory")
	if w := run.GetWarnings(); len(w) != 1 || w[0].GetMessage() != "line 2, into de: doubtful" {
		t.Errorf("warnings = %v", w)
	}
	h.work()

	h.write(files{"en/refused": "Kept!\n\nI agree."})
	h.run(incremental, false)
	h.expectWork("I agree.")
}

func TestAFaultThatConcernsAllFilesFailsTheRunAndDeletesNothing(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One"})
	h.update(1)
	must(0, os.Rename(h.path("en"), h.path("unmounted")))
	for job, want := range map[string]string{
		plainJob: "the input: ",
		"input: unmounted, output: ja, targets: [ja], overlap: prefer-old":   "nothing translates into ja",
		"input: unmounted, output: link, targets: [de], overlap: prefer-old": "is the input",
	} {
		_ = os.Symlink("unmounted", h.path("link"))
		h.configure(job)
		h.restart()
		if run := h.run(incremental, true); run.GetState() != failed || !strings.Contains(run.GetReason(), want) {
			t.Errorf("run = %v, want %q", run, want)
		}
	}
	h.expectTree("de", files{"a": "ONE"})
	h.expectTree("unmounted", files{"a": "One"})
}

func TestOnlyFilesThatTheJobWroteAreReplacedOrDeleted(t *testing.T) {
	h := newHarness(t, plainJob, files{
		"en/foreign": "A", "en/edited": "B", "en/lost": "C", "en/sub/gone": "D", "en/gone-edited": "E",
		"de/foreign": "mine", "de/extra": "mine",
	})
	h.update(4, "de/foreign", "did not write")
	h.expectWork("B", "C", "D", "E")

	h.write(files{"de/edited": "mine", "en/edited": "F", "de/gone-edited": "mine"})
	for _, name := range []string{"de/lost", "en/sub", "en/gone-edited"} {
		must(0, os.RemoveAll(h.path(name)))
	}
	run := h.update(1, "de/foreign", "did not write", "de/edited", "edited since", "de/gone-edited", "edited since")
	h.expectTree("de", files{"foreign": "mine", "edited": "mine", "gone-edited": "mine", "extra": "mine", "lost": "C"})
	if _, err := os.Stat(h.path("de/sub")); err == nil || run.GetFilesDeleted() != 1 {
		t.Errorf("the empty folder is there, or not one file was deleted: %v", run)
	}
	h.expectWork()

	h.run(incremental, true)
	h.expectTree("de", files{"foreign": "A", "edited": "F", "extra": "mine", "lost": "C"})
	h.update(0)
}

func TestForceRecoversFromLostStateButFollowsNoLink(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One", "en/link": "Two", "de/a": "ONE", "precious": "mine"})
	must(0, os.Symlink("../precious", h.path("de/link")))
	h.run(incremental, true)
	h.update(0, "de/link", "not a regular file")
	h.expectTree("de", files{"a": "ONE", "link": "mine"})
}

func TestNoOutputOrStateIsReadAsInput(t *testing.T) {
	const inside = "input: ., output: 'out/{target}', targets: [%s], overlap: prefer-old, exclude: tarry.yaml"
	h := newHarness(t, fmt.Sprintf(inside, "de, fr"), files{"a": "One"})
	h.update(2)
	h.update(0)
	h.configure(fmt.Sprintf(inside, "de"))
	h.restart()
	h.update(0)
	h.configure(strings.Replace(fmt.Sprintf(inside, "de"), "out/", "new/", 1))
	h.restart()
	h.update(1)
	h.expectTree("out", files{"de/a": "ONE", "fr/a": "ONE"})
}

func TestAnEditWhileTheEngineWorksIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, plainJob, files{"en/a": "Old"})
		h.update(1)
		h.write(files{"en/a": "A slow one"})
		h.start(incremental)
		synctest.Wait()
		h.write(files{"de/a": "mine"})
		time.Sleep(8 * time.Hour)
		h.expectTree("de", files{"a": "mine"})
		if run := h.history()[1]; run.GetProblemCount() != 1 {
			t.Errorf("run = %v", run)
		}
	})
}

func TestARunNeverReplacesALaterRunsOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, strings.Replace(plainJob, "prefer-old", "parallel, limit: 2", 1), files{"en/a": "The slow old text", "en/b": "Also slow"})
		h.start(full)
		synctest.Wait()
		h.write(files{"en/a": "New"})
		must(0, os.Remove(h.path("en/b")))
		h.update(1)
		time.Sleep(8 * time.Hour)
		h.expectTree("de", files{"a": "NEW"})
		if run := h.history()[0]; run.GetState() != completed || run.GetProblemCount() != 0 {
			t.Errorf("run = %v", run)
		}
	})
}

func TestACancelledRunKeepsWhatItFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, plainJob, files{"en/a": "Quick", "en/b": "Half! Too slow."})
		h.start(full)
		synctest.Wait()
		h.restart()
		h.expectTree("de", files{"a": "QUICK"})
		h.work()

		h.write(files{"en/b": "Half! Done."})
		h.update(1)
		h.expectWork("Done.")
		h.run(full, false)
		h.expectWork("Quick", "Half!", "Done.")
		if run := h.history()[0]; run.GetState() != cancelled || run.GetReason() != errStopping.Error() {
			t.Errorf("run = %v", run)
		}
	})
}

func TestAnInputThatHasLostAllItsFilesDeletesNothingUnlessForced(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One", "en/b": "Two"})
	h.update(2)
	must(0, os.Rename(h.path("en"), h.path("unmounted")))
	must(0, os.Mkdir(h.path("en"), 0o700))
	if run := h.run(incremental, false); run.GetState() != failed || !strings.Contains(run.GetReason(), "--force") {
		t.Errorf("run = %v", run)
	}
	h.expectTree("de", files{"a": "ONE", "b": "TWO"})
	h.run(incremental, true)
	h.expectTree("de", nil)
}

func TestNotEvenForceWritesThroughALinkToTheInput(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/one/a": "One", "en/two/a": "Two", "de/b": "Three"})
	must(0, os.Symlink("../en/two", h.path("de/one")))
	must(0, os.Symlink("../de/b", h.path("en/b")))
	if run := h.run(incremental, true); run.GetProblemCount() != 2 {
		t.Errorf("run = %v", run)
	}
	h.expectTree("en", files{"one/a": "One", "two/a": "Two", "b": "Three"})
}

func TestALaterRunThatChangesNothingLeavesAFileToAFullRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := strings.Replace(plainJob, "prefer-old", "parallel, limit: 2, schedules: {mode: full, every: 1w, model: careful}", 1)
		h := newHarness(t, job, files{"en/a": "A tardy one"})
		h.update(1)
		h.start(full)
		synctest.Wait()
		must(0, os.Chtimes(h.path("en/a"), time.Time{}, time.Unix(1, 0)))
		h.update(0)
		time.Sleep(time.Hour)
		h.expectTree("de", files{"a": "a tardy one"})
	})
}

func TestALargeFileWithAFailingSentenceIsNotTranslatedAgain(t *testing.T) {
	var large strings.Builder
	for i := range maxUnusedEntries + 1 {
		fmt.Fprintf(&large, "Line %d\n", i)
	}
	h := newHarness(t, plainJob, files{"en/a": large.String() + "I refuse"})
	h.update(0, "en/a", "refused")
	h.work()
	h.expectFailure("the engine failed on 1 sentence")
	h.expectWork("I refuse")
}
