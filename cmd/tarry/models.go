package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/cmd/tarry/internal/app"
	"github.com/tarry/tarry/internal/firefox"
	"github.com/tarry/tarry/internal/native"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/builtin"
)

// listTimeout bounds the wait of tarry models for the registry. It is short because the command is
// of use without an answer, and a firewall may never give one.
const listTimeout = 5 * time.Second

func newModels() *cobra.Command {
	var o engineFlags
	var remote remoteFlags
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models on this machine and those that it can fetch, or those that a server has",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if remote.address != "" {
				return listServed(cmd, &remote)
			}
			return listLocal(cmd, o.engines.Builtin)
		},
	}
	remote.register(cmd.Flags(), "", "list what the server at this `address` translates")
	o.registerCache(cmd.PersistentFlags())
	addConfigFlag(cmd.PersistentFlags())

	fetch := &cobra.Command{
		Use:   "fetch [MODEL...]",
		Short: "Set up the built-in engine and models ahead of time",
		Long: `Set up the built-in engine and the models, so that serving them needs no network.
A model is a Hugging Face name, a folder, an Argos package, one of Firefox's such as firefox:en-pt,
or firefox for all of those, which take several gigabytes. The default is ` + builtin.DefaultModel + ".",
		ValidArgsFunction: completeModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.engines.Models = append(o.engines.Models, args...)
			o.engines.Builtin.Progress = cmd.ErrOrStderr()
			o.engines.Builtin.FetchAll = true
			if _, err := app.NewEngines(cmd.Context(), o.engines, zap.NewNop()); err != nil {
				return err
			}
			installed, err := builtin.List(o.engines.Builtin.CacheDir)
			if err != nil {
				return err
			}
			return printInstalled(cmd, installed, "These models are used where they are, and need no set-up.")
		},
	}
	o.registerModels(fetch.Flags())
	cmd.AddCommand(fetch)
	return cmd
}

// listLocal lists the models in the cache, and then those that the registry has besides.
func listLocal(cmd *cobra.Command, cfg builtin.Config) error {
	installed, err := builtin.List(cfg.CacheDir)
	if err != nil {
		return err
	}
	err = printInstalled(cmd, installed,
		`No model is installed yet. "tarry models fetch" gets `+builtin.DefaultModel+", and so does its first use.")
	if err != nil || cfg.Offline {
		return err
	}

	released, err := listReleased(cmd.Context(), cfg.Registry)
	if cmd.Context().Err() != nil {
		return context.Cause(cmd.Context())
	}
	if err != nil {
		// What is installed has been listed, and that needs no network.
		fmt.Fprintf(cmd.ErrOrStderr(), "tarry: warning: Firefox's other models are not listed, since %v (--offline skips them)\n", err)
		return nil
	}
	released = slices.DeleteFunc(released, func(r firefox.Model) bool {
		return slices.ContainsFunc(installed, func(m builtin.Installed) bool { return m.Name == firefox.Prefix+r.Name })
	})
	if len(released) == 0 {
		return nil
	}
	if len(installed) > 0 {
		fmt.Fprintln(cmd.OutOrStdout())
	}
	w := newTable(cmd.OutOrStdout())
	fmt.Fprintln(w, "NOT FETCHED\tPAIRS\tARCHITECTURE\tWEIGHTS\tLICENCE")
	for _, m := range released {
		var pairs []worker.Pair
		for _, source := range m.Sources {
			pairs = append(pairs, worker.Pair{Source: source, Target: m.Target})
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n",
			firefox.Prefix+m.Name, summarizePairs(pairs, nil), cmp.Or(m.Architecture, "-"), humanize.IBytes(uint64(m.WeightsBytes)), firefox.Licence)
	}
	return w.Flush()
}

// listReleased asks the registry at an address for Firefox's models.
func listReleased(ctx context.Context, address string) ([]firefox.Model, error) {
	registry, err := firefox.NewRegistry(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, listTimeout, fmt.Errorf("it took more than %v", listTimeout))
	defer cancel()
	return registry.Models(ctx)
}

func printInstalled(cmd *cobra.Command, models []builtin.Installed, ifNone string) error {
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
	fmt.Fprintln(w, "MODEL\tPAIRS\tBACKEND\tKERNEL\tSIZE\tLICENCE\tFOLDER")
	for _, m := range models {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", m.Name, summarizePairs(m.Pairs, m.Languages),
			m.Backend, kernels[m.Backend], humanize.IBytes(uint64(m.Bytes)), cmp.Or(m.Licence, "-"), m.Dir)
	}
	return w.Flush()
}

func summarizePairs(all []worker.Pair, languages []string) string {
	const maxShown = 6
	var pairs []string
	for _, p := range all[:min(len(all), maxShown)] {
		pairs = append(pairs, p.Source+">"+p.Target)
	}
	if len(all) > maxShown {
		pairs = append(pairs, fmt.Sprintf("and %d more", len(all)-maxShown))
	}
	if len(languages) > 0 {
		pairs = append(pairs, fmt.Sprintf("among %d languages", len(languages)))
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
