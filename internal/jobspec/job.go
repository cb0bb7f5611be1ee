// Package jobspec reads what a configuration says of recurring jobs, and works out when
// they are triggered.
package jobspec

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/internal/textfile"
)

const targetPlaceholder = "{target}"

// A Job keeps translated copies of a folder up to date.
type Job struct {
	Name string
	// Input and Output are absolute. Output may hold {target}.
	Input, Output string
	// Include and Exclude are patterns for a file's name, or for its path below Input.
	Include, Exclude []string
	Read             textfile.Options
	Source           string
	Targets          []string
	Model            string
	Patience         int32
	Glossary         string // an absolute path, or empty
	Edits            Edits
	Rule             overlap.Rule
	Schedules        []Schedule
}

// OutputFor returns the folder of one target's files.
func (j *Job) OutputFor(target string) string {
	return strings.ReplaceAll(j.Output, targetPlaceholder, target)
}

// Outputs returns the folders of all targets.
func (j *Job) Outputs() []string {
	outputs := make([]string, len(j.Targets))
	for i, target := range j.Targets {
		outputs[i] = j.OutputFor(target)
	}
	return outputs
}

// ModelFor returns the model of a run that no schedule has triggered.
func (j *Job) ModelFor(mode Mode) string {
	if i := slices.IndexFunc(j.Schedules, func(s Schedule) bool { return s.Mode == mode }); i >= 0 {
		return j.Schedules[i].Model
	}
	return j.Model
}

// Models returns the models that the job's runs can ask for, sorted. "" stands for the first that is served.
func (j *Job) Models() []string {
	models := []string{j.ModelFor(Incremental), j.ModelFor(Full)}
	for _, s := range j.Schedules {
		models = append(models, s.Model)
	}
	slices.Sort(models)
	return slices.Compact(models)
}

// LoadGlossary reads the job's glossary, and checks that it has the job's languages. It returns nil if the job has none.
func (j *Job) LoadGlossary() (*glossary.File, error) {
	file, err := glossary.Load(j.Glossary)
	for _, target := range j.Targets {
		if err == nil {
			_, err = file.For(j.Source, target)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the glossary: %w", err)
	}
	return file, nil
}

// Includes reports whether the file or folder at a slash-separated path below Input is input.
// Hidden ones never are.
func (j *Job) Includes(name string, isFolder bool) bool {
	matches := func(pattern string) bool {
		whole, _ := path.Match(pattern, name) // validate has checked the pattern.
		base, _ := path.Match(pattern, path.Base(name))
		return whole || base
	}
	if strings.HasPrefix(path.Base(name), ".") || slices.ContainsFunc(j.Exclude, matches) {
		return false
	}
	return isFolder || len(j.Include) == 0 || slices.ContainsFunc(j.Include, matches)
}

// Below returns path relative to folder, and whether it is that folder or inside it.
func Below(folder, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(folder, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// validName is strict because a job's name also names its state file.
var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,59}$`)

func (j *Job) validate() error {
	switch {
	case !validName.MatchString(j.Name):
		return errors.New("it needs a name of up to 60 letters, digits, dots, dashes and underscores")
	case j.Input == "" || j.Output == "" || len(j.Targets) == 0:
		return errors.New("it needs an input, an output and targets")
	case len(j.Targets) > 1 && !strings.Contains(j.Output, targetPlaceholder):
		return errors.New("with several targets, the output needs " + targetPlaceholder + " in it")
	}
	for _, pattern := range slices.Concat(j.Include, j.Exclude) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		}
	}
	for _, output := range j.Outputs() {
		if _, ok := Below(output, j.Input); ok {
			return fmt.Errorf("its input is in its output %s, so it would write into its own input", output)
		}
	}
	return errors.Join(j.validateLanguages(), j.validateRule())
}

func (j *Job) validateLanguages() error {
	if !lang.IsUnknown(j.Source) {
		if _, err := lang.Parse(j.Source); err != nil {
			return fmt.Errorf("source: %w", err)
		}
	}
	var seen []lang.Tag
	for _, target := range j.Targets {
		tag, err := lang.Parse(target)
		if err != nil {
			return fmt.Errorf("targets: %w", err)
		}
		if slices.Contains(seen, tag) {
			return fmt.Errorf("targets: %s is there twice", target)
		}
		seen = append(seen, tag)
	}
	return nil
}

func (j *Job) validateRule() error {
	switch r := j.Rule; {
	case r.Policy == "":
		return errors.New("it needs an overlap policy, to say what happens when it is triggered while it still runs: " +
			overlap.Choices + "; tarry simulate compares them")
	case r.Policy == overlap.Wait && r.MaxWaiting == 0:
		return errors.New("overlap: wait needs max_waiting, or its backlog would have no bound")
	case r.Policy != overlap.Wait && r.MaxWaiting != 0:
		return fmt.Errorf("max_waiting is for overlap: wait, and means nothing to %s", r.Policy)
	}
	return j.Rule.Validate()
}
