package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/load"
	"github.com/tarry/tarry/internal/sample"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/textfile"
)

// maxBenchBytes bounds the text of the files. That much is hours of work for a model.
const maxBenchBytes = 64 << 20

type benchOptions struct {
	clientFlags
	plan         load.Plan
	classes      []string
	once, asJSON bool
}

func newBench() *cobra.Command {
	o := benchOptions{plan: load.Plan{Outstanding: 1000, BulkPatience: bulkPatience, Duration: 30 * time.Second}}
	cmd := &cobra.Command{
		Use:   "bench [FILE...]",
		Short: "Measure throughput, and latency by patience, on your machine and text",
		Long: `Measure throughput, and latency by patience, under a mixed load.

Bulk work keeps the server busy. Each class sends at its own rate however slow the replies
are, and its latency counts from when a sentence was due. The cache is bypassed.

The run sends for --duration, going round the sentences if need be, and then waits for
every reply. With no file it uses made-up sentences. With --once it lasts until the bulk
work has been through the sentences once, so the queue drains towards its end.`,
		Example: `  tarry bench corpus.txt
  tarry bench --bulk 0 --class patience=0,rate=20 --duration 1m --json corpus.txt`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(config.Count(&o.plan.Outstanding, 0), "bulk", "bulk sentences to keep outstanding")
	flags.StringArrayVar(&o.classes, "class", []string{"patience=-1,rate=1", "patience=0,rate=1"},
		"`traffic` as patience=P,rate=PER_SECOND[,words=AT_MOST], or none; repeatable")
	flags.BoolVar(&o.plan.Even, "even", false, "space each class's sentences evenly, not at random")
	flags.Var(config.Duration(&o.plan.Duration), "duration", "how long to send")
	flags.BoolVar(&o.once, "once", false, "go through the sentences once, however long that takes")
	flags.BoolVar(&o.asJSON, "json", false, "print the figures as JSON")
	o.register(flags, "de")
	return cmd
}

func (o *benchOptions) run(cmd *cobra.Command, files []string) (err error) {
	if err := o.loadRequest(cmd.Flags()); err != nil {
		return err
	}
	if len(o.classes) != 1 || o.classes[0] != "none" {
		o.plan.Classes, err = parseClasses(o.classes)
		if err != nil {
			return err
		}
	}
	o.plan.Sentences, err = o.sentencesOf(files, cmd.InOrStdin())
	if err != nil {
		return err
	}
	if o.once {
		o.plan.Duration = 0
		if o.plan.Outstanding == 0 {
			return errors.New("--once lasts as long as the bulk work, so it needs --bulk above 0")
		}
	}
	o.request.ExplicitPatience = true
	return o.connect(cmd, func(c *client.Client) error {
		if o.plan.Duration > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "tarry: sending for %v\n", o.plan.Duration)
		} else {
			fmt.Fprintf(cmd.ErrOrStderr(), "tarry: measuring until %d sentences are translated\n", len(o.plan.Sentences))
		}
		report, err := load.RunOn(cmd.Context(), c, o.request, o.plan)
		if err != nil {
			return err
		}
		if o.asJSON {
			return printJSON(cmd.OutOrStdout(), report)
		}
		return printBench(cmd.OutOrStdout(), report)
	})
}

func parseClasses(specs []string) ([]load.Class, error) {
	classes := make([]load.Class, len(specs))
	for i, spec := range specs {
		class, err := load.ParseClass(spec)
		if err != nil {
			return nil, fmt.Errorf("--class %s: %w", spec, err)
		}
		classes[i] = class
	}
	return classes, nil
}

func (o *benchOptions) sentencesOf(files []string, stdin io.Reader) ([]string, error) {
	if len(files) == 0 {
		return sample.Sentences(), nil
	}
	inputs, _, err := inputsOf(files, stdin, textfile.Options{})
	if err != nil {
		return nil, err
	}
	var sentences []string
	total := 0
	for _, input := range inputs {
		for line, err := range input.Read(o.server.MaxTextBytes) {
			if err != nil {
				return nil, err
			}
			total += len(line.Text)
			if total > maxBenchBytes {
				return nil, fmt.Errorf("%s: the text passes %d MiB, which is more than a run needs", line.Where(), maxBenchBytes>>20)
			}
			sentences = append(sentences, text.Sentences(line.Text)...)
		}
	}
	return sentences, nil
}

func printBench(out io.Writer, r load.Report) error {
	w := newTable(out)
	fmt.Fprintf(w, "%.1f sentences a second, over %.1f s\n\n", r.PerSecond, r.Seconds)
	fmt.Fprintln(w, "TRAFFIC\tPATIENCE\tDONE\tFAILED\tPER SECOND\tP50\tP95\tP99\tMAX")
	row := func(name string, t load.Traffic) {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%.1f\t%s\n", name, t.Patience, t.Latency.Count, t.Failed, t.PerSecond, percentiles(t.Latency))
	}
	for _, class := range r.Classes {
		row("paced", class)
	}
	if r.Bulk.Latency.Count+r.Bulk.Failed > 0 {
		row("bulk", r.Bulk)
	}
	return w.Flush()
}
