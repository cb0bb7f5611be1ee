package job

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/atomicfile"
	"github.com/tarry/tarry/internal/jobspec"
)

const (
	durationsVersion = 1
	keptDurations    = 9 // of each mode
)

// Durations are how long a job's latest runs took. They have a file beside the job's store,
// so that they can be read while a server holds that.
type Durations struct {
	Version     int                              `json:"version"`
	Nanoseconds map[jobspec.Mode][]time.Duration `json:"nanoseconds"`
	// AtLeast is the longest that a run has lasted before it was superseded, since the
	// latest that completed.
	AtLeast map[jobspec.Mode]time.Duration `json:"at_least,omitempty"`
}

func durationsPath(stateDir, job string) string {
	return filepath.Join(stateDir, job+".durations.json")
}

// ReadDurations returns a job's durations, which are none if it has never run.
func ReadDurations(stateDir, job string) (Durations, error) {
	d := Durations{
		Version:     durationsVersion,
		Nanoseconds: make(map[jobspec.Mode][]time.Duration),
		AtLeast:     make(map[jobspec.Mode]time.Duration),
	}
	path := durationsPath(stateDir, job)
	data, err := os.ReadFile(path)
	if isNotExist(err) {
		return d, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &d)
	}
	if err == nil && (d.Version != durationsVersion || d.Nanoseconds == nil || d.AtLeast == nil) {
		err = fmt.Errorf("it is not of format version %d", durationsVersion)
	}
	if err != nil {
		return Durations{}, fmt.Errorf("reading %s, which can be deleted at the cost of the measured durations: %w", path, err)
	}
	return d, nil
}

// Takes returns how long a run of the schedule is expected to last: the median of the
// completed ones, or else its estimate, unless a superseded one has outlasted that.
func (d Durations) Takes(s jobspec.Schedule) (takes time.Duration, measured bool) {
	takes = s.Takes
	if sorted := slices.Sorted(slices.Values(d.Nanoseconds[s.Mode])); len(sorted) > 0 {
		takes, measured = sorted[len(sorted)/2], true
	}
	// The superseded run had not finished, so add 5% to the time that it had.
	if atLeast := d.AtLeast[s.Mode] / 20 * 21; atLeast > takes {
		return atLeast, true
	}
	return takes, measured
}

// recordDuration adds how long a run lasted. Superseded runs count too, because under
// prefer-new a job that is too slow has no others.
func recordDuration(stateDir, job string, mode jobspec.Mode, took time.Duration, superseded bool) error {
	d, err := ReadDurations(stateDir, job)
	if err != nil {
		return err
	}
	if superseded {
		d.AtLeast[mode] = max(d.AtLeast[mode], took)
	} else {
		all := append(slices.Clip(d.Nanoseconds[mode]), max(took, 1))
		d.Nanoseconds[mode] = all[max(len(all)-keptDurations, 0):]
		delete(d.AtLeast, mode)
	}

	file, err := atomicfile.CreateSingleWriter(durationsPath(stateDir, job))
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := json.NewEncoder(file).Encode(d); err != nil {
		return err
	}
	return file.Commit()
}
