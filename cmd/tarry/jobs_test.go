package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
)

func jobYAML(policy, schedules string) string {
	return fmt.Sprintf("jobs:\n  - {name: docs, input: en, output: '{target}', targets: [de], overlap: %s, schedules: [%s]}\n", policy, schedules)
}

func jobs(t *testing.T, args ...string) outcome {
	t.Helper()
	return tarry(t, "", append([]string{"jobs", "--config=tarry.yaml"}, args...)...)
}

// expectOutput checks the status, and that each part is in stdout or stderr.
func (o outcome) expectOutput(t *testing.T, status int, parts ...string) {
	t.Helper()
	if o.status != status {
		t.Errorf("status %d, want %d: %+v", o.status, status, o)
	}
	expectParts(t, o.stdout+o.stderr, parts...)
}

func TestJobsWorkWithNoServer(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": jobYAML("prefer-old", ""), "en/a": "One", "en/b": "Two", "de/b": "mine"})
	jobs(t, "run", "docs", uppercaseEngine()).expectOutput(t, 1, "inside this command", "1 of 2 files written", "de/b: the job did not write this file", "--force")
	expectFile(t, "de/b", "mine")
	jobs(t, "run", "docs", uppercaseEngine(), "--force", "--mode=full").expectOutput(t, 0, "Run 2 of docs completed", "2 sentences translated")
	expectFile(t, "de/b", "TWO")

	jobs(t, "pause", "docs").expectOutput(t, 0, "paused")
	jobs(t, "list").expectOutput(t, 0, "docs  de       prefer-old  paused", "completed")
	jobs(t, "resume", "docs").expectOutput(t, 0, "idle")
	jobs(t, "history", "docs").expectOutput(t, 0, "2    full         manual", "1 problem, the first with")
	jobs(t, "cancel", "docs").expectOutput(t, 0, "No such run")
	jobs(t, "run", "other").expectOutput(t, 1, `tarry: no job is called "other"; the configuration has docs`)
	jobs(t, "run").expectOutput(t, 1, "name one job")
}

func TestJobsWithNoServerNeedNoAPIKey(t *testing.T) {
	for _, keysFile := range []string{"keys.yaml", "missing.yaml"} {
		inFolder(t, map[string]string{
			"tarry.yaml": "api-keys: " + keysFile + "\n" + jobYAML("prefer-old", ""),
			"keys.yaml":  "- {name: a, key: a}",
			"en/a":       "One",
		})
		jobs(t, "run", "docs", uppercaseEngine()).expectOutput(t, 0, "inside this command")
		expectFile(t, "de/a", "ONE")
	}
}

func TestOfTwoServersOneRunsTheJobsAndBothTranslate(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": jobYAML("prefer-old", ""), "en/a": "One"})
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	first, server := startServe(t, "--config=tarry.yaml", engineFlag(fake.Command()))
	second, _ := startServe(t, "--config=tarry.yaml", uppercaseEngine())
	tarry(t, "Hi", "translate", "--to=de", "--server", second).expect(t, 0, "HI")
	jobs(t, "run", "docs", "--server", second).expectOutput(t, 1, "another process is running job docs")

	t.Setenv("TARRY_LISTEN", first) // While a server holds the state, the commands go to this address.
	done := make(chan outcome)
	go func() { done <- jobs(t, "run", "docs") }()
	fake.Batch()
	jobs(t, "list").expectOutput(t, 0, "running (0 of 1 files)")
	jobs(t, "run", "docs").expectOutput(t, 1, "Run 2 of docs dropped: run 1 was still running")
	jobs(t, "cancel", "docs").expectOutput(t, 0, "cancelled on request")
	(<-done).expectOutput(t, 1, "Run 1 of docs cancelled")

	_ = server.Process.Signal(syscall.SIGKILL)
	for !strings.Contains(jobs(t, "list", "--server", second).stdout, "idle") && !t.Failed() {
		server.exitStatus()
	}
	jobs(t, "run", "docs", "--server", second).expectOutput(t, 0, "Run 3 of docs completed")
	expectFile(t, "de/a", "ONE")
}

