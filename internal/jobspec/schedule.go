package jobspec

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // for machines that have no time zones of their own

	cron "github.com/netresearch/go-cron"
)

// A Mode is how much a run translates.
type Mode string

const (
	// Incremental translates only sentences that are new to the job.
	Incremental Mode = "incremental"
	// Full translates everything again.
	Full Mode = "full"
)

// ParseMode reads a mode's name.
func ParseMode(name string) (Mode, error) {
	if m := Mode(name); m == Incremental || m == Full {
		return m, nil
	}
	return "", fmt.Errorf("%q is not incremental or full", name)
}

// A Schedule triggers runs, by cron or at an interval.
type Schedule struct {
	Mode  Mode
	Model string
	// Every is the interval, or zero for cron.
	Every time.Duration
	// Takes is the user's estimate of a run, or zero.
	Takes time.Duration

	cron *cron.SpecSchedule // in UTC, unless it fires every hour
	zone *time.Location
}

// allHours is the bit set of a cron field that names every hour.
const allHours = 1<<24 - 1

// setCron gives the schedule a crontab's five fields, or a word such as @daily.
func (s *Schedule) setCron(spec string, zone *time.Location) error {
	parsed, err := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom).
		WithMaxSearchYears(9). // 29 February can be eight years away
		Parse(spec)
	if err != nil {
		return err
	}
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return errors.New("that is no time of day; for an interval, use the key every")
	}
	if fields.Location != time.Local { // The spec began with CRON_TZ=.
		zone = fields.Location
	}
	s.cron, s.zone = fields, zone
	fields.Location = time.UTC
	if fields.Hour&allHours == allHours {
		fields.Location = zone
	}
	if s.next(time.Time{}, time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return errors.New("that day never comes")
	}
	return nil
}

// next returns the first trigger after the given time. Intervals count from anchor.
//
// A cron schedule that names its hours follows local time: a time that daylight
// saving repeats comes once, and one that it skips comes at the jump. The library does that
// only inside its own scheduler, so here it reads a wall clock that is kept as UTC.
func (s *Schedule) next(anchor, after time.Time) time.Time {
	switch {
	case s.cron == nil && after.Before(anchor):
		return anchor
	case s.cron == nil:
		return after.Add(s.Every - after.Sub(anchor)%s.Every)
	}
	after = after.Truncate(time.Minute).Add(59 * time.Second) // Otherwise the library would try each second.
	if s.cron.Location == s.zone {
		return s.cron.Next(after.In(s.zone))
	}
	for wall := after.UTC().Add(offsetOf(after.In(s.zone))); ; {
		wall = s.cron.Next(wall)
		if wall.IsZero() {
			return wall
		}
		if t := whenClocksReach(wall, s.zone); t.After(after) {
			return t
		}
	}
}

// whenClocksReach returns the first instant at which the zone's clocks show at least wall.
func whenClocksReach(wall time.Time, zone *time.Location) time.Time {
	earlier := wall.Add(-24 * time.Hour).In(zone)
	_, change := earlier.ZoneBounds()
	if t := wall.Add(-offsetOf(earlier)); change.IsZero() || t.Before(change) {
		return t
	}
	if t := wall.Add(-offsetOf(change)); t.After(change) {
		return t
	}
	return change
}

func offsetOf(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// A Timetable follows a job's schedules through time.
type Timetable struct {
	schedules []Schedule
	anchor    time.Time
	upcoming  []time.Time // by schedule
}

// Timetable returns the job's triggers after the given time. Intervals count from anchor.
func (j *Job) Timetable(anchor, after time.Time) *Timetable {
	t := &Timetable{schedules: j.Schedules, anchor: anchor}
	for i := range j.Schedules {
		t.upcoming = append(t.upcoming, j.Schedules[i].next(anchor, after))
	}
	return t
}

// Next returns the time of the next trigger, or false if there is none.
func (t *Timetable) Next() (next time.Time, ok bool) {
	for _, when := range t.upcoming {
		if !when.IsZero() && (!ok || when.Before(next)) {
			next, ok = when, true
		}
	}
	return next, ok
}

// Advance passes all triggers up to now. Together they make one run. It returns the
// index of that run's schedule: the first full one, since a full run does all that an
// incremental one would, or else the first. It returns -1 if there was no trigger.
func (t *Timetable) Advance(now time.Time) int {
	due := -1
	for i, when := range t.upcoming {
		if when.IsZero() || when.After(now) {
			continue
		}
		t.upcoming[i] = t.schedules[i].next(t.anchor, now)
		if due < 0 || t.schedules[i].Mode == Full && t.schedules[due].Mode != Full {
			due = i
		}
	}
	return due
}
