package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/job"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/simulate"
)

// jobOptions are the jobs of a command's configuration file, and the folder of their state.
type jobOptions struct {
	stateDir string
	jobs     []*jobspec.Job
}

func (o *jobOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.stateDir, "state-dir", "", "`folder` for the jobs' state (default: .tarry-state beside the --config file)")
}

// load reads the jobs of the file. With no file there are none.
func (o *jobOptions) load(file *configFile) (err error) {
	if file.path != "" {
		o.stateDir = cmp.Or(o.stateDir, filepath.Join(filepath.Dir(file.path), ".tarry-state"))
		o.jobs, err = jobspec.Read(file.root)
	}
	return err
}

func (o *jobOptions) planOf(spec *jobspec.Job, start time.Time) (simulate.Plan, error) {
	durations, err := job.ReadDurations(o.stateDir, spec.Name)
	if err != nil {
		return simulate.Plan{}, err
	}
	return simulate.PlanOf(spec, start, durations.Takes), nil
}

// warnings says what will go wrong with jobs that are valid, and what cannot be told yet.
func (o *jobOptions) warnings() (warnings, notes []string) {
	for _, spec := range o.jobs {
		if info, err := os.Stat(spec.Input); err != nil || !info.IsDir() {
			warnings = append(warnings, fmt.Sprintf("job %s: its runs will fail until there is a folder %s", spec.Name, spec.Input))
		}
		plan, err := o.planOf(spec, nextMonday(time.Now()))
		if err != nil {
			notes = append(notes, err.Error())
			continue
		}
		if err := plan.Unknown(); err != nil {
			notes = append(notes, err.Error())
		}
		for _, warning := range simulate.Warnings(plan) {
			warnings = append(warnings, fmt.Sprintf("job %s: %s", spec.Name, warning))
		}
	}
	return warnings, notes
}