// Each round edits every file, and kills a run once a later share of them has been replaced.
func TestAfterSIGKILLEveryOutputIsWholeAndNoFinishedFileIsTranslatedAgain(t *testing.T) {
	const n = 200
	inFolder(t, map[string]string{"tarry.yaml": jobYAML("prefer-old", ""), "en/.keep": ""})
	text := func(round, i int) string { return strings.Repeat(fmt.Sprintf("Round %d file %d!\n", round, i), 100) }
	output := func(i int) string {
		content, _ := os.ReadFile(fmt.Sprintf("de/%03d", i))
		return string(content)
	}
	for round, killAt := range []int{0, 1, 50, 120, 199} {
		for i := range n {
			if err := os.WriteFile(fmt.Sprintf("en/%03d", i), []byte(text(round, i)), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cmd := command(t, "jobs", "run", "docs", "--config=tarry.yaml", uppercaseEngine())
		exited := make(chan struct{}, 1)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		go func() {
			_ = cmd.Wait()
			exited <- struct{}{}
		}()
		for output(killAt) != strings.ToUpper(text(round, killAt)) && len(exited) == 0 {
			time.Sleep(100 * time.Microsecond) // No event announces a rename, so this polls.
		}
		_ = cmd.Process.Kill()
		<-exited

		unfinished := 0
		for i := range n {
			if got := output(i); got != strings.ToUpper(text(round, i)) {
				unfinished++
				if got != strings.ToUpper(text(round-1, i)) && (round > 0 || got != "") {
					t.Fatalf("round %d: file %d holds %q", round, i, got)
				}
			}
		}
		out, response := jobs(t, "run", "docs", "--json", uppercaseEngine()), new(tarryv1.RunJobResponse)
		err := protojson.Unmarshal([]byte(out.stdout), response)
		left, _ := filepath.Glob("de/*")
		if run := response.GetRun(); err != nil || out.status != 0 || int(run.GetSentencesTranslated()) > unfinished || int(run.GetFilesWritten()) != unfinished || len(left) != n {
			t.Fatalf("round %d: with %d unfinished, %d files are there after %+v", round, unfinished, len(left), out)
		}
	}
}

func TestCheckAndServeRefuseAJobWithNoPolicyOrNoBound(t *testing.T) {
	inFolder(t, map[string]string{"none.yaml": strings.Replace(jobYAML("X", ""), "overlap: X, ", "", 1), "wait.yaml": jobYAML("wait", "")})
	for _, command := range [][]string{{"check"}, {"serve", "--listen=127.0.0.1:0", uppercaseEngine()}} {
		tarry(t, "", append(command, "--config=none.yaml")...).expect(t, 1, "", "none.yaml, line 2", "needs an overlap policy")
		tarry(t, "", append(command, "--config=wait.yaml")...).expect(t, 1, "", "needs max_waiting")
	}
}

func TestCheckAndServeWarnFromEstimatesUntilThereAreRealDurations(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": jobYAML("prefer-new", "{mode: full, every: 3h, takes: 7h}"), "en/a": "One"})
	const warning = "job docs: its full runs never complete"
	tarry(t, "", "check", "--config=tarry.yaml").expectOutput(t, 0, "warning: "+warning)
	address, server := startServe(t, "--config=tarry.yaml", uppercaseEngine())
	expectParts(t, server.startUpLog, warning)

	jobs(t, "run", "docs", "--mode=full", "--server", address).expectOutput(t, 0)
	tarry(t, "", "check", "--config=tarry.yaml").expect(t, 0, "tarry.yaml is valid, with 1 job.\n")
}

func TestADamagedStateStopsItsJobAndNotTheServer(t *testing.T) {
	other := "  - {name: other, input: en, output: other, targets: [de], overlap: prefer-old}\n"
	inFolder(t, map[string]string{"tarry.yaml": jobYAML("prefer-old", "") + other, "en/a": "One"})
	jobs(t, "run", "docs", uppercaseEngine()).expectOutput(t, 0)
	const state, damaged = ".tarry-state/docs.db", "docs.db is damaged"
	if err := os.Truncate(state, 8<<10); err != nil {
		t.Fatal(err)
	}
	cut, _ := os.ReadFile(state)
	jobs(t, "run", "docs", "--force", uppercaseEngine()).expectOutput(t, 1, damaged, "restore it from a backup")
	jobs(t, "list").expectOutput(t, 0, "docs cannot run: ", damaged, "idle")

	address, server := startServe(t, "--config=tarry.yaml", "--http=127.0.0.1:0", uppercaseEngine())
	expectParts(t, server.startUpLog, damaged)
	for _, path := range []string{"/v1/jobs", "/v1/jobs/docs/runs"} {
		if reply := fetch("GET", server.url+path, ""); !strings.Contains(reply, "its state cannot be used") || strings.Contains(reply, "docs.db") {
			t.Errorf("%s must give the cause and name no file: %s", path, reply)
		}
	}
	tarry(t, "Hi", "translate", "--to=de", "--server", address).expect(t, 0, "HI")
	jobs(t, "run", "other", "--server", address).expectOutput(t, 0)
	jobs(t, "run", "docs", "--server", address).expectOutput(t, 1, damaged)
	_ = server.Process.Signal(syscall.SIGTERM)
	server.exitStatus()
	expectFile(t, state, string(cut))

	// The remedy works.
	if err := os.Rename(state, "damaged.db"); err != nil {
		t.Fatal(err)
	}
	jobs(t, "run", "docs", "--force", uppercaseEngine()).expectOutput(t, 0, "Run 1 of docs completed")
}
