package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tarry/tarry/internal/atomicfile"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/internal/simulate"
	"github.com/tarry/tarry/server"
)

type simulateOptions struct {
	jobFlags
	every, takes, span time.Duration
	rule               overlap.Rule
	start              time.Time

	classes []string
	mix     simulate.Mix

	svg    string
	asJSON bool
}

// A simulation holds a result as data for JSON, as timelines and as a table.
type simulation struct {
	data      any
	timelines []simulate.Timeline
	print     func(w io.Writer) error // prints the table, below the timelines
}

func newSimulate() *cobra.Command {
	o := simulateOptions{mix: simulate.Mix{
		BulkPatience: bulkPatience, Slots: 2, ExpressSlots: 1, BatchSentences: 32, MaxQueued: server.DefaultConfig().MaxQueued,
	}}
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Show beforehand what an overlap policy or a traffic mix comes to",
		Long: `Play Tarry's own overlap rules and scheduler on a virtual clock. It needs no model.

With --every and --takes it plays one job, under --policy or else under all five.
With --config it plays the jobs of that file, from real durations once there are any.
With --class it plays a traffic mix, beside first-in-first-out and strict priority.`,
		Example: `  tarry simulate --every 3h --takes 7h --for 48h
  tarry simulate --config tarry.yaml --for 365d
  tarry simulate --class patience=-1,rate=1 --class patience=0,rate=20 --bulk 1000 \
      --slots 2 --batch-cost 150ms --sentence-cost 25ms`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(config.Duration(&o.every), "every", "how often the job is triggered")
	flags.Var(config.Duration(&o.takes), "takes", "how long a run takes")
	flags.Var(config.Duration(&o.span), "for", "how long to simulate (default: 7d for jobs, 10m for traffic)")
	flags.Var(config.Parsed(&o.rule.Policy, overlap.ParsePolicy), "policy", overlap.Choices)
	flags.Var(config.Count(&o.rule.Limit, 1), "limit", "runs that may go on at once (default: 1); when comparing, parallel's (default: 3)")
	flags.Var(config.Count(&o.rule.MaxWaiting, 1), "max-waiting", "runs that may wait under the policy wait (default: 100)")
	addConfigFlag(flags)
	o.register(flags)
	flags.TimeVar(&o.start, "start", time.Time{}, []string{time.DateOnly, time.RFC3339},
		"when the file's jobs start, as 2026-03-23 in UTC or by RFC 3339 (default: next Monday)")
	flags.StringArrayVar(&o.classes, "class", nil, "`traffic` as patience=P,rate=PER_SECOND; repeatable")
	flags.Var(config.Count(&o.mix.Bulk, 0), "bulk", "bulk sentences that are outstanding all the time")
	flags.BoolVar(&o.mix.Even, "even", false, "space each class's sentences evenly, not at random")
	flags.Var(config.Count(&o.mix.Slots, 0), "slots", "batches that run at once")
	flags.Var(config.Count(&o.mix.ExpressSlots, 0), "express-slots", "urgent batches that run beside those, each pausing one")
	flags.Var(config.Count(&o.mix.BatchSentences, 0), "batch-sentences", "most sentences in a batch")
	flags.Var(config.Count(&o.mix.MaxQueued, 1), "max-queued", "sentences that may wait or run")
	flags.Var(config.Duration(&o.mix.BatchCost), "batch-cost", "what any batch takes")
	flags.Var(config.Duration(&o.mix.SentenceCost), "sentence-cost", "what each sentence adds to that")
	flags.StringVar(&o.svg, "svg", "", "also draw the timeline into this `file`")
	flags.BoolVar(&o.asJSON, "json", false, "print the figures as JSON")
	return cmd
}

func (o *simulateOptions) run(cmd *cobra.Command, _ []string) error {
	var s simulation
	var err error
	oneJob := o.every > 0 || o.takes > 0
	traffic := len(o.classes) > 0 || o.mix.Bulk > 0
	file := configFileOf(cmd.Flags())
	switch {
	case oneJob && (traffic || cmd.Flags().Changed(config.FileFlag)):
		err = errors.New("--every and --takes describe one job, and go with neither --class nor --config")
	case oneJob:
		s, err = o.simulateOne()
	case traffic:
		s, err = o.simulateTraffic()
	case file.path != "":
		s, err = o.simulateConfigured(file, cmd.ErrOrStderr())
	default:
		err = errors.New("say what to simulate: --every and --takes, --config, or --class; see tarry simulate --help")
	}
	if err != nil {
		return err
	}

	if o.svg != "" {
		if err := writeFile(o.svg, simulate.SVG(s.timelines)); err != nil {
			return fmt.Errorf("--svg: %w", err)
		}
	}
	out := cmd.OutOrStdout()
	if o.asJSON {
		return printJSON(out, s.data)
	}
	for _, t := range s.timelines {
		fmt.Fprintln(out, t.Text(timelineColumns(out)))
	}
	return s.print(out)
}

func timelineColumns(out io.Writer) int {
	const minColumns, maxColumns = 48, 96
	if f, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return min(max(width-simulate.LabelWidth, minColumns), maxColumns)
		}
	}
	return maxColumns
}

func writeFile(path, content string) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.WriteString(content); err != nil {
		return err
	}
	return file.Commit()
}
