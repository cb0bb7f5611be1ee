package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/cmd/tarry/internal/app"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/job"
)

type jobsOptions struct {
	serveFlags
	remote          remoteFlags
	asJSON          bool
	lastRuns, runID int
}

// A jobsClient calls both of the services for jobs.
type jobsClient struct {
	tarryv1.JobServiceClient
	tarryv1.JobMemoryServiceClient
}

// A jobsAction is a subcommand's work. The job's name is empty if the subcommand takes none.
type jobsAction func(cmd *cobra.Command, jobs jobsClient, name string) error

func newJobs() *cobra.Command {
	var o jobsOptions
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "List, run and control recurring jobs",
		Long: `List, run and control the recurring jobs of a configuration.

These commands ask the server at --server, or else at ` + defaultAddress + `. With --config
they need no server: they work on the jobs' state themselves, unless a server holds that,
in which case they ask it at the file's listen address.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	flags := cmd.PersistentFlags()
	o.register(flags)
	flags.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "state-dir" }) // They work as they do for serve.
	addConfigFlag(flags)
	o.remote.register(flags, "", "`address` of a running server")
	flags.BoolVar(&o.asJSON, "json", false, "print JobService's response as JSON")

	list := o.command("list", "List the jobs", o.list)
	list.Args = cobra.NoArgs
	history := o.command("history JOB", "Show a job's recent runs, the latest first", o.history)
	history.Flags().Var(config.Count(&o.lastRuns, 0), "last", "show only so many runs")
	cancel := o.command("cancel JOB", "Cancel a job's running and waiting runs", o.cancel)
	cancel.Flags().Var(config.Count(&o.runID, 1), "run", "cancel only the run with this id")
	pause := o.command("pause JOB", "Stop a job's schedules from triggering it", o.pause)
	resume := o.command("resume JOB", "Let a job's schedules trigger it again", o.resume)
	cmd.AddCommand(list, history, o.newRun(), cancel, pause, resume, o.newMemory())
	return cmd
}

func (o *jobsOptions) list(cmd *cobra.Command, jobs jobsClient, _ string) error {
	out, err := jobs.ListJobs(cmd.Context(), &tarryv1.ListJobsRequest{})
	return o.show(cmd, out, err, func() string { return jobsTable(out.GetJobs()...) })
}

func (o *jobsOptions) history(cmd *cobra.Command, jobs jobsClient, name string) error {
	out, err := jobs.ListRuns(cmd.Context(), &tarryv1.ListRunsRequest{Job: name, Limit: uint32(o.lastRuns)})
	return o.show(cmd, out, err, func() string { return historyTable(out.GetRuns()) })
}

func (o *jobsOptions) cancel(cmd *cobra.Command, jobs jobsClient, name string) error {
	out, err := jobs.CancelJob(cmd.Context(), &tarryv1.CancelJobRequest{Job: name, Run: uint64(o.runID)})
	return o.show(cmd, out, err, func() string { return cancelSummary(name, out.GetRuns()) })
}

func (o *jobsOptions) pause(cmd *cobra.Command, jobs jobsClient, name string) error {
	out, err := jobs.PauseJob(cmd.Context(), &tarryv1.PauseJobRequest{Job: name})
	return o.show(cmd, out, err, func() string { return jobsTable(out.GetJob()) })
}

func (o *jobsOptions) resume(cmd *cobra.Command, jobs jobsClient, name string) error {
	out, err := jobs.ResumeJob(cmd.Context(), &tarryv1.ResumeJobRequest{Job: name})
	return o.show(cmd, out, err, func() string { return jobsTable(out.GetJob()) })
}

func (o *jobsOptions) command(use, short string, action jobsAction) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one job, as in: %s docs", cmd.CommandPath())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.connect(cmd, args[:min(len(args), 1)], func(conn grpc.ClientConnInterface) error {
				jobs := jobsClient{tarryv1.NewJobServiceClient(conn), tarryv1.NewJobMemoryServiceClient(conn)}
				return action(cmd, jobs, cmd.Flags().Arg(0))
			})
		},
	}
}

// connect calls use with a connection to the process that holds the named jobs, or all of them. That
// is a running server if there is one, and otherwise this process.
func (o *jobsOptions) connect(cmd *cobra.Command, names []string, use func(grpc.ClientConnInterface) error) error {
	if o.remote.address == "" {
		file := configFileOf(cmd.Flags())
		if err := o.loadJobs(file); err != nil {
			return err
		}
		if file.path == "" || job.Served(o.jobs.StateDir) {
			o.remote.address = o.serve.Listen
		}
	}
	if o.remote.address != "" {
		return o.remote.withConn(cmd.Context(), use)
	}
	o.jobs.Connect = func(ctx context.Context, use func(*client.Client) error) error {
		fmt.Fprintln(cmd.ErrOrStderr(), "tarry: no server runs these jobs, so one runs inside this command")
		return o.withInnerServer(ctx, cmd.ErrOrStderr(), use)
	}
	return app.WithJobs(o.jobs, names, use)
}
