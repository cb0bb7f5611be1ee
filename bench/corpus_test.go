package main

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func writeCorpus(t *testing.T, english, german string) (corpus, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"en.txt": english, "de.txt": german} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return readCorpus(dir, "en", "de")
}

func TestSentencesReturnToTheirLines(t *testing.T) {
	c, err := writeCorpus(t, "It rains. We stay in.\r\n\r\nGood night.\r\n", "Eins.\r\n\r\nDrei.\r\n")
	if err != nil {
		t.Fatal(err)
	}
	got := c.join(collect(c.sentences(), strings.ToUpper))
	if want := []string{"IT RAINS. WE STAY IN.", "", "GOOD NIGHT."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := c.references(), []string{"Eins.", "", "Drei."}; !slices.Equal(got, want) {
		t.Errorf("got the references %q, want %q", got, want)
	}
}

func TestFilesOfDifferentLengthsAreRefused(t *testing.T) {
	if _, err := writeCorpus(t, "One.\nTwo.\n", "Eins.\n"); err == nil || !strings.Contains(err.Error(), "de.txt has 1") {
		t.Errorf("got %v", err)
	}
}

func TestEveryLineMustComeBackAsOneLine(t *testing.T) {
	c := corpus{{text: "One."}, {text: ""}}
	if err := c.check([]string{"Eins.", ""}); err != nil {
		t.Error(err)
	}
	for _, bad := range [][]string{{"Eins."}, {"", ""}, {"Eins.", "Zwei."}, {"Ei\nns.", ""}} {
		if c.check(bad) == nil {
			t.Errorf("%q passed", bad)
		}
	}
}

func TestSample(t *testing.T) {
	all := []int{0, 1, 2, 3, 4, 5, 6}
	for n, want := range map[int][]int{0: all, 1: {0}, 3: {0, 2, 4}, 7: all, 8: all} {
		if got := sample(all, n); !slices.Equal(got, want) {
			t.Errorf("%d of them are %v, want %v", n, got, want)
		}
	}
}

func TestPartitionLosesNothingAndLeavesNoPartEmpty(t *testing.T) {
	for n, want := range map[int][][]int{1: {{0, 1, 2}}, 2: {{0, 2}, {1}}, 4: {{0}, {1}, {2}}} {
		if got := partition([]int{0, 1, 2}, n); !reflect.DeepEqual(got, want) {
			t.Errorf("%d parts are %v, want %v", n, got, want)
		}
	}
}
