package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version returns what the go command recorded: the module's version, or a git checkout's tag or
// commit. That way no build has to pass a version in.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// addVersion gives root the command version and the flag --version, which print the same line.
func addVersion(root *cobra.Command) {
	line := fmt.Sprintf("tarry %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	root.Version = version()
	root.SetVersionTemplate(line)
	root.Flags().Bool("version", false, "print the version") // Cobra's own flag would take -v too.
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), line)
			return err
		},
	})
}
