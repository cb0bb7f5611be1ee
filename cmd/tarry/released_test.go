package main

import (
	"archive/zip"
	"os"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// inReleasedJob moves the test to a copy of a job whose state, in format 1, a release wrote.
// testdata/make-job-state.sh says what the job has been through. Its translations begin with
// "Alt:" or "Ancien:", and its JSON files are what the release reported of it.
func inReleasedJob(t *testing.T) { inCopyOf(t, "testdata/job-state-1.zip") }

func inCopyOf(t *testing.T, zipFile string) {
	archive, err := zip.OpenReader(zipFile)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", archive); err != nil {
		t.Fatal(err)
	}
}

func decodeJSON(t *testing.T, data string, message proto.Message) {
	t.Helper()
	if err := protojson.Unmarshal([]byte(data), message); err != nil {
		t.Fatalf("%v in:\n%s", err, data)
	}
}

func readReleasedFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func replaceReleasedFile(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestReleasedJobStateKeepsItsHistoryAndPause(t *testing.T) {
	inReleasedJob(t)
	var history, wantHistory tarryv1.ListRunsResponse
	decodeJSON(t, jobs(t, "history", "docs", "--json").stdout, &history)
	decodeJSON(t, readReleasedFile(t, "history.json"), &wantHistory)
	if len(history.GetRuns()) != 4 || !proto.Equal(&history, &wantHistory) {
		t.Errorf("the history is\n%v\nwant\n%v", &history, &wantHistory)
	}

	var list, wantList tarryv1.ListJobsResponse
	decodeJSON(t, jobs(t, "list", "--json").stdout, &list)
	decodeJSON(t, readReleasedFile(t, "list.json"), &wantList)
	job, want := list.GetJobs()[0], wantList.GetJobs()[0]
	if !job.GetPaused() || !proto.Equal(job.GetLast(), want.GetLast()) {
		t.Errorf("the job is\n%v\nwant\n%v", job, want)
	}
}

func TestReleasedJobStateKeepsItsDurations(t *testing.T) {
	inReleasedJob(t)
	tarry(t, "", "check", "--config=tarry.yaml").expect(t, 0, "tarry.yaml is valid, with 1 job.\n")
	// Without the measured durations, the configuration's estimate of 7 hours counts.
	tarry(t, "", "check", "--config=tarry.yaml", "--state-dir=none").expectOutput(t, 0, "its full runs never complete")
}

func TestReleasedJobStateKeepsTheStartOfItsSchedule(t *testing.T) {
	inReleasedJob(t)
	var before, after tarryv1.ListJobsResponse
	decodeJSON(t, readReleasedFile(t, "scheduled.json"), &before)
	const interval = 3 * time.Hour
	first := before.GetJobs()[0].GetNextTrigger().AsTime()
	if start := first.Add(-interval); time.Now().Before(start) {
		t.Skipf("the clock is before %v, and a server resets a schedule that starts in the future", start)
	}

	address, _ := startServe(t, "--config=tarry.yaml", uppercaseEngine())
	jobs(t, "resume", "docs", "--server", address).expectOutput(t, 0)
	decodeJSON(t, jobs(t, "list", "--json", "--server", address).stdout, &after)

	next := after.GetJobs()[0].GetNextTrigger()
	if next == nil || next.AsTime().Sub(first)%interval != 0 {
		t.Errorf("the next trigger is %v, want a multiple of %v from %v", next, interval, first)
	}
}

func TestReleasedJobStateKeepsItsTranslationsAndOutputs(t *testing.T) {
	inReleasedJob(t)
	// The Markdown gains the anchors that the release did not write.
	jobs(t, "run", "docs", uppercaseEngine()).expectOutput(t, 0, "Run 5 of docs completed", "2 of 6 files written", " 0 sentences translated")
	expectParts(t, readReleasedFile(t, "fr/guide/setup.md"), `id="setup"`)

	// Only the new sentence is translated, and the job replaces and deletes its own outputs.
	replaceReleasedFile(t, "en/hello.txt", "The café opens at 9:30. This is new. Good morning.\n")
	replaceReleasedFile(t, "en/copy.md", readReleasedFile(t, "en/guide/setup.md"))
	if err := os.Rename("en/bye.html", "en/moved.html"); err != nil {
		t.Fatal(err)
	}
	jobs(t, "run", "docs", uppercaseEngine()).expectOutput(t, 0, "6 of 8 files written, 2 deleted and 2 sentences translated")
	expectFile(t, "de/hello.txt", "Alt: The café opens at 9:30. THIS IS NEW. Alt: Good morning.\n")
	expectFile(t, "fr/hello.txt", "Ancien: The café opens at 9:30. THIS IS NEW. Ancien: Good morning.\n")
	expectFile(t, "de/copy.md", "# Alt: Setup\n\n<span id=\"setup\"></span>\n\nAlt: Run `make` and read [the manual](https://example.com/manual).\n")
	expectFile(t, "fr/moved.html", "<p>Ancien: See you <b>soon</b>.</p>\n")
}

func TestReleasedJobStateNoticesAnEditedOutput(t *testing.T) {
	inReleasedJob(t)
	replaceReleasedFile(t, "de/hello.txt", "Guten Morgen.\n")
	replaceReleasedFile(t, "en/hello.txt", "Good evening.\n")
	jobs(t, "run", "docs", uppercaseEngine()).expectOutput(t, 1, "3 of 6 files written", "de/hello.txt", "edited")
	expectFile(t, "de/hello.txt", "Guten Morgen.\n")
	expectFile(t, "fr/hello.txt", "GOOD EVENING.\n")
}

// testdata/make-job-state-2.sh says what the job has been through.
func TestJobStateOfFormat2KeepsItsCorrectionsTermsAndWarnings(t *testing.T) {
	inCopyOf(t, "testdata/job-state-2.zip")
	var history, wantHistory tarryv1.ListRunsResponse
	decodeJSON(t, jobs(t, "history", "docs", "--json").stdout, &history)
	decodeJSON(t, readReleasedFile(t, "history.json"), &wantHistory)
	if len(history.GetRuns()) != 2 || !proto.Equal(&history, &wantHistory) {
		t.Errorf("the history is\n%v\nwant\n%v", &history, &wantHistory)
	}
	jobs(t, "memory", "export", "docs").expectOutput(t, 0, "exported 6 translations, with 2 corrections")

	// Since the input changes too, only the stored text can tell what the edit corrects.
	replaceInFile(t, "de/hello.txt", "Alt: Good morning.", "Guten Morgen.")
	replaceInFile(t, "en/hello.txt", "Good morning.", "This is new. Good morning.")
	jobs(t, "run", "docs", uppercaseEngine()).expectOutput(t, 0, "1 sentence translated", "learned 1 correction", "[low_confidence]")
	expectFile(t, "de/hello.txt", "THIS IS NEW. Guten Morgen. Gute Nacht. Alt: Our Warteschlange is short. Alt: Perhaps it rains.\n")

	jobs(t, "run", "docs", uppercaseEngine(), "--mode=full").expectOutput(t, 0, "4 sentences translated")
	expectFile(t, "de/guide.md", "READ [THE MANUAL](https://example.com/manual) FIRST.\n\nBis **bald**.\n")
}
