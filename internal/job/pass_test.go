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
	s := newSite(t, strings.Replace(plainJob, "[de]", "[de, fr], exclude: ['*.png', drafts]", 1), files{
		"en/a.txt": "\ufeff  One! Two!\r\n\r\n42\r\n", "en/sub/b": "\xff\xfeO\x00n\x00e\x00!\x00", "en/empty": "",
		"en/.git/x": "Hidden", "en/p.png": "\x89", "en/drafts/d": "Draft",
	})
	s.update(6)
	for _, target := range []string{"de", "fr"} {
		s.expectTree(target, files{"a.txt": "  ONE! TWO!\r\n\r\n42\r\n", "sub/b": "ONE!", "empty": ""})
	}
	s.expectWork("One!", "One!", "Two!", "Two!")
}

func TestOneEditedSentenceInAThousandFilesCostsOne(t *testing.T) {
	input := make(files)
	for i := range 1000 {
		input[fmt.Sprintf("en/%d/%d", i%10, i)] = fmt.Sprintf("Shared! File %d! The end.", i)
	}
	s := newSite(t, plainJob, input, server.Config{CacheBytes: -1, MaxQueued: 900})
	s.update(1000)
	if n := len(s.work()); n != 1002 {
		t.Errorf("the first run cost %d sentences", n)
	}
	s.restart()
	s.write(files{"en/7/7": "Shared! Edit 7! The end."})
	s.update(1)
	s.expectWork("Edit 7!")
}

func TestARunWithNothingToDoReadsAndRewritesNothing(t *testing.T) {
	s := newSite(t, plainJob, files{"en/a": "One"})
	then := time.Now().Add(-time.Hour)
	must(0, os.Chtimes(s.path("en/a"), then, then))
	s.update(1)
	output := must(os.Stat(s.path("de/a")))

	// Whoever read either file now would notice.
	s.write(files{"en/a": "Two", "de/a": "???"})
	must(0, os.Chtimes(s.path("en/a"), then, then))
	must(0, os.Chtimes(s.path("de/a"), then, output.ModTime()))
	s.update(0)
	s.expectWork("One")

	// But a file is always read before it is replaced.
	s.write(files{"en/a": "Three"})
	s.update(0, "de/a", "edited")

	// A file that is only touched stays as it is.
	s.write(files{"en/a": "One", "de/a": "ONE"})
	s.update(0)
	if !os.SameFile(output, must(os.Stat(s.path("de/a")))) {
		t.Error("the output was replaced")
	}
	s.expectWork()
}

func TestAFileThatWasReadAsItWasWrittenIsReadAgain(t *testing.T) {
	s := newSite(t, plainJob, files{"en/a": "One"})
	now := time.Now().Truncate(time.Second).Add(time.Second) // as a coarse file system would have it
	must(0, os.Chtimes(s.path("en/a"), now, now))
	if source := must(readSource(s.path("en/a"), textfile.Options{})); source.stamp.fits(must(os.Stat(s.path("en/a")))) {
		t.Error("its stamp is trusted")
	}
}

func TestFullPassesEveryCacheAndIncrementalKeepsItsWork(t *testing.T) {
	s := newSite(t, plainJob+", schedules: [{mode: full, every: 1w, model: careful}]", files{"en/a": "One! Two!"}, server.Config{})
	s.update(1)
	s.run(full, false)
	if run := s.run(full, false); run.GetSentencesTranslated() != 2 || run.GetFilesWritten() != 0 || run.GetModel() != "careful" {
		t.Errorf("run = %v", run)
	}
	s.expectWork("One!", "One!", "One!", "Two!", "Two!", "Two!")

	s.write(files{"en/a": "One! Three!", "en/b": "Two!"})
	s.update(2)
	s.expectTree("de", files{"a": "one! THREE!", "b": "two!"})
	s.expectWork("Three!")
}

