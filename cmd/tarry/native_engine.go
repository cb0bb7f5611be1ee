package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/native"
)

const nativeEngineCommand = "native-engine"

// newNativeEngine is the command with which Tarry runs its native backend as a child. Apart
// from the server, the engine's busy threads do not delay replies, and its crash costs no queue.
func newNativeEngine() *cobra.Command {
	return &cobra.Command{
		Use:    nativeEngineCommand + " JSON",
		Short:  "Speak the engine protocol on standard input and output",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// The parent stops the engine by closing its input, once it has drained. On
			// Windows, Ctrl-C reaches both.
			signal.Ignore(os.Interrupt)
			signal.Reset(syscall.SIGTERM)

			var cfg native.Config
			if err := json.Unmarshal([]byte(args[0]), &cfg); err != nil {
				return fmt.Errorf("the engine's configuration: %w", err)
			}
			return native.Serve(cmd.Context(), cfg, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
