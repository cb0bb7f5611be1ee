package main

import (
	"github.com/spf13/cobra"

	"github.com/tarry/tarry/cmd/tarry/internal/app"
)

func newServe() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve translations over gRPC and HTTP",
		Long: `Serve translations over gRPC, with health checks and reflection, and run the jobs of --config.
The HTTP port has LibreTranslate's and DeepL's APIs, the stream over a WebSocket, and a web page.
With --nats, it waits for the broker.

SIGTERM or Ctrl-C lets admitted work finish and then exits with status 0. A second one
exits at once. SIGHUP reads the API keys and the TLS files again.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runServe(cmd, &f) },
	}
	cmd.Flags().SortFlags = false
	addConfigFlag(cmd.Flags())
	f.register(cmd.Flags())
	return cmd
}

func runServe(cmd *cobra.Command, f *serveFlags) error {
	f.serve.Reload = app.CatchSIGHUP()
	cfg, err := f.load(configFileOf(cmd.Flags()), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	warnings, notes := f.warnings()
	for _, warning := range warnings {
		cfg.Logger.Warn(warning)
	}
	for _, note := range notes {
		cfg.Logger.Info(note)
	}
	return app.Serve(cmd.Context(), cfg)
}
