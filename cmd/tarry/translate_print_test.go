package main

import (
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/formattest"
)

func TestTheErrorForAnOverlongSentenceNamesItsFileAndLine(t *testing.T) {
	for _, f := range formattest.Files(t, strings.Repeat("word ", 30_000)+"end.") {
		inFolder(t, map[string]string{f.Name: f.Content})
		o := tarry(t, "", "translate", "--to=de", uppercaseEngine(), f.Name)
		lines := strings.Split(strings.TrimSpace(o.stderr), "\n")
		expectParts(t, lines[len(lines)-1], f.Name+", "+f.Where, "limit", "131072")
		if o.status != 1 {
			t.Errorf("%s: status %d", f.Name, o.status)
		}
	}
}
