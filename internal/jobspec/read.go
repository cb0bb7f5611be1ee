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
			for _, other := range jobs {
				if strings.EqualFold(j.Name, other.Name) {
					return node.Errorf("there are two jobs called %s", j.Name)
				}
			}
			jobs = append(jobs, j)
			return nil
		})
	})
	return jobs, err
}

func readJob(node config.Node) (*Job, error) {
	j := &Job{Rule: overlap.Rule{Limit: 1}}
	patience := DefaultPatience
	zone := time.Local
	var schedules []config.Node
	err := node.Fields(func(key string, value config.Node) (err error) {
		switch key {
		case "name":
			j.Name, err = value.Text()
		case "input":
			j.Input, err = readFolder(value)
		case "output":
			j.Output, err = readFolder(value)
		case "include":
			j.Include, err = readTexts(value)
		case "exclude":
			j.Exclude, err = readTexts(value)
		case "format":
			err = value.Set(config.Parsed(&j.Read.Format, document.ParseFormat))
		case "encoding":
			err = value.Set(config.Parsed(&j.Read.Encoding, textfile.ParseEncoding))
		case "lines":
			err = value.Set(config.Bool(&j.Read.Lines))
		case "source":
			j.Source, err = value.Text()
		case "targets":
			j.Targets, err = readTexts(value)
		case "model":
			j.Model, err = value.Text()
		case "patience":
			err = value.Set(config.Count(&patience, math.MinInt32))
		case "overlap":
			err = value.Set(config.Parsed(&j.Rule.Policy, overlap.ParsePolicy))
		case "limit":
			err = value.Set(config.Count(&j.Rule.Limit, 1))
		case "max-waiting":
			err = value.Set(config.Count(&j.Rule.MaxWaiting, 1))
		case "timezone":
			err = value.Set(config.Parsed(&zone, time.LoadLocation))
		case "schedules":
			err = value.Each(maxListed, func(s config.Node) error {
				schedules = append(schedules, s) // They are read below, once the time zone is known.
				return nil
			})
		default:
			err = config.ErrUnknownKey
		}
		return err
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
	err := node.Fields(func(key string, value config.Node) (err error) {
		switch key {
		case "mode":
			err = value.Set(config.Parsed(&s.Mode, ParseMode))
		case "cron":
			spec, err = value.Text()
		case "every":
			err = value.Set(config.Duration(&s.Every))
		case "timezone":
			err = value.Set(config.Parsed(&zone, time.LoadLocation))
		case "takes":
			err = value.Set(config.Duration(&s.Takes))
		case "model":
			s.Model, err = value.Text()
		default:
			err = config.ErrUnknownKey
		}
		return err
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

func readTexts(list config.Node) (all []string, err error) {
	err = list.Each(maxListed, func(item config.Node) error {
		text, err := item.Text()
		all = append(all, text)
		return err
	})
	return slices.Clip(all), err
}

// readFolder reads a path and makes it absolute. A relative one starts from the file's folder.
func readFolder(value config.Node) (string, error) {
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
