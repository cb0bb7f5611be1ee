package simulate

import (
	"fmt"
	"strings"
	"time"
)

// A Timeline is rows of bars, from time zero to Span.
type Timeline struct {
	Title string
	Span  time.Duration
	Rows  []Row
}

// A Row is one line of a timeline.
type Row struct {
	Label string
	Bars  []Bar
	// Peak is the highest level of its bars, if they have levels.
	Peak int
}

// A Bar is a stretch of time, or an instant.
type Bar struct {
	From, To time.Duration
	Mark     Mark
	// Level is how many wait.
	Level int
}

// A Mark is what a bar stands for.
type Mark string

// The marks.
const (
	Completed  Mark = "completed"
	Cancelled  Mark = "cancelled"
	Unfinished Mark = "unfinished"
	Waiting    Mark = "waiting"
	Dropped    Mark = "dropped"
)

// Legend explains the runs in a timeline's text.
const Legend = "[== completed   [xx cancelled   [.. still running"

// LabelWidth is how much wider a timeline's text is than its columns, at least.
const LabelWidth = 22

// Text draws the timeline for a terminal, with time running over the given number of columns.
func (t Timeline) Text(columns int) string {
	var b strings.Builder
	line := func(label, cells, note string) {
		fmt.Fprintln(&b, strings.TrimRight(fmt.Sprintf("  %-8s %s%s", label, cells, note), " "))
	}
	fmt.Fprintln(&b, t.Title)
	for _, row := range t.Rows {
		cells := []rune(strings.Repeat(" ", columns))
		for _, bar := range row.Bars {
			from := min(t.place(bar.From, columns), columns-1)
			if bar.Mark != Waiting || bar.Level > 0 && bar.To > bar.From {
				bar.draw(cells[from:max(t.place(bar.To, columns), from+1)], row.Peak)
			}
		}
		line(row.Label, string(cells), row.note())
	}

	axis := []byte(strings.Repeat(" ", columns+LabelWidth))
	for _, tick := range t.ticks() {
		copy(axis[t.place(tick, columns):], "|"+t.label(tick))
	}
	line("", string(axis), "")
	return b.String()
}

func (t Timeline) place(at time.Duration, width int) int {
	return int(float64(at)/float64(t.Span)*float64(width) + 1e-9)
}

func (row Row) note() string {
	if row.Peak == 0 {
		return ""
	}
	return fmt.Sprintf(" up to %d", row.Peak)
}

func (bar Bar) draw(cells []rune, peak int) {
	fill := map[Mark]rune{Completed: '=', Cancelled: 'x', Unfinished: '.', Dropped: '^'}[bar.Mark]
	if levels := []rune("▁▂▃▄▅▆▇█"); bar.Mark == Waiting {
		fill = levels[(bar.Level*len(levels)-1)/peak]
	}
	for i := range cells {
		cells[i] = fill
	}
	if bar.Mark != Waiting && len(cells) > 1 {
		cells[0] = '['
	}
}

const day = 24 * time.Hour

// ticks returns up to eight round times, from zero and before the end.
func (t Timeline) ticks() []time.Duration {
	step := max(t.Span/8, 1)
	for _, round := range []time.Duration{
		time.Millisecond, 100 * time.Millisecond, time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 2 * time.Minute,
		5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 7 * day, 28 * day, 91 * day,
	} {
		if round >= step {
			step = round
			break
		}
	}
	var ticks []time.Duration
	for at := time.Duration(0); at < t.Span; at += step {
		ticks = append(ticks, at)
	}
	return ticks
}

func (t Timeline) label(tick time.Duration) string {
	switch {
	case tick == 0:
		return "0"
	case t.ticks()[1]%day == 0:
		return fmt.Sprintf("%dd", tick/day)
	}
	return Short(tick)
}
