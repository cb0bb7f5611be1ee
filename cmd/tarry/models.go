package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/cmd/tarry/internal/app"
	"github.com/tarry/tarry/internal/native"
	"github.com/tarry/tarry/worker/builtin"
)

func newModels() *cobra.Command {
	var o engineFlags
	var remote remoteFlags
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models on this machine, or those that a server has",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if remote.address != "" {
				return listServed(cmd, &remote)
			}
			return listInstalled(cmd, o.engines.Builtin.CacheDir,
				`No model is installed yet. "tarry models fetch" gets `+builtin.DefaultModel+", and so does its first use.")
		},
	}
	remote.register(cmd.Flags(), "", "list what the server at this `address` translates")
	o.registerCache(cmd.PersistentFlags())
	addConfigFlag(cmd.PersistentFlags())

	fetch := &cobra.Command{
		Use:   "fetch [MODEL...]",
		Short: "Set up the built-in engine and models ahead of time",
		Long: `Set up the built-in engine and the models, so that serving them needs no network.
A model is a Hugging Face name, a folder or an Argos package. The default is ` + builtin.DefaultModel + ".",
		RunE: func(cmd *cobra.Command, args []string) error {
			o.engines.Models = append(o.engines.Models, args...)
			o.engines.Builtin.Progress = cmd.ErrOrStderr()
			if _, err := app.NewEngines(cmd.Context(), o.engines, zap.NewNop()); err != nil {
				return err
			}
			return listInstalled(cmd, o.engines.Builtin.CacheDir, "These models are used where they are, and need no set-up.")
		},
	}
	o.registerModels(fetch.Flags())
	cmd.AddCommand(fetch)
	return cmd
}

func listInstalled(cmd *cobra.Command, cacheDir, ifNone string) error {
	models, err := builtin.List(cacheDir)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), ifNone)
		return nil
	}
	kernel, err := native.Kernel()
	if err != nil {
		return err
	}
	kernels := map[string]string{builtin.BackendNative: kernel, builtin.BackendCTranslate2: "-"}
	w := newTable(cmd.OutOrStdout())
	fmt.Fprintln(w, "MODEL\tPAIRS\tBACKEND\tKERNEL\tSIZE\tFOLDER")
	for _, m := range models {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n",
			m.Name, summarizePairs(m), m.Backend, kernels[m.Backend], humanize.IBytes(uint64(m.Bytes)), m.Dir)
	}
	return w.Flush()
}

func summarizePairs(m builtin.Installed) string {
	const maxShown = 6
	var pairs []string
	for _, p := range m.Pairs[:min(len(m.Pairs), maxShown)] {
		pairs = append(pairs, p.Source+">"+p.Target)
	}
	if len(m.Pairs) > maxShown {
		pairs = append(pairs, fmt.Sprintf("and %d more", len(m.Pairs)-maxShown))
	}
	if len(m.Languages) > 0 {
		pairs = append(pairs, fmt.Sprintf("among %d languages", len(m.Languages)))
	}
	return strings.Join(pairs, " ")
}

func listServed(cmd *cobra.Command, remote *remoteFlags) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), queryTimeout)
	defer cancel()
	return remote.withClient(ctx, func(c *client.Client) error {
		pairs, err := c.Languages(ctx)
		if err != nil {
			return err
		}
		w := newTable(cmd.OutOrStdout())
		fmt.Fprintln(w, "SOURCE\tTARGET\tVIA\tMODELS")
		for _, p := range pairs {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", p.GetSource(), p.GetTarget(), p.GetVia(), strings.Join(p.GetModels(), ", "))
		}
		return w.Flush()
	})
}
