package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/enginetest"
)

func TestTranslateWritesManyLinesInInputOrder(t *testing.T) {
	var input strings.Builder
	for i := range 10_000 { // That is more than it reads ahead.
		fmt.Fprintf(&input, " Line %d.%s\r\n\n", i, strings.Repeat(" More!", i%3))
	}
	input.WriteString("no line end")
	tarry(t, input.String(), "translate", "--to=de", uppercaseEngine()).expect(t, 0, strings.ToUpper(input.String()), "inside this command")
}

func TestTranslateAnswersEachLineBeforeTheInputEnds(t *testing.T) {
	cmd := command(t, "translate", "--to=de", uppercaseEngine())
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(stdin, "hello")
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "HELLO\n" {
		t.Errorf("got %q, %v", line, err)
	}
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("after Ctrl-C: %v", cmd.ProcessState)
	}
}

func TestTranslateKeepsAndReportsALineThatFails(t *testing.T) {
	tarry(t, "one\nI refuse\nthree\n", "translate", "--to=de", uppercaseEngine()).
		expect(t, 1, "ONE\nI refuse\nTHREE\n", "standard input, line 2: not translated", "untranslated: 1")
}

func TestTranslateWritesAllThatComesBeforeABadLine(t *testing.T) {
	tarry(t, "one\ncaf\xe9\nthree\n", "translate", "--to=de", uppercaseEngine()).expect(t, 1, "ONE\n", "line 2: not UTF-8")
}

func TestTranslateJSONL(t *testing.T) {
	tarry(t, "a <b>\n", "translate", "--to=fr", "--jsonl", uppercaseEngine()).expect(t, 0,
		`{"file":"standard input","line":1,"input":"a <b>","text":"A <b>","source":"en","target":"fr","model":"m"}`+"\n")
}

func TestTranslateTakesTextFromAFlag(t *testing.T) {
	run := func(args ...string) outcome {
		return tarry(t, "unread", append([]string{"translate", "--to=de", uppercaseEngine()}, args...)...)
	}
	run("--text", "Where is it, then?").expect(t, 0, "WHERE IS IT, THEN?\n")
	run("--text", "one", "--text", "", "--text", "café\n", "--encoding=windows-1252").expect(t, 0, "ONE\n\nCAFÉ\n")
	run("--text", "Run `go` now.", "--format=markdown").expect(t, 0, "RUN `go` NOW.\n")
	run("--text", "two", "words").expect(t, 1, "", "needs quotes")
	for _, sentence := range []string{"Where is the station?", strings.Repeat("Too long for a name. ", 50)} {
		run(sentence).expect(t, 1, "", sentence[:20], "give it with --text")
	}
}

func TestTranslateFiles(t *testing.T) {
	inFolder(t, map[string]string{"a.txt": "one", "b.txt": "two\n", "empty": "", "bad": "ok\n\xff", "old": "kept"})
	run := func(args ...string) outcome {
		return tarry(t, "", append([]string{"translate", "--to=de", uppercaseEngine()}, args...)...)
	}
	run("a.txt", "empty", "b.txt").expect(t, 0, "ONE\nTWO\n")

	run("-o", "all", "a.txt", "b.txt").expect(t, 0, "")
	expectFile(t, "all", "ONE\nTWO\n")

	run("-o", "de/", "a.txt", "empty", "b.txt").expect(t, 0, "")
	expectFile(t, "de/a.txt", "ONE")
	expectFile(t, "de/empty", "")
	expectFile(t, "de/b.txt", "TWO\n")

	run("-o", "old", "bad").expect(t, 1, "", "bad, line 2")
	expectFile(t, "old", "kept")
	if entries, _ := os.ReadDir("."); len(entries) != 7 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestTranslateRefusesWithTheCause(t *testing.T) {
	inFolder(t, map[string]string{"a": "one", "d/a": "two", "bad.yaml": "\nmax_queue: 5"})
	for args, want := range map[string]string{
		"--to=de --server=x a":            "leave out --engine",
		"--to=de --max-text-bytes=8MiB a": "--stream-window-bytes must be",
		"a":                               "--to is required",
		"--to=German a":                   "not a language tag",
		"--to=ja a":                       "served: en to de, en to fr",
		"--to=de a missing":               "missing",
		"--to=de d":                       "d is a folder",
		"--to=de -o a a":                  "its own translation",
		"--to=de -o . a":                  "its own translation",
		"--to=de -o out/ a d/a":           "would both be written",
		"--to=de -o " + os.DevNull:        "not a regular file",
		"--to=de --config=bad.yaml":       "line 2: max_queue: unknown key",
		"--to=de --max-text-bytes=2 a":    "a, line 1: longer than",
	} {
		tarry(t, "", append([]string{"translate", uppercaseEngine()}, strings.Fields(args)...)...).expect(t, 1, "", want)
	}
	expectFile(t, "a", "one")
}

func TestTranslateFailsIfTheServerDies(t *testing.T) {
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	address, server := startServe(t, engineFlag(fake.Command()))
	done := make(chan outcome)
	go func() { done <- tarry(t, "one\n", "translate", "--to=de", "--server", address) }()
	fake.Batch()
	_ = server.Process.Kill()
	(<-done).expect(t, 1, "", "Unavailable")
}

func TestTranslateKeepsTheOldOutputIfTheEngineFailsThroughout(t *testing.T) {
	inFolder(t, map[string]string{"out": "good"})
	run := func(input string) outcome {
		return tarry(t, input, "translate", "--to=de", "-o", "out", uppercaseEngine())
	}
	run("refuse\n\n").expect(t, 1, "", "no line has been translated")
	run("one\n"+strings.Repeat("refuse\n\n", maxFailedInARow)).expect(t, 1, "", "10 lines in a row")
	expectFile(t, "out", "good")

	run("one\n"+strings.Repeat("refuse\n", maxFailedInARow-1)).expect(t, 1, "", "untranslated: 9")
	expectFile(t, "out", "ONE\n"+strings.Repeat("refuse\n", maxFailedInARow-1))
}

func TestTranslateDoesNotReplaceTheFileOnItsStandardInput(t *testing.T) {
	inFolder(t, map[string]string{"a": "one"})
	cmd := command(t, "translate", "--to=de", "-o", "a", uppercaseEngine())
	file, err := os.Open("a")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	cmd.Stdin = file
	output, _ := cmd.CombinedOutput()
	expectParts(t, string(output), "a would be replaced")
	expectFile(t, "a", "one")
}

func TestAnEngineBesideItsConfigurationIsFoundInAnyFolder(t *testing.T) {
	inFolder(t, map[string]string{"my conf/tarry.yaml": "engine: ./shout " + enginetest.UppercaseEngine()[1]})
	if err := os.Symlink(enginetest.UppercaseEngine()[0], "my conf/shout"); err != nil {
		t.Fatal(err)
	}
	tarry(t, "one", "translate", "--to=de", "--config=my conf/tarry.yaml").expect(t, 0, "ONE")
}
