package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/warning"
)

func addStrictFlag(flags *pflag.FlagSet, strict *bool) {
	flags.BoolVar(strict, "strict", false, "exit with status 1 if any translation has a warning; the output is still written")
}

// strictError returns the failure that --strict makes of so many warnings, or nil for none.
func strictError(warnings int) error {
	if warnings == 0 {
		return nil
	}
	return fmt.Errorf("--strict: the output is written, but has %s", english.Plural(warnings, "warning", ""))
}

// withCode returns a message for the terminal, followed by its warning's code if it has one.
func withCode(message string, code warning.Code) string {
	if code == warning.Unspecified {
		return printable(message)
	}
	return fmt.Sprintf("%s [%s]", printable(message), warning.Name(code))
}

// A warningTally counts warnings. The zero value has counted none.
type warningTally struct {
	total             int
	aboutTranslations int
	byCode            map[warning.Code]int
}

func (t *warningTally) add(w warning.Warning) {
	if t.byCode == nil {
		t.byCode = make(map[warning.Code]int)
	}
	t.byCode[w.Code]++
	t.total++
	if w.IsAboutTranslation() {
		t.aboutTranslations++
	}
}

// summary returns a line such as "3 warnings: 1 untranslated, 2 omission".
func (t *warningTally) summary() string {
	total := english.Plural(t.total, "warning", "")
	if t.byCode[warning.Unspecified] == t.total {
		return total
	}
	var counts []string
	for _, code := range slices.Sorted(maps.Keys(t.byCode)) {
		counts = append(counts, fmt.Sprintf("%d %s", t.byCode[code], warning.Name(code)))
	}
	return total + ": " + strings.Join(counts, ", ")
}
