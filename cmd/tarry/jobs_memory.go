package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/atomicfile"
	"github.com/tarry/tarry/internal/job"
	"github.com/tarry/tarry/internal/tmx"
)

const (
	// One call of ImportMemory ends with the unit that takes it to importBatchBytes, or at importBatchUnits.
	importBatchBytes = 1 << 20
	importBatchUnits = 10_000
	// maxListedSkips is how many of the translations that an import skips it describes.
	maxListedSkips = 20
)

func (o *jobsOptions) newMemory() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "memory",
		Short: "Exchange a job's translations with translators' tools, as TMX",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var output string
	export := o.command("export JOB", "Write a job's translations and corrections as TMX 1.4",
		func(cmd *cobra.Command, jobs jobsClient, name string) error {
			return o.exportMemory(cmd, jobs, name, output)
		})
	export.Flags().StringVarP(&output, "output", "o", "", "`file` to write (default: standard output)")

	cmd.AddCommand(export, o.newImport())
	return cmd
}

func (o *jobsOptions) newImport() *cobra.Command {
	var remove bool
	load := o.command("import JOB FILE", "Read a TMX file's translations as corrections",
		func(cmd *cobra.Command, jobs jobsClient, name string) error {
			return o.importMemory(cmd, jobs, name, remove)
		})
	load.Flags().BoolVar(&remove, "remove", false, "remove the corrections that the file has, so that the model translates their sentences again")
	load.Long = `Read a TMX file's translations as corrections, which the job's next run puts in its outputs.

Nothing is imported from a file that is malformed. The exit status is also 1 if a translation
had to be skipped, or if the file has none in the job's languages.`
	load.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 2 {
			return fmt.Errorf("name a job and a file, as in: %s docs reviewed.tmx", cmd.CommandPath())
		}
		return nil
	}
	return load
}

func (o *jobsOptions) exportMemory(cmd *cobra.Command, jobs jobsClient, name, path string) error {
	if o.asJSON {
		return errors.New("an export is TMX, so it takes no --json")
	}
	export := memoryExport{jobs: jobs, name: name}
	err := writeOutput(path, cmd.OutOrStdout(), func(w io.Writer) error { return tmx.Write(w, version(), export.pairs(cmd.Context())) })
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "tarry: exported %s, with %s\n",
		english.Plural(export.count, "translation", ""), english.Plural(export.corrections, "correction", ""))
	if export.withoutSentence > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "tarry: left out %s that an older release stored without the sentence; a run completes those that its files use\n",
			english.Plural(export.withoutSentence, "translation", ""))
	}
	return nil
}

// writeOutput has write fill stdout, or else the file at path, which is replaced whole or not at all.
func writeOutput(path string, stdout io.Writer, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(stdout)
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := write(file); err != nil {
		return err
	}
	return file.Commit()
}

// A memoryExport fetches a job's translations, and counts them.
type memoryExport struct {
	jobs                                jobsClient
	name                                string
	count, corrections, withoutSentence int
}

func (e *memoryExport) pairs(ctx context.Context) iter.Seq2[tmx.Pair, error] {
	return func(yield func(tmx.Pair, error) bool) {
		request := &tarryv1.ExportMemoryRequest{Job: e.name}
		for isFirst := true; isFirst || request.GetPageToken() != ""; isFirst = false {
			page, err := e.jobs.ExportMemory(ctx, request)
			if err != nil {
				yield(tmx.Pair{}, err)
				return
			}
			request.PageToken = page.GetNextPageToken()
			e.withoutSentence += int(page.GetWithoutSentence())
			for _, unit := range page.GetUnits() {
				if !yield(e.add(unit), nil) {
					return
				}
			}
		}
	}
}

func (e *memoryExport) add(unit *tarryv1.MemoryUnit) tmx.Pair {
	e.count++
	if unit.GetModel() == "" {
		e.corrections++
	}
	return tmx.Pair{
		Source: unit.GetSource(), Target: unit.GetTarget(), Sentence: unit.GetSentence(), Translation: unit.GetTranslation(),
		Origin: cmp.Or(unit.GetModel(), "correction"), Digest: unit.GetDigest(),
	}
}

func (o *jobsOptions) importMemory(cmd *cobra.Command, jobs jobsClient, name string, remove bool) error {
	path := cmd.Flags().Arg(1)
	// An empty import says if there is no such job, or if its state cannot be used.
	total, err := jobs.ImportMemory(cmd.Context(), &tarryv1.ImportMemoryRequest{Job: name})
	if err != nil {
		return err
	}
	languages, err := languagesOf(cmd.Context(), jobs, name)
	if err != nil {
		return err
	}
	units, skipped, err := readUnits(path, languages, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if len(units)+skipped == 0 {
		return fmt.Errorf("%s has no translation in the languages of %s", path, name)
	}
	for batch := range batchesOf(units) {
		response, err := jobs.ImportMemory(cmd.Context(), &tarryv1.ImportMemoryRequest{Job: name, Units: batch, Remove: remove})
		if err != nil {
			return err
		}
		total.Changed += response.GetChanged()
	}
	err = o.show(cmd, total, nil, func() string {
		if remove {
			return fmt.Sprintf("Removed %s from %s. Its next run updates its outputs.\n", english.Plural(int(total.GetChanged()), "correction", ""), name)
		}
		return fmt.Sprintf("Imported %s into %s, with %d new or changed. Its next run puts them in its outputs.\n",
			english.Plural(len(units), "translation", ""), name, total.GetChanged())
	})
	if skipped > 0 {
		return fmt.Errorf("translations skipped: %d", skipped)
	}
	return err
}

func languagesOf(ctx context.Context, jobs jobsClient, name string) (*tmx.Languages, error) {
	list, err := jobs.ListJobs(ctx, &tarryv1.ListJobsRequest{})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(list.GetJobs(), func(j *tarryv1.Job) bool { return j.GetName() == name })
	if i < 0 {
		return nil, fmt.Errorf("no job is called %s", name)
	}
	return tmx.NewLanguages(list.GetJobs()[i].GetSource(), list.GetJobs()[i].GetTargets()), nil
}

// readUnits reads a whole TMX file. It reports and counts the translations that cannot be imported.
func readUnits(path string, languages *tmx.Languages, stderr io.Writer) (units []*tarryv1.MemoryUnit, skipped int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	err = tmx.Read(file, func(u tmx.Unit) {
		for _, p := range languages.Pairs(u) {
			unit := &tarryv1.MemoryUnit{Source: p.Source, Target: p.Target, Sentence: p.Sentence, Translation: p.Translation, Digest: p.Digest}
			problem := job.CheckUnit(unit)
			if problem == nil {
				units = append(units, unit)
				continue
			}
			skipped++
			if skipped <= maxListedSkips {
				fmt.Fprintf(stderr, "tarry: %s, line %d, into %s: skipped, since %v\n", path, p.Line, p.Target, problem)
			}
		}
	})
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", path, err)
	}
	return units, skipped, nil
}

func batchesOf(units []*tarryv1.MemoryUnit) iter.Seq[[]*tarryv1.MemoryUnit] {
	return func(yield func([]*tarryv1.MemoryUnit) bool) {
		start, size := 0, 0
		for i, unit := range units {
			size += proto.Size(unit)
			if size < importBatchBytes && i+1-start < importBatchUnits && i < len(units)-1 {
				continue
			}
			if !yield(units[start : i+1]) {
				return
			}
			start, size = i+1, 0
		}
	}
}
