package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/worker/builtin"
)

func newModels() *cobra.Command {
	var cfg builtin.Config
	var address string
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models on this machine, or those that a server has",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if address != "" {
				return listServed(cmd, address)
			}
			return listInstalled(cmd, cfg.CacheDir)
		},
	}
	cmd.Flags().StringVar(&address, "server", "", "list what the server at this `address` translates")
	registerCacheFlags(cmd.PersistentFlags(), &cfg)
	addConfigFlag(cmd.PersistentFlags())

	fetch := &cobra.Command{
		Use:   "fetch [MODEL...]",
		Short: "Set up the built-in engine and models ahead of time",
		Long: `Set up the built-in engine and the models, so that serving them needs no network.
A model is a Hugging Face name or a folder. The default is ` + builtin.DefaultModel + ".",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg.Models, cfg.Progress = append(cfg.Models, args...), cmd.ErrOrStderr()
			if _, err := builtin.New(cmd.Context(), cfg); err != nil {
				return err
			}
			return listInstalled(cmd, cfg.CacheDir)
		},
	}
	fetch.Flags().StringArrayVar(&cfg.Models, "model", nil, "same as giving the `name` as an argument; repeatable")
	cmd.AddCommand(fetch)
	return cmd
}

func listInstalled(cmd *cobra.Command, cacheDir string) error {
	models, err := builtin.List(cacheDir)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "No model is installed yet. \"tarry models fetch\" gets %s, and so does its first use.\n", builtin.DefaultModel)
		return nil
	}
	w := newTable(cmd.OutOrStdout())
	fmt.Fprintln(w, "MODEL\tPAIRS\tSIZE\tFOLDER")
	for _, m := range models {
		pairs := make([]string, len(m.Pairs))
		for i, p := range m.Pairs {
			pairs[i] = p.Source + ">" + p.Target
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", m.Name, strings.Join(pairs, " "), humanize.IBytes(uint64(m.Bytes)), m.Dir)
	}
	return w.Flush()
}

func listServed(cmd *cobra.Command, address string) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), askTimeout)
	defer cancel()
	return withServer(address, func(c *client.Client) error {
		pairs, err := c.Languages(ctx)
		if err != nil {
			return err
		}
		w := newTable(cmd.OutOrStdout())
		fmt.Fprintln(w, "SOURCE\tTARGET\tMODELS")
		for _, p := range pairs {
			fmt.Fprintf(w, "%s\t%s\t%s\n", p.GetSource(), p.GetTarget(), strings.Join(p.GetModels(), ", "))
		}
		return w.Flush()
	})
}
