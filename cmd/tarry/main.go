// Tarry is a translation server that lets urgent sentences pass bulk work.
//
// Run "tarry help" for its commands. Each has a file of its name. The flags of serve, and those that
// commands share, are in the files flags_*.go. Starting and stopping are in internal/app.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"
)

func main() { os.Exit(run()) }

func run() int {
	root := newRoot()
	ctx := watchSignals(isService(root, os.Args[1:]))
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if signal, ok := signalBehind(ctx, err); ok {
		return signal.exitStatus()
	}
	if st, ok := status.FromError(err); ok {
		err = fmt.Errorf("%s (%s)", st.Message(), st.Code())
	}
	fmt.Fprintln(os.Stderr, "tarry:", err)
	return 1
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "tarry",
		Short: "A translation server that lets urgent sentences pass bulk work",
		Long: `Tarry is a translation server that lets urgent sentences pass bulk work.

Every flag can also be set by a variable: --max-queued by TARRY_MAX_QUEUED. Flags beat
variables, which beat the --config file.`,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if isCompletion(cmd) {
				return nil
			}
			return fillFlags(cmd.Flags())
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		newServe(), newWorker(), newTranslate(), newDemo(), newBench(), newJobs(),
		newCheck(), newSimulate(), newStatus(), newModels(), newNativeEngine(),
	)
	addVersion(root)
	addCompletions(root)
	return root
}

// withPrefix puts a flag's name or a topic in front of an error. It returns nil for nil.
func withPrefix(prefix string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", prefix, err)
}
