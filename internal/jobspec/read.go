package jobspec

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/internal/textfile"
)

// DefaultPatience is above the queue's size, so that default traffic always passes it.
const DefaultPatience = 1_000_000

const (
	maxJobs     = 1000
	maxListed   = 100 // schedules, targets or patterns of one job
	minInterval = 100 * time.Millisecond
)

// Read returns the jobs of a configuration file, all valid.
func Read(root config.Node) ([]*Job, error) {
	var jobs []*Job
	err := root.Fields(func(key string, value config.Node) error {
		if key != config.JobsKey {
			return nil
		}
		return value.Each(maxJobs, func(node config.Node) error {
			j, err := readJob(node)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(jobs, func(other *Job) bool { return strings.EqualFold(j.Name, other.Name) }) {
				return node.Errorf("there are two jobs called %s", j.Name)
			}
			jobs = append(jobs, j)
			return nil
		})
	})
	return jobs, err
}

func readJob(node config.Node) (*Job, error) {
	j := &Job{Edits: Protect, Rule: overlap.Rule{Limit: 1}}
	patience := DefaultPatience
	zone := time.Local
	var schedules []config.Node // They are read last, once the time zone is known.
	err := readFields(node, map[string]field{
		"name":        into(&j.Name, config.Node.Text),
		"input":       into(&j.Input, readPath),
		"output":      into(&j.Output, readPath),
		"include":     listOf(&j.Include, config.Node.Text),
		"exclude":     listOf(&j.Exclude, config.Node.Text),
		"format":      set(config.Parsed(&j.Read.Format, document.ParseFormat)),
		"encoding":    set(config.Parsed(&j.Read.Encoding, textfile.ParseEncoding)),
		"lines":       set(config.Bool(&j.Read.Lines)),
		"source":      into(&j.Source, config.Node.Text),
		"targets":     listOf(&j.Targets, config.Node.Text),
		"model":       into(&j.Model, config.Node.Text),
		"glossary":    into(&j.Glossary, readPath),
		"edits":       set(config.Parsed(&j.Edits, parseEdits)),
		"patience":    set(config.Count(&patience, math.MinInt32)),
		"overlap":     set(config.Parsed(&j.Rule.Policy, overlap.ParsePolicy)),
		"limit":       set(config.Count(&j.Rule.Limit, 1)),
		"max-waiting": set(config.Count(&j.Rule.MaxWaiting, 1)),
		"timezone":    set(config.Parsed(&zone, time.LoadLocation)),
		"schedules":   listOf(&schedules, func(s config.Node) (config.Node, error) { return s, nil }),
	})
	if err != nil {
		return nil, err
	}
	j.Patience = int32(patience)
	for _, node := range schedules {
		s, err := readSchedule(node, zone)
		if err != nil {
			return nil, err
		}
		s.Model = cmp.Or(s.Model, j.Model)
		j.Schedules = append(j.Schedules, s)
	}
	if err := j.validate(); err != nil {
		return nil, node.Errorf("job %q: %w", j.Name, err)
	}
	return j, nil
}

func readSchedule(node config.Node, zone *time.Location) (Schedule, error) {
	var s Schedule
	var spec string
	err := readFields(node, map[string]field{
		"mode":     set(config.Parsed(&s.Mode, ParseMode)),
		"cron":     into(&spec, config.Node.Text),
		"every":    set(config.Duration(&s.Every)),
		"timezone": set(config.Parsed(&zone, time.LoadLocation)),
		"takes":    set(config.Duration(&s.Takes)),
		"model":    into(&s.Model, config.Node.Text),
	})
	switch {
	case err != nil:
		return s, err
	case s.Mode == "":
		return s, node.Errorf("a schedule needs a mode: incremental or full")
	case (spec == "") == (s.Every == 0):
		return s, node.Errorf("a schedule needs either cron or every")
	case spec == "" && s.Every < minInterval:
		return s, node.Errorf("every must be at least %v", minInterval)
	case spec != "":
		if err := s.setCron(spec, zone); err != nil {
			return s, node.Errorf("cron %q: %w", spec, err)
		}
	}
	return s, nil
}

// A field reads and stores the value of one key.
type field func(value config.Node) error

func readFields(node config.Node, fields map[string]field) error {
	return node.Fields(func(key string, value config.Node) error {
		if read, ok := fields[key]; ok {
			return read(value)
		}
		return config.ErrUnknownKey
	})
}

func set(v pflag.Value) field { return func(value config.Node) error { return value.Set(v) } }

func into[T any](p *T, read func(config.Node) (T, error)) field {
	return func(value config.Node) (err error) {
		*p, err = read(value)
		return err
	}
}

func listOf[T any](p *[]T, read func(config.Node) (T, error)) field {
	return func(list config.Node) error {
		return list.Each(maxListed, func(node config.Node) error {
			item, err := read(node)
			*p = append(*p, item)
			return err
		})
	}
}

// readPath reads a path and makes it absolute. A relative one starts from the file's folder.
func readPath(value config.Node) (string, error) {
	path, err := value.Text()
	switch {
	case err != nil:
		return "", fmt.Errorf("%w; a path that starts with { needs quotes", err)
	case path == "" || strings.HasPrefix(path, "~/"):
		return "", errors.New("expected a path that is absolute, or starts from this file's folder")
	case !filepath.IsAbs(path):
		path = filepath.Join(value.Dir(), path)
	}
	return filepath.Abs(path)
}
