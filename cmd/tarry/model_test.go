package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// These tests use the real model, which the first of them installs in the user's cache.

func TestTheREADMEsFirstCommandPrintsGerman(t *testing.T) {
	inFolder(t, nil)
	tarry(t, "Where is the railway station?\n", "translate", "--to", "de").expect(t, 0, "Wo ist der Bahnhof?\n")
}

func TestAFetchedModelIsListedAndWorksOffline(t *testing.T) {
	expectParts(t, tarry(t, "", "models", "fetch").stdout, "google-t5/t5-small", "en>de en>fr en>ro", "KERNEL", " native ")
	expectParts(t, tarry(t, "Where is the railway station?", "translate", "--to=fr", "--offline").stdout, "gare")

	empty := "--cache-dir=" + t.TempDir()
	tarry(t, "", "models", empty).expect(t, 0, "", "No model is installed")
	tarry(t, "", "serve", "--listen=127.0.0.1:0", "--offline", empty).expect(t, 1, "", "tarry models fetch")
}

func TestDemoShowsAnUrgentSentencePassing(t *testing.T) {
	out := tarry(t, "", "demo", "--slots=1", "--batch-sentences=16")
	passed := regexp.MustCompile(`passed (\d+) sentences`).FindStringSubmatch(out.stdout)
	if out.status != 0 || passed == nil {
		t.Fatalf("%+v", out)
	}
	if n, _ := strconv.Atoi(passed[1]); n < minDemoSentences/2 {
		t.Errorf("it passed only %d", n)
	}
}

// Each console block of the page is a command after "$ ", and then lines of its output.
// Durations vary, and "..." stands for lines left out.
func TestTheGrpcurlExamplesInTheDocsWork(t *testing.T) {
	page, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	grpcurl, err := exec.Command("go", "-C", "../../tools/grpcurl", "tool", "-n", "grpcurl").Output()
	if err != nil {
		t.Fatalf("building grpcurl: %v", err)
	}
	address, _ := startServe(t)
	t.Setenv("PATH", filepath.Dir(strings.TrimSpace(string(grpcurl)))+string(os.PathListSeparator)+os.Getenv("PATH"))

	examples := regexp.MustCompile("(?s)```console\n\\$ ([^\n]*<<EOF\n.*?\nEOF|.*?[^\\\\])\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(examples) == 0 || len(examples) != strings.Count(string(page), "```console") {
		t.Fatalf("found %d examples", len(examples))
	}
	for _, example := range examples {
		got, _ := exec.Command("sh", "-c", strings.ReplaceAll(example[1], defaultAddress, address)).CombinedOutput()
		for want := range strings.Lines(example[2]) {
			want = strings.TrimSpace(want)
			if !regexp.MustCompile(`^("queued"|"ran"|\.\.\.)`).MatchString(want) {
				expectParts(t, string(got), want)
			}
		}
	}
}

func TestTheEngineInTheDocsWorks(t *testing.T) {
	page, err := os.ReadFile("../../docs/engines.md")
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, map[string]string{"shout.py": string(regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(page)[1])})
	tarry(t, "Hello, Zoë.\n", "translate", "--to", "de", "--engine", "python3 shout.py").expect(t, 0, "HELLO, ZOË.\n")
}

func TestAWrongDeviceOrComputeTypeSaysWhatToDo(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "-1")
	tarry(t, "", "translate", "--to=de", "--device=tpu").expect(t, 1, "", "auto, cpu or cuda")
	tarry(t, "", "translate", "--to=de", "--device=cuda").expect(t, 1, "", "no CUDA device was found")
	tarry(t, "", "translate", "--to=de", "--compute-type=int3").expect(t, 1, "", "no compute type int3", "float32")
	tarry(t, "Where is the railway station?", "translate", "--to=de", "--compute-type=float32").expect(t, 0, "Wo ist der Bahnhof?")
}

func TestAScheduledJobKeepsAFolderTranslated(t *testing.T) {
	inFolder(t, map[string]string{
		"tarry.yaml": jobYAML("wait, max_waiting: 1000", "{mode: incremental, every: 200ms}"),
		"en/a.txt":   "The house is small.\n\nWhere is the railway station?\n",
	})
	address, _ := startServe(t, "--config=tarry.yaml", "--cache-size=0")
	for history := (outcome{}); !strings.Contains(history.stdout, "completed"); {
		history = jobs(t, "history", "docs", "--server", address)
		if history.status != 0 || strings.Contains(history.stdout, "failed") {
			t.Fatalf("%+v", history)
		}
	}
	expectFile(t, "de/a.txt", "Das Haus ist klein.\n\nWo ist der Bahnhof?\n")

	jobs(t, "pause", "docs", "--server", address).expectOutput(t, 0)
	jobs(t, "run", "docs", "--server", address).expectOutput(t, 0, "0 sentences translated")
	if err := os.WriteFile("en/a.txt", []byte("The water is cold.\n\nWhere is the railway station?\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	jobs(t, "run", "docs", "--server", address).expectOutput(t, 0, "1 sentence translated")
	expectFile(t, "de/a.txt", "Das Wasser ist kalt.\n\nWo ist der Bahnhof?\n")
}
