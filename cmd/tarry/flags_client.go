package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/lang"
)

// clientFlags are the flags of a command that sends text to a server: a running one, or
// one inside itself.
type clientFlags struct {
	serverFlags
	request client.Request
	remote  remoteFlags
}

func (f *clientFlags) register(flags *pflag.FlagSet, defaultTarget string) {
	flags.StringVar(&f.request.Target, "to", defaultTarget, "`language` to translate into, such as de")
	flags.StringVar(&f.request.Source, "from", "", "`language` of the input, or auto to detect it (default: the only one served, or else auto)")
	f.remote.register(flags, "", "`address` of a running server; --model then chooses among its models")
	f.registerInner(flags)
}

// loadRequest validates the flags before any work is done, and completes the request.
func (f *clientFlags) loadRequest(flags *pflag.FlagSet) error {
	if f.request.Target == "" {
		return errors.New("--to is required, as in: --to de")
	}
	if _, err := lang.Parse(f.request.Target); err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	if name := f.givenOpenAIFlag(); name != "" && f.remote.address != "" {
		return fmt.Errorf("--server has its own engines: leave out --%s", name)
	}
	// Only the command line counts here. In a variable or a file, --model and --engine are meant for the server.
	if f.remote.address == "" || !flags.Changed("model") && !flags.Changed("engine") {
		return nil
	}
	if flags.Changed("engine") || len(f.engines.Models) > 1 {
		return errors.New("--server has its own engines: leave out --engine, and choose at most one --model")
	}
	f.request.Model = f.engines.Models[0]
	return nil
}

// connect calls use with a client of the server at --server, or else of one inside this command.
func (f *clientFlags) connect(cmd *cobra.Command, use func(*client.Client) error) error {
	if f.remote.address != "" {
		return f.remote.withClient(cmd.Context(), use)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "tarry: no --server given, so one runs inside this command")
	return f.withInnerServer(cmd.Context(), cmd.ErrOrStderr(), use)
}
