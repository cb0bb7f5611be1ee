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

// jobFlags hold the jobs of a command's configuration file, and the folder of their state.
type jobFlags struct{ jobs job.Config }

func (f *jobFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.jobs.StateDir, "state-dir", "", "`folder` for the jobs' state and the glossaries of DeepL's API (default: .tarry-state beside the --config file)")
}

// loadJobs reads the jobs of the file. With no file there are none.
func (f *jobFlags) loadJobs(file *configFile) (err error) {
	if file.path != "" {
		f.jobs.StateDir = cmp.Or(f.jobs.StateDir, filepath.Join(filepath.Dir(file.path), ".tarry-state"))
		f.jobs.Jobs, err = jobspec.Read(file.root)
	}
	return err
}

func (f *jobFlags) planOf(spec *jobspec.Job, start time.Time) (simulate.Plan, error) {
	durations, err := job.ReadDurations(f.jobs.StateDir, spec.Name)
	if err != nil {
		return simulate.Plan{}, err
	}
	return simulate.PlanOf(spec, start, durations.Takes), nil
}

// jobWarnings says what will go wrong with jobs that are valid, and what cannot be judged yet.
func (f *jobFlags) jobWarnings() (warnings, notes []string) {
	for _, spec := range f.jobs.Jobs {
		if info, err := os.Stat(spec.Input); err != nil || !info.IsDir() {
			warnings = append(warnings, fmt.Sprintf("job %s: its runs will fail until there is a folder %s", spec.Name, spec.Input))
		}
		if _, err := spec.LoadGlossary(); err != nil {
			warnings = append(warnings, fmt.Sprintf("job %s: its runs will fail on %v", spec.Name, err))
		}
		plan, err := f.planOf(spec, nextMonday(time.Now()))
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
