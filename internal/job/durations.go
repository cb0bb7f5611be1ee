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
}

func durationsPath(stateDir, job string) string {
	return filepath.Join(stateDir, job+".durations.json")
}

// ReadDurations returns a job's durations, which are none if it has never run.
func ReadDurations(stateDir, job string) (Durations, error) {
	d := Durations{Version: durationsVersion, Nanoseconds: make(map[jobspec.Mode][]time.Duration)}
	path := durationsPath(stateDir, job)
	data, err := os.ReadFile(path)
	if absent(err) {
		return d, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &d)
	}
	if err == nil && (d.Version != durationsVersion || d.Nanoseconds == nil) {
		err = fmt.Errorf("it is not of format version %d", durationsVersion)
	}
	if err != nil {
		return Durations{}, fmt.Errorf("reading %s: %w", path, err)
	}
	return d, nil
}

// Typical returns the median of a mode's durations, or zero if there is none.
func (d Durations) Typical(mode jobspec.Mode) time.Duration {
	sorted := slices.Sorted(slices.Values(d.Nanoseconds[mode]))
	if len(sorted) == 0 {
		return 0
	}
	return sorted[len(sorted)/2]
}

// noteDuration adds one. If it is only a lower bound, it counts only above the typical one.
func noteDuration(stateDir, job string, mode jobspec.Mode, took time.Duration, atLeast bool) error {
	d, err := ReadDurations(stateDir, job)
	if err != nil || atLeast && took <= d.Typical(mode) {
		return err
	}
	all := append(slices.Clip(d.Nanoseconds[mode]), max(took, 1))
	d.Nanoseconds[mode] = all[max(len(all)-keptDurations, 0):]

	file, err := atomicfile.CreateSole(durationsPath(stateDir, job))
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := json.NewEncoder(file).Encode(d); err != nil {
		return err
	}
	return file.Commit()
}
