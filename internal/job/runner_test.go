package job

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/jobspec"
)

// These tests run on fake time, which begins at midnight UTC on Saturday, 1 January 2000.

func startScheduled(t *testing.T, policy, schedules string, input files) *harness {
	h := newHarness(t, strings.Replace(plainJob, "prefer-old", policy, 1)+", timezone: UTC, schedules: ["+schedules+"]", input)
	must(0, h.StartSchedules())
	return h
}

// expectRuns lets time pass, and checks each run's hour, mode and trigger.
func (h *harness) expectRuns(after time.Duration, want string) {
	h.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	var got []string
	for _, run := range h.history() {
		hour := run.GetTriggered().AsTime().Sub(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).Hours()
		got = append(got, fmt.Sprintf("%g %s %s", hour, modeOf(run.GetMode()), strings.ToLower(strings.TrimPrefix(run.GetTrigger().String(), "RUN_TRIGGER_"))))
	}
	if strings.Join(got, ", ") != want {
		h.t.Errorf("runs = %q, want %q", got, want)
	}
}

// The first trigger is at hour 3, so the weekend ends at hour 51.
func TestRealRunsGiveTheWeekendTable(t *testing.T) {
	for policy, want := range map[string]string{
		"prefer-new":             "0 completed, 15 cancelled, 0 dropped, 1 running, 0 waiting",
		"wait, max_waiting: 100": "6 completed, 0 cancelled, 0 dropped, 1 running, 9 waiting",
		"prefer-old":             "5 completed, 0 cancelled, 10 dropped, 1 running, 0 waiting",
		"keep-latest":            "6 completed, 0 cancelled, 8 dropped, 1 running, 1 waiting",
		"parallel, limit: 3":     "14 completed, 0 cancelled, 0 dropped, 2 running, 0 waiting",
	} {
		synctest.Test(t, func(t *testing.T) {
			// A nanosecond more, so that a run that ends at a trigger ends first.
			h := startScheduled(t, policy, "{mode: full, every: 3h1ns}", files{"en/a": "A slow one"})
			time.Sleep(51 * time.Hour)
			synctest.Wait()
			n := make(map[tarryv1.RunState]int)
			for _, run := range h.history() {
				n[run.GetState()]++
				if (run.GetReason() != "") != (run.GetState() > completed) {
					t.Errorf("%s: the reason of %v", policy, run)
				}
			}
			got := fmt.Sprintf("%d completed, %d cancelled, %d dropped, %d running, %d waiting", n[completed], n[cancelled],
				n[tarryv1.RunState_RUN_STATE_DROPPED], n[tarryv1.RunState_RUN_STATE_RUNNING], n[tarryv1.RunState_RUN_STATE_WAITING])
			if got != want {
				t.Errorf("%s: %s, want %s", policy, got, want)
			}
			if took, _ := must(ReadDurations(h.path("state"), "docs")).Takes(jobspec.Schedule{Mode: jobspec.Full, Takes: time.Hour}); took != 7*time.Hour && (policy != "prefer-new" || took <= 3*time.Hour+1) {
				t.Errorf("%s: a run is noted as taking %v", policy, took)
			}
		})
	}
}

func TestTriggersMissedWhileDownMakeOneRunAndRestartsKeepThePace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startScheduled(t, "wait, max_waiting: 9", "{mode: incremental, every: 10h}, {mode: full, cron: '0 1 * * mon'}", files{"en/a": "One"})
		restartAfter := func(down time.Duration) {
			h.restart()
			time.Sleep(down)
			must(0, h.StartSchedules())
		}
		restartAfter(9 * time.Hour)
		h.expectRuns(2*time.Hour, "10 incremental schedule")
		restartAfter(24 * time.Hour)
		restartAfter(0)
		h.expectRuns(5*time.Hour, "10 incremental schedule, 35 incremental missed, 40 incremental schedule")
		restartAfter(1000 * time.Hour)
		h.expectRuns(0, "10 incremental schedule, 35 incremental missed, 40 incremental schedule, 1040 full missed")
	})
}

func TestAPauseOutlastsARestartAndIsNotMadeUpFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startScheduled(t, "prefer-old", "{mode: incremental, every: 2h}", files{"en/a": "One"})
		setPaused := func(paused bool) {
			if job := must(service{m: h.Manager}.setPaused("docs", paused)); job.GetPaused() != paused || paused && job.GetNextTrigger() != nil {
				t.Errorf("job = %v", job)
			}
		}
		setPaused(true)
		h.restart()
		time.Sleep(3 * time.Hour)
		must(0, h.StartSchedules())
		h.update(1)
		h.expectRuns(2*time.Hour, "3 incremental manual")

		h.restart()
		time.Sleep(4 * time.Hour)
		must(0, h.Acquire()) // as the command line does, with no server
		setPaused(false)
		h.restart()
		must(0, h.StartSchedules())
		h.expectRuns(time.Hour, "3 incremental manual, 10 incremental schedule")
	})
}

func TestOfTwoManagersOneRunsTheJobsUntilItStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startScheduled(t, "prefer-old", "{mode: full, every: 1m}", files{"en/a": "One"})
		second := h.newManager()
		must(0, second.StartSchedules())
		time.Sleep(90 * time.Second)
		h.expectWork("One")
		_, err := service{m: second}.PauseJob(t.Context(), &tarryv1.PauseJobRequest{Job: "docs"})
		list := must(service{m: second}.ListJobs(t.Context(), nil))
		if status.Code(err) != codes.FailedPrecondition || !list.GetJobs()[0].GetHeldElsewhere() || !Served(h.path("state")) {
			t.Errorf("the second says %v and %v", err, list)
		}

		must(0, h.Close())
		time.Sleep(time.Minute)
		h.expectWork("One")
		must(0, second.Close())
		if Served(h.path("state")) {
			t.Error("it still counts as served")
		}
	})
}

func TestCancelStopsOneRunOrAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startScheduled(t, "wait, max_waiting: 2", "", files{"en/a": "A slow one"})
		for range 4 {
			h.start(full)
		}
		for _, c := range []struct{ id, want uint64 }{{9, 0}, {1, 1}, {0, 2}} {
			out := must(service{m: h.Manager}.CancelJob(t.Context(), &tarryv1.CancelJobRequest{Job: "docs", Run: c.id}))
			if len(out.GetRuns()) != int(c.want) {
				t.Errorf("cancelling %d gave %v", c.id, out)
			}
		}
		runs := h.history()
		for i, run := range runs[:3] {
			if run.GetState() != cancelled || run.GetReason() != errOnRequest.Error() || (run.GetStarted() == nil) != (i == 2) {
				t.Errorf("run = %v", run)
			}
		}
		if got := runs[3].GetReason(); got != "run 1 was still running, and 2 waiting (wait, 2 places)" {
			t.Errorf("the fourth was dropped because %q", got)
		}
		if _, err := (service{m: h.Manager}).CancelJob(t.Context(), &tarryv1.CancelJobRequest{Job: "../docs"}); status.Code(err) != codes.NotFound {
			t.Errorf("another name got %v", err)
		}
	})
}
