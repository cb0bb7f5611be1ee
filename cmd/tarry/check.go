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
	var o serveOptions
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
				_ = cmd.Flags().Set(config.FileFlag, path) // any string will do
			}
			return fillFlags(cmd.Flags())
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			file := configFileOf(cmd.Flags())
			path := file.path
			if path == "" && o.access.keysFile == "" {
				return errors.New("name the file, as in: tarry check --config tarry.yaml")
			}
			exposed, err := o.validatePorts()
			if err := errors.Join(err, o.load(file), o.validate(), o.fleet.validate(), o.telemetry.validate()); err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			warnings, notes := o.warnings()
			for _, note := range notes {
				fmt.Fprintf(out, "note: %s.\n", note)
			}
			for _, warning := range append(exposed, warnings...) {
				fmt.Fprintf(out, "warning: %s.\n", warning)
			}
			if path == "" {
				_, err = fmt.Fprintf(out, "%s is valid.\n", o.access.keysFile)
				return err
			}
			_, err = fmt.Fprintf(out, "%s is valid, with %s.\n", path, english.Plural(len(o.jobs), "job", ""))
			return err
		},
	}
	addConfigFlag(cmd.Flags())
	o.register(cmd.Flags())
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains([]string{config.FileFlag, "state-dir", "api-keys"}, f.Name)
	})
	return cmd
}
