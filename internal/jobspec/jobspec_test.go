package jobspec

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/overlap"
)

func read(tb testing.TB, yaml string) ([]*Job, error) {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "tarry.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		tb.Fatal(err)
	}
	root, err := config.Open(path)
	if err != nil {
		return nil, err
	}
	return Read(root)
}

const docs = `jobs:
  - name: docs
    input: ./docs/en
    output: docs/{target}
    targets: [de, fr]
    model: quick
    overlap: prefer-old
    schedules:
      - {mode: incremental, cron: "0 */3 * * 1-5", takes: 2h}
      - {mode: full, every: 1d, model: careful}
`

func TestAJobIsReadWithItsDefaults(t *testing.T) {
	jobs, err := read(t, "\ufeff"+strings.ReplaceAll(docs, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	j := jobs[0]
	if j.Rule != (overlap.Rule{Policy: overlap.PreferOld, Limit: 1}) || j.Patience != DefaultPatience ||
		j.OutputFor("fr") != filepath.Join(j.Input, "..", "fr") || !filepath.IsAbs(j.Input) ||
		j.ModelFor(Incremental) != "quick" || j.ModelFor(Full) != "careful" ||
		j.Schedules[0].Takes != 2*time.Hour || j.Schedules[1].Every != 24*time.Hour {
		t.Errorf("got %+v", j)
	}
}

func TestABadJobIsRefusedWithItsLineAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"    overlap: prefer-old\n", "", `line 2: job "docs": it needs an overlap policy`},
		{"prefer-old", "wait", "wait needs max_waiting"},
		{"prefer-old", "wait\n    max_waiting: 0", "line 8: max_waiting: expected a whole number from 1"},
		{"prefer-old", "wait\n    max_waiting: 100001", "from 1 to 100000"},
		{"prefer-old", "prefer-old\n    max_waiting: 1", "means nothing to prefer-old"},
		{"prefer-old", "parallel", "a limit above 1"},
		{"prefer-old", "skip", `line 7: overlap: "skip" is not prefer-new`},
		{"name: docs", "name: ../docs", "it needs a name"},
		{"model: quick", "models: quick", "line 6: models: unknown key"},
		{"model: quick", "timezone: Mars/Olympus", "line 6: timezone: unknown time zone"},
		{"model: quick", "include: '['", "syntax error in pattern"},
		{"docs/{target}", "out", "needs {target}"},
		{"./docs/en", "docs/de/en", "its input is in its output"},
		{"./docs/en", "docs/de", "its input is in its output"},
		{"[de, fr]", "[de, DE]", "DE is there twice"},
		{"[de, fr]", "[../de]", "not a language tag"},
		{"takes: 2h", "take: 2h", "line 9: take: unknown key"},
		{"takes: 2h", "every: 2h", "line 9: a schedule needs either cron or every"},
		{"mode: full, ", "", "line 10: a schedule needs a mode"},
		{"1d", "99ms", "at least 100ms"},
		{"0 */3 * * 1-5", "0 25 * * *", `line 9: cron "0 25 * * *"`},
		{"0 */3 * * 1-5", "0 0 30 2 *", "never comes"},
		{"0 */3 * * 1-5", "@every 1h", "use the key every"},
		{"careful}\n", "careful}\n" + strings.Replace(docs[len("jobs:\n"):], "name: docs", "name: DOCS", 1), "two jobs called DOCS"},
	} {
		if _, err := read(t, strings.Replace(docs, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(docs)
	f.Fuzz(func(t *testing.T, yaml string) {
		jobs, _ := read(t, yaml)
		now := time.Date(2026, 10, 25, 0, 0, 0, 0, time.UTC)
		for _, j := range jobs {
			if next, ok := j.Timetable(now, now).Next(); j.Rule.Validate() != nil || ok && !next.After(now) {
				t.Errorf("accepted %+v, which is next triggered at %v", j, next)
			}
		}
	})
}

func TestCronFollowsTheWallClockThroughDaylightSaving(t *testing.T) {
	for _, c := range []struct{ zone, cron, from, want string }{
		{"Europe/Berlin", "30 2 * * *", "2026-03-28", "28 02:30+01, 29 03:00+02, 30 02:30+02"},
		{"Europe/Berlin", "30 2 * * *", "2026-10-24", "24 02:30+02, 25 02:30+02, 26 02:30+01"},
		{"Europe/Berlin", "0,30 2,3 29 3 *", "2026-03-28", "29 03:00+02, 29 03:30+02"},
		{"Europe/Berlin", "30 * * * *", "2026-10-25", "25 02:30+02, 25 02:30+01, 25 03:30+01"},
		{"America/New_York", "30 2 * * *", "2026-03-07", "07 02:30-05, 08 03:00-04, 09 02:30-04"},
		{"America/New_York", "30 1 * * *", "2026-10-31", "31 01:30-04, 01 01:30-04, 02 01:30-05"},
		{"America/Santiago", "@daily", "2026-09-05", "05 00:00-04, 06 01:00-03, 07 00:00-03"},
		{"Asia/Tokyo", "CRON_TZ=UTC 0 1 * * *", "2026-01-01", "01 10:00+09"},
		{"UTC", "0 9 13 * 7", "2026-01-09", "11 09:00+00, 13 09:00+00, 18 09:00+00"}, // either day, as in crontab
	} {
		zone, _ := time.LoadLocation(c.zone)
		from, _ := time.Parse(time.DateOnly, c.from)
		j := Job{Schedules: make([]Schedule, 1)}
		if err := j.Schedules[0].setCron(c.cron, zone); err != nil {
			t.Fatal(err)
		}
		var got []string
		for table := j.Timetable(from, from); len(got) <= strings.Count(c.want, ","); {
			next, _ := table.Next()
			table.Advance(next)
			got = append(got, next.In(zone).Format("02 15:04-07"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestTriggersThatFallTogetherMakeOneRunAndFullWins(t *testing.T) {
	j := Job{Schedules: []Schedule{{Mode: Incremental, Every: time.Hour}, {Mode: Full, Every: 3 * time.Hour}}}
	start := time.Unix(0, 0)
	table := j.Timetable(start, start)
	var got []int
	for _, minutes := range []time.Duration{59, 60, 179, 180, 181, 6000, 6001} {
		got = append(got, table.Advance(start.Add(minutes*time.Minute)))
	}
	if next, _ := table.Next(); !slices.Equal(got, []int{-1, 0, 0, 1, -1, 1, -1}) || next.Sub(start) != 101*time.Hour {
		t.Errorf("got %v, and next %v", got, next.Sub(start))
	}
}
