package simulate

import (
	"cmp"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/overlap"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func rule(policy overlap.Policy) overlap.Rule {
	if policy == overlap.Parallel {
		return overlap.Rule{Policy: policy, Limit: 3}
	}
	return overlap.Rule{Policy: policy, Limit: 1, MaxWaiting: 100}
}

func weekend(policy overlap.Policy) Plan { return Every(3*time.Hour, 7*time.Hour, rule(policy)) }

func TestTheWeekend(t *testing.T) {
	type row struct {
		Counts
		waiting, peak         int
		left, wasted, stalest float64
	}
	for policy, want := range map[overlap.Policy]row{
		overlap.PreferNew:  {Counts{16, 0, 15, 0}, 0, 0, 4, 45, 48},
		overlap.Wait:       {Counts{7, 6, 0, 0}, 9, 9, 64, 0, 14},
		overlap.PreferOld:  {Counts{6, 5, 0, 10}, 0, 0, 4, 0, 16},
		overlap.KeepLatest: {Counts{7, 6, 0, 8}, 1, 1, 8, 0, 14},
		overlap.Parallel:   {Counts{16, 14, 0, 0}, 0, 0, 5, 0, 10},
	} {
		o := must(Play(weekend(policy), 48*time.Hour))
		if got := (row{o.Counts, o.Waiting, o.PeakBacklog, o.HoursLeft, o.HoursWasted, o.MaxStaleHours}); got != want {
			t.Errorf("%s: got %+v, want %+v", policy, got, want)
		}
	}
}

func TestARunThatEndsAtATriggerEndsFirst(t *testing.T) {
	for _, policy := range overlap.Policies() {
		plan := Every(time.Hour, time.Hour, rule(policy))
		// The output ages from 0 to 1 h, and then from 1 to 2 h three times.
		if o := must(Play(plan, 4*time.Hour)); o.Counts != (Counts{Started: 4, Completed: 4}) || o.MeanStaleHours != 1.25 || Warnings(plan) != nil {
			t.Errorf("%s: got %+v and %q", policy, o, Warnings(plan))
		}
	}
}

func TestTooManyTriggersAreRefused(t *testing.T) {
	plan := Every(time.Second, time.Second, rule(overlap.PreferOld))
	if o, err := Play(plan, maxTriggers*time.Second); err != nil || o.Completed != maxTriggers {
		t.Errorf("at the limit: %+v, %v", o.Counts, err)
	}
	if _, err := Play(plan, maxTriggers*time.Second+1); err == nil {
		t.Error("one more was played")
	}
}

func configured(tb testing.TB, job string, measured time.Duration) Plan {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "tarry.yaml")
	must(0, os.WriteFile(path, []byte("jobs: [{name: docs, input: a, output: b, targets: de, timezone: Europe/Berlin, "+job+"}]"), 0o600))
	monday := time.Date(2026, 1, 5, 0, 0, 0, 0, time.FixedZone("", 3600))
	return PlanOf(must(jobspec.Read(must(config.Open(path))))[0], monday, func(s jobspec.Schedule) (time.Duration, bool) {
		return cmp.Or(measured, s.Takes), measured > 0
	})
}

const weekly = `schedules: [{mode: incremental, cron: "0 */3 * * 1-5", takes: 2h}, {mode: full, cron: "0 */3 * * 6,0", takes: 7h}]`

func TestAWeekOfTwoSchedules(t *testing.T) {
	o := must(Play(configured(t, "overlap: prefer-old, "+weekly, 0), 7*24*time.Hour))
	if o.Schedules[0].Counts != (Counts{Started: 40, Completed: 40}) || o.Schedules[1].Counts != (Counts{Started: 6, Completed: 5, Dropped: 10}) {
		t.Errorf("got %+v", o.Schedules)
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		job      string
		measured time.Duration
		want     string
	}{
		{"overlap: prefer-old, " + weekly, 0, ""},
		{"overlap: prefer-new, " + weekly, 0, "its full runs never complete: one takes 7h,"},
		{"overlap: prefer-new, " + weekly, time.Hour, ""},
		{"overlap: wait, max_waiting: 100, " + weekly, 0, "its backlog only grows"}, // 192 h of work a week
		{"overlap: wait, max_waiting: 100, " + strings.Replace(weekly, "2h", "1h", 1), 0, ""},
		{"overlap: wait, max_waiting: 5, schedules: {mode: full, every: 1h, takes: 1m}", 61 * time.Minute, "its backlog only grows: runs take 1h1m (measured)"},
		{`overlap: prefer-new, schedules: {mode: full, cron: "0 */3 * * *", takes: 3h30m}`, 0, "its full runs never complete"},
		{`overlap: prefer-new, schedules: [{mode: incremental, every: 1m}, {mode: full, cron: "@yearly", takes: 7h}]`, 0, "its full runs never complete"},
		{"overlap: prefer-old, schedules: {mode: full, every: 100ms, takes: 7h}", 0, ""},
		{`overlap: prefer-old, schedules: [{mode: incremental, cron: "@hourly", takes: 50m}, {mode: full, cron: "30 1 1 * *", takes: 1h}]`, 0, "its full runs never complete, because none starts"},
	} {
		got := Warnings(configured(t, c.job, c.measured))
		if len(got) != min(len(c.want), 1) || !strings.HasPrefix(strings.Join(got, ""), c.want) {
			t.Errorf("%s: got %q, want %q", c.job, got, c.want)
		}
	}
}

func TestTheTimeline(t *testing.T) {
	timeline := must(Play(weekend(overlap.KeepLatest), 24*time.Hour)).Timeline
	const want = `keep-latest
  runs     [=============[=============[=============[.....
  waiting        ████████    ██████████  ██████████████████ up to 1
  dropped        ^           ^           ^
           |0    |3h   |6h   |9h   |12h  |15h  |18h  |21h
`
	if got := timeline.Text(48); got != want {
		t.Errorf("got\n%s", got)
	}

	timeline.Title = "<script>"
	var svg struct {
		Texts []string `xml:"text"`
		Rects []struct {
			Class string `xml:"class,attr"`
		} `xml:"rect"`
	}
	must(0, xml.Unmarshal([]byte(SVG([]Timeline{timeline})), &svg))
	completed := 0
	for _, rect := range svg.Rects {
		completed += strings.Count(rect.Class, "completed")
	}
	if svg.Texts[0] != "<script>" || completed != 3+1 { // and the legend's
		t.Errorf("got %+v", svg)
	}
}

// BenchmarkYear reports the time to play a year, as a ratio to one second.
func BenchmarkYear(b *testing.B) {
	for name, schedules := range map[string]string{"weekly": weekly, "every-minute": `schedules: {mode: full, cron: "* * * * *", takes: 90s}`} {
		b.Run(name, func(b *testing.B) {
			plan := configured(b, "overlap: keep-latest, "+schedules, 0)
			for b.Loop() {
				must(Play(plan, 365*24*time.Hour))
				Warnings(plan)
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "ratio")
		})
	}
}