func TestABadFileIsReportedAndTheRestGoOn(t *testing.T) {
	s := newSite(t, plainJob, files{
		"en/good": "Fine!\nI doubt it.", "en/latin1": "Ok\ncaf\xe9", "en/refused": "Kept!\n\nI refuse.",
		"en/long": strings.Repeat("a", 101), "en/largest": strings.Repeat(" ", maxFileBytes), "en/huge": strings.Repeat(" ", maxFileBytes+1),
		"en/blocked/a": "", "de/blocked": "a file",
	}, server.Config{CacheBytes: -1, MaxTextBytes: 100})
	must(0, os.Symlink("nowhere", s.path("en/broken")))
	run := s.update(2, "en/latin1", "line 2: not UTF-8", "en/refused", "line 3, into de", "en/long", "the limit is 100",
		"en/huge", "the limit is 16777216", "en/broken", "no such file", "de/blocked/a", "not a directory")
	if w := run.GetWarnings(); len(w) != 1 || w[0].GetMessage() != "line 2, into de: doubtful" {
		t.Errorf("warnings = %v", w)
	}
	s.work()

	s.write(files{"en/refused": "Kept!\n\nI agree."})
	s.run(incremental, false)
	s.expectWork("I agree.")
}

func TestAFaultThatConcernsAllFilesFailsTheRunAndDeletesNothing(t *testing.T) {
	s := newSite(t, plainJob, files{"en/a": "One"})
	s.update(1)
	must(0, os.Rename(s.path("en"), s.path("unmounted")))
	for job, want := range map[string]string{
		plainJob: "the input: ",
		"input: unmounted, output: ja, targets: [ja], overlap: prefer-old":   "nothing translates into ja",
		"input: unmounted, output: link, targets: [de], overlap: prefer-old": "is the input",
	} {
		_ = os.Symlink("unmounted", s.path("link"))
		s.configure(job)
		s.restart()
		if run := s.run(incremental, true); run.GetState() != failed || !strings.Contains(run.GetReason(), want) {
			t.Errorf("run = %v, want %q", run, want)
		}
	}
	s.expectTree("de", files{"a": "ONE"})
	s.expectTree("unmounted", files{"a": "One"})
}

func TestOnlyFilesThatTheJobWroteAreReplacedOrDeleted(t *testing.T) {
	s := newSite(t, plainJob, files{
		"en/foreign": "A", "en/edited": "B", "en/lost": "C", "en/sub/gone": "D", "en/gone-edited": "E",
		"de/foreign": "mine", "de/extra": "mine",
	})
	s.update(4, "de/foreign", "did not write")
	s.expectWork("B", "C", "D", "E")

	s.write(files{"de/edited": "mine", "en/edited": "F", "de/gone-edited": "mine"})
	for _, name := range []string{"de/lost", "en/sub", "en/gone-edited"} {
		must(0, os.RemoveAll(s.path(name)))
	}
	run := s.update(1, "de/foreign", "did not write", "de/edited", "edited since", "de/gone-edited", "edited since")
	s.expectTree("de", files{"foreign": "mine", "edited": "mine", "gone-edited": "mine", "extra": "mine", "lost": "C"})
	if _, err := os.Stat(s.path("de/sub")); err == nil || run.GetFilesDeleted() != 1 {
		t.Errorf("the empty folder is there, or not one file was deleted: %v", run)
	}
	s.expectWork()

	s.run(incremental, true)
	s.expectTree("de", files{"foreign": "A", "edited": "F", "extra": "mine", "lost": "C"})
	s.update(0)
}

func TestForceRecoversFromLostStateButFollowsNoLink(t *testing.T) {
	s := newSite(t, plainJob, files{"en/a": "One", "en/link": "Two", "de/a": "ONE", "precious": "mine"})
	must(0, os.Symlink("../precious", s.path("de/link")))
	s.run(incremental, true)
	s.update(0, "de/link", "not a regular file")
	s.expectTree("de", files{"a": "ONE", "link": "mine"})
}

func TestNoOutputOrStateIsReadAsInput(t *testing.T) {
	const inside = "input: ., output: 'out/{target}', targets: [%s], overlap: prefer-old, exclude: tarry.yaml"
	s := newSite(t, fmt.Sprintf(inside, "de, fr"), files{"a": "One"})
	s.update(2)
	s.update(0)
	s.configure(fmt.Sprintf(inside, "de"))
	s.restart()
	s.update(0)
	s.configure(strings.Replace(fmt.Sprintf(inside, "de"), "out/", "new/", 1))
	s.restart()
	s.update(1)
	s.expectTree("out", files{"de/a": "ONE", "fr/a": "ONE"})
}

func TestAnEditWhileTheEngineWorksIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, plainJob, files{"en/a": "Old"})
		s.update(1)
		s.write(files{"en/a": "A slow one"})
		s.start(incremental)
		synctest.Wait()
		s.write(files{"de/a": "mine"})
		time.Sleep(8 * time.Hour)
		s.expectTree("de", files{"a": "mine"})
		if run := s.history()[1]; run.GetProblemCount() != 1 {
			t.Errorf("run = %v", run)
		}
	})
}

func TestARunNeverReplacesALaterRunsOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, strings.Replace(plainJob, "prefer-old", "parallel, limit: 2", 1), files{"en/a": "The slow old text", "en/b": "Also slow"})
		s.start(full)
		synctest.Wait()
		s.write(files{"en/a": "New"})
		must(0, os.Remove(s.path("en/b")))
		s.update(1)
		time.Sleep(8 * time.Hour)
		s.expectTree("de", files{"a": "NEW"})
		if run := s.history()[0]; run.GetState() != completed || run.GetProblemCount() != 0 {
			t.Errorf("run = %v", run)
		}
	})
}

func TestACancelledRunKeepsWhatItFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, plainJob, files{"en/a": "Quick", "en/b": "Half! Too slow."})
		s.start(full)
		synctest.Wait()
		s.restart()
		s.expectTree("de", files{"a": "QUICK"})
		s.work()

		s.write(files{"en/b": "Half! Done."})
		s.update(1)
		s.expectWork("Done.")
		s.run(full, false)
		s.expectWork("Quick", "Half!", "Done.")
		if run := s.history()[0]; run.GetState() != cancelled || run.GetReason() != errStopping.Error() {
			t.Errorf("run = %v", run)
		}
	})
}

func TestAnInputThatHasLostAllItsFilesDeletesNothingUnlessForced(t *testing.T) {
	s := newSite(t, plainJob, files{"en/a": "One", "en/b": "Two"})
	s.update(2)
	must(0, os.Rename(s.path("en"), s.path("unmounted")))
	must(0, os.Mkdir(s.path("en"), 0o700))
	if run := s.run(incremental, false); run.GetState() != failed || !strings.Contains(run.GetReason(), "--force") {
		t.Errorf("run = %v", run)
	}
	s.expectTree("de", files{"a": "ONE", "b": "TWO"})
	s.run(incremental, true)
	s.expectTree("de", nil)
}

func TestNotEvenForceWritesThroughALinkToTheInput(t *testing.T) {
	s := newSite(t, plainJob, files{"en/one/a": "One", "en/two/a": "Two", "de/b": "Three"})
	must(0, os.Symlink("../en/two", s.path("de/one")))
	must(0, os.Symlink("../de/b", s.path("en/b")))
	if run := s.run(incremental, true); run.GetProblemCount() != 2 {
		t.Errorf("run = %v", run)
	}
	s.expectTree("en", files{"one/a": "One", "two/a": "Two", "b": "Three"})
}

func TestALaterRunThatChangesNothingLeavesAFileToAFullRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := strings.Replace(plainJob, "prefer-old", "parallel, limit: 2, schedules: {mode: full, every: 1w, model: careful}", 1)
		s := newSite(t, job, files{"en/a": "A slow one"})
		s.update(1)
		s.start(full)
		synctest.Wait()
		must(0, os.Chtimes(s.path("en/a"), time.Time{}, time.Unix(1, 0)))
		s.update(0)
		time.Sleep(8 * time.Hour)
		s.expectTree("de", files{"a": "a slow one"})
	})
}

func TestALargeFileWithAFailingSentenceIsNotTranslatedAgain(t *testing.T) {
	var large strings.Builder
	for i := range spareMemos + 1 {
		fmt.Fprintf(&large, "Line %d\n", i)
	}
	s := newSite(t, plainJob, files{"en/a": large.String() + "I refuse"})
	s.update(0, "en/a", "refused")
	s.work()
	s.update(0, "en/a", "refused")
	s.expectWork("I refuse")
}
