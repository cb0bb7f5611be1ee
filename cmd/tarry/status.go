package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// queryTimeout bounds a call that a live server answers at once.
const queryTimeout = 10 * time.Second

func newStatus() *cobra.Command {
	var remote remoteFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show a running server's queue and workers",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), queryTimeout)
			defer cancel()
			return remote.withClient(ctx, func(c *client.Client) error {
				status, err := c.Status(ctx)
				if err != nil {
					return err
				}
				if asJSON {
					return printMessage(cmd.OutOrStdout(), status)
				}
				return printStatus(cmd.OutOrStdout(), status)
			})
		},
	}
	remote.register(cmd.Flags(), defaultAddress, "`address` of the server")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the GetStatus response as JSON")
	return cmd
}

func printStatus(out io.Writer, s *tarryv1.GetStatusResponse) error {
	w := newTable(out)
	limits := s.GetLimits()
	if s.GetDraining() {
		fmt.Fprintln(w, "The server is shutting down.")
	}
	fmt.Fprintf(w, "sentences\t%d waiting (%d urgent), %d running; at most %d\n",
		s.GetWaiting(), s.GetWaitingUrgent(), s.GetRunning(), limits.GetMaxQueued())
	fmt.Fprintf(w, "text held\t%s; at most %s\n", humanize.IBytes(s.GetHeldBytes()), humanize.IBytes(limits.GetMaxQueuedBytes()))
	if limits.GetMaxMemoryBytes() > 0 { // An older server does not say.
		fmt.Fprintf(w, "memory\t%s held for clients; at most %s\n", humanize.IBytes(s.GetMemoryBytes()), humanize.IBytes(limits.GetMaxMemoryBytes()))
	}
	fmt.Fprintf(w, "cache\t%s, with %d hits; at most %s\n",
		humanize.IBytes(s.GetCacheBytes()), s.GetCacheHits(), humanize.IBytes(limits.GetCacheBytes()))
	fmt.Fprintf(w, "streams\t%d, with this call; at most %d\n", s.GetStreams(), limits.GetMaxStreams())
	if rights := s.GetRights(); rights != nil {
		fmt.Fprintf(w, "API key\t%s\n", describeRights(rights))
	}
	if len(s.GetFetching()) > 0 {
		fmt.Fprintf(w, "fetching\t%s\n", strings.Join(modelsOf(s.GetFetching()), ", "))
	}

	if len(s.GetWorkers()) == 0 {
		fmt.Fprintln(w, "\nThe fleet has no worker. Start one with tarry worker.")
		return w.Flush()
	}
	fmt.Fprintln(w, "\nENGINE\tSTATE\tSLOTS\tEXPRESS\tRESERVED\tBUSY\tRESTARTS\tBACKEND\tKERNEL\tMODELS")
	for _, e := range s.GetWorkers() {
		state := "restarting"
		if e.GetLive() {
			state = "live"
		} else if e.GetRemote() {
			state = "away"
		}
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%s\n", e.GetName(), state,
			e.GetSlots(), e.GetExpressSlots(), e.GetReservedSlots(), e.GetBusySlots(), e.GetRestarts(),
			cmp.Or(e.GetBackend(), "-"), cmp.Or(e.GetKernel(), "-"), summarizeModels(e.GetModels()))
	}
	return w.Flush()
}

// modelsOf returns the sorted names of the pairs' models, each once.
func modelsOf(pairs []*tarryv1.LanguagePair) []string {
	var names []string
	for _, pair := range pairs {
		names = append(names, pair.GetModels()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// summarizeModels keeps an engine's row short, since --model firefox gives it about a hundred models.
func summarizeModels(names []string) string {
	const maxShown = 3
	if len(names) <= maxShown+1 { // One more name is hardly longer than "and 1 more".
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxShown], ", "), len(names)-maxShown)
}

func describeRights(r *tarryv1.Rights) string {
	parts := []string{r.GetName(), fmt.Sprintf("patience at least %d", r.GetMinPatience())}
	if r.DefaultPatience != nil {
		parts[1] += fmt.Sprintf(", and %d by default", r.GetDefaultPatience())
	}
	if r.GetRate() > 0 {
		parts = append(parts, fmt.Sprintf("%d characters left of %d a minute", r.GetRateLeft(), r.GetRate()))
	}
	if r.GetAdmin() {
		parts = append(parts, "admin")
	}
	return strings.Join(parts, "; ")
}
