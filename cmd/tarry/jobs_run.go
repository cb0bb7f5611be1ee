package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/job"
	"github.com/tarry/tarry/internal/jobspec"
)

// progressInterval is how often progress is reported where there is no terminal for a bar.
const progressInterval = 10 * time.Second

func (o *jobsOptions) newRun() *cobra.Command {
	mode := jobspec.Incremental
	var force, strict bool
	cmd := o.command("run JOB", "Run a job now, and wait for it", func(cmd *cobra.Command, jobs jobsClient, name string) error {
		stream, err := jobs.RunJob(cmd.Context(), &tarryv1.RunJobRequest{Job: name, Mode: job.ModeMessage(mode), Force: force})
		if err != nil {
			return err
		}
		last, err := watchRun(stream, cmd.ErrOrStderr())
		if cmd.Context().Err() != nil && o.remote.address != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "tarry: the run goes on in the server; tarry jobs cancel %s stops it\n", name)
		}
		run := last.GetRun()
		printFileProblems(cmd.ErrOrStderr(), run)
		if err := o.show(cmd, last, err, func() string { return runSummary(run) }); err != nil {
			return err
		}
		switch {
		case run.GetState() != tarryv1.RunState_RUN_STATE_COMPLETED:
			return errors.New("the run did not complete")
		case run.GetProblemCount() > 0:
			return fmt.Errorf("files left as they were: %d", run.GetProblemCount())
		case strict:
			return strictError(int(run.GetWarningCount()))
		}
		return nil
	})
	cmd.Long = `Run a job now, under its overlap policy, and wait for it.

The exit status is 1 unless the run completes and has no problem with any file.
With --strict it is also 1 if any output file has a warning, even one that was up to date.`
	cmd.Flags().Var(config.Parsed(&mode, jobspec.ParseMode), "mode", "incremental or full")
	cmd.Flags().BoolVar(&force, "force", false, "also replace output files that the job did not write, or that have been edited")
	addStrictFlag(cmd.Flags(), &strict)
	return cmd
}

// watchRun shows a run's progress, and returns the response in which it has ended.
func watchRun(stream tarryv1.JobService_RunJobClient, stderr io.Writer) (*tarryv1.RunJobResponse, error) {
	var bar *progressbar.ProgressBar
	defer func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}()
	for reported := time.Now(); ; {
		response, err := stream.Recv()
		run := response.GetRun()
		switch {
		case err != nil:
			return nil, err
		case job.Ended(run):
			_, _ = stream.Recv() // Reading to the end keeps the server from seeing a cancellation.
			return response, nil
		case run.GetState() == tarryv1.RunState_RUN_STATE_WAITING:
			fmt.Fprintf(stderr, "tarry: run %d waits for an earlier one\n", run.GetId())
		case isTerminal(stderr) && run.GetFiles() > 0:
			if bar == nil {
				bar = newBar(stderr, int64(run.GetFiles()), progressbar.OptionShowCount())
			}
			bar.Describe(fmt.Sprintf("%d sentences; files", run.GetSentencesTranslated()))
			_ = bar.Set(int(run.GetFilesDone()))
		case time.Since(reported) >= progressInterval:
			fmt.Fprintf(stderr, "tarry: %d of %d files done, %d sentences translated\n",
				run.GetFilesDone(), run.GetFiles(), run.GetSentencesTranslated())
			reported = time.Now()
		}
	}
}
