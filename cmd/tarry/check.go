package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/config"
)

func newCheck() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "check --config FILE",
		Short: "Validate a configuration, and warn of jobs that cannot keep up",
		Long: `Validate a configuration as tarry serve would, with its API keys and TLS files, and
simulate its jobs for a year.

It warns of runs that never complete, and of a backlog that only grows. Warnings leave
the exit status 0. It loads no model, so it cannot tell which languages are served.`,
		Args: cobra.MaximumNArgs(1),
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			for _, path := range args {
				_ = cmd.Flags().Set(config.FileFlag, path) // The flag takes any string.
			}
			return fillFlags(cmd.Flags())
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return runCheck(cmd, &f) },
	}
	addConfigFlag(cmd.Flags())
	f.register(cmd.Flags())
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{config.FileFlag, "state-dir", "api-keys"}, flag.Name)
	})
	return cmd
}

func runCheck(cmd *cobra.Command, f *serveFlags) error {
	file := configFileOf(cmd.Flags())
	if file.path == "" && f.server.APIKeysFile == "" {
		return errors.New("name the file, as in: tarry check --config tarry.yaml")
	}
	cfg, err := f.load(file, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	warnings, notes := f.warnings()
	for _, note := range notes {
		fmt.Fprintf(out, "note: %s.\n", note)
	}
	for _, warning := range warnings {
		fmt.Fprintf(out, "warning: %s.\n", warning)
	}
	if file.path == "" {
		_, err = fmt.Fprintf(out, "%s is valid.\n", f.server.APIKeysFile)
		return err
	}
	_, err = fmt.Fprintf(out, "%s is valid, with %s.\n", file.path, english.Plural(len(cfg.Jobs.Jobs), "job", ""))
	return err
}
