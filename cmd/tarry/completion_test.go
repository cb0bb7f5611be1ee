package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/document"
)

// expectCompletion presses Tab at the end of line.
func expectCompletion(t *testing.T, line string, directive cobra.ShellCompDirective, choices ...string) {
	t.Helper()
	args := append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...)
	tarry(t, "", args...).expect(t, 0, strings.Join(append(choices, fmt.Sprintf(":%d\n", directive)), "\n"))
}

func TestCompletionOffersWhatFits(t *testing.T) {
	const files, folders, words = cobra.ShellCompDirectiveDefault, cobra.ShellCompDirectiveFilterDirs, cobra.ShellCompDirectiveNoFileComp
	var formats []string
	for _, format := range document.Formats() {
		formats = append(formats, string(format))
	}
	for _, c := range []struct {
		line      string
		directive cobra.ShellCompDirective
		choices   string
	}{
		{"tr", words, "translate"},
		{"serve --drain", words, "--drain-timeout"},
		{"models fetch --backend ", words, "auto native ctranslate2"},
		{"serve --device ", words, "auto cpu cuda"},
		{"serve --log-level=", words, "debug info warn error"},
		{"translate --format ", words, strings.Join(formats, " ")},
		{"simulate --policy ", words, "prefer-new wait prefer-old keep-latest parallel"},
		{"jobs run docs --mode ", words, "incremental full"},
		{"serve --config ", files, ""},
		{"serve --model ", files, ""},
		{"translate -o ", files, ""},
		{"serve --model-dir ", folders, ""},
		{"models fetch --cache-dir ", folders, ""},
		{"serve --listen ", words, ""},
		{"translate --to de ", files, ""},
		{"check ", files, ""},
		{"models fetch ", files, ""},
		{"serve --model fire", files, "firefox"},
		{"serve ", words, ""},
	} {
		t.Run(c.line, func(t *testing.T) { expectCompletion(t, c.line, c.directive, strings.Fields(c.choices)...) })
	}
}

func TestABadVariableDoesNotBreakCompletion(t *testing.T) {
	for _, name := range []string{"TARRY_CONFIG", "TARRY_SLOTS", "TARRY_HELP", "TARRY_NO_DESCRIPTIONS"} {
		t.Setenv(name, "nonsense")
	}
	expectCompletion(t, "serve --device ", cobra.ShellCompDirectiveNoFileComp, "auto", "cpu", "cuda")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		expectParts(t, tarry(t, "", "completion", shell).stdout, cobra.ShellCompRequestCmd)
	}
}
