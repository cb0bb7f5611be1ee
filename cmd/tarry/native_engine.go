package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/cmd/tarry/internal/app"
	"github.com/tarry/tarry/worker/builtin"
)

// newNativeEngine is the command with which Tarry runs its native backend as a child. Apart
// from the server, the engine's busy threads do not delay replies, and its crash costs no queue.
func newNativeEngine() *cobra.Command {
	return &cobra.Command{
		Use:    app.NativeEngineCommand + " JSON",
		Short:  "Speak the engine protocol on standard input and output",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// The parent stops the engine by closing its input, once it has drained. On
			// Windows, Ctrl-C reaches both.
			signal.Ignore(os.Interrupt)
			signal.Reset(syscall.SIGTERM)
			return builtin.ServeNative(cmd.Context(), args[0], cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
