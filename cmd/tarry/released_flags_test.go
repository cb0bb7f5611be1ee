package main

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// "make compat-baseline" runs this file in the release's source, so it may use nothing of
// the package but newRoot.
var recordFlags = flag.Bool("record-flags", false, "write "+releasedFlags+" from this source")

const releasedFlags = "testdata/released-flags.txt"

// The flags of serve and worker are also the keys of the configuration file.
func TestEveryReleasedCommandAndFlagStillExists(t *testing.T) {
	current := commandsAndFlags(newRoot())
	if *recordFlags {
		if err := os.WriteFile(releasedFlags, []byte(strings.Join(current, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	released, err := os.ReadFile(releasedFlags)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(released)) {
		if !slices.Contains(current, line) {
			t.Errorf("the last release has %q, which is gone", strings.TrimSpace(line))
		}
	}
}

// commandsAndFlags returns a line for the command, for each of its flags, and so on for its
// subcommands. Hidden flags count, because users may set them. Hidden commands do not.
func commandsAndFlags(cmd *cobra.Command) []string {
	path := cmd.CommandPath()
	lines := []string{path + "\n"}
	add := func(f *pflag.Flag) {
		lines = append(lines, path+" --"+f.Name+"\n")
		if f.Shorthand != "" {
			lines = append(lines, path+" -"+f.Shorthand+"\n")
		}
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			lines = append(lines, commandsAndFlags(sub)...)
		}
	}
	return lines
}
