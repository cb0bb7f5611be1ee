package app

import (
	"cmp"
	"context"

	"google.golang.org/grpc"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/job"
	"github.com/tarry/tarry/internal/loopback"
	"github.com/tarry/tarry/server"
)

// newJobs returns the manager of the jobs, and adds its service and metrics to cfg.Server. The server
// needs those in order to start, so it does not exist yet. Each run gets it from getServer.
func newJobs(cfg *ServeConfig, getServer func() *server.Server) *job.Manager {
	cfg.Jobs.Logger = cfg.Logger
	cfg.Jobs.Connect = func(_ context.Context, use func(*client.Client) error) error {
		conn, closeConn, err := getServer().Dial() // This connection needs no API key.
		if err != nil {
			return err
		}
		defer closeConn()
		return use(client.New(conn))
	}
	jobs := job.New(cfg.Jobs)
	cfg.Server.Services = jobs.Register
	cfg.Server.Metrics.MustRegister(jobs.Metrics())
	return jobs
}

// WithJobs acquires the state of the named jobs, or of all, and calls use with a connection to
// their JobService. It follows no schedule.
func WithJobs(cfg job.Config, names []string, use func(grpc.ClientConnInterface) error) (err error) {
	jobs := job.New(cfg)
	defer func() { err = cmp.Or(err, jobs.Close()) }()
	if err := jobs.Acquire(names...); err != nil {
		return err
	}
	return loopback.With(jobs.Register, use)
}
