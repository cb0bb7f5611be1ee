package main

import (
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/formattest"
)

func TestTheErrorForAnOverlongSentenceNamesItsFileAndLine(t *testing.T) {
	files, args := map[string]string{}, []string{"translate", "--to=de", uppercaseEngine(), "-o", "de/"}
	samples := formattest.Files(t, strings.Repeat("word ", 30_000)+"end.")
	for _, f := range samples {
		files[f.Name] = f.Content
		args = append(args, f.Name)
	}
	inFolder(t, files)
	o := tarry(t, "", args...)
	o.expect(t, 1, "", "the first failure was at sample.txt, line 5")
	for _, f := range samples {
		_, message, _ := strings.Cut(o.stderr, f.Name+", "+f.Where+": not translated")
		message, _, _ = strings.Cut(message, "\n")
		if !strings.Contains(message, "131072") {
			t.Errorf("%s, %s has no error with the limit in:\n%s", f.Name, f.Where, o.stderr)
		}
	}
}
