package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is what the go command recorded: the module's version, or for a git checkout its
// tag or commit. So no build has to pass it in, and none can get it wrong.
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
	root.Flags().Bool("version", false, "print the version") // cobra's own would take -v too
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
